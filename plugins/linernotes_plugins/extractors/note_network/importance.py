"""Which of the measures a random forest uses, for the report."""

from __future__ import annotations

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.note_network.measures import MEASURES
from linernotes_plugins.extractors.note_network.plots import use_plot

PREFIX = "note_network."
# Shares of splits settle long before this many tracks, and a report should not wait for a forest.
FOREST_TRACKS = 1000


@attrs.frozen
class MeasureUse:
    """Each measure's share of a forest's splits, over all thresholds; the largest first."""

    shares: dict[str, float]

    def plot(self) -> ln.Plot:
        return use_plot(self.shares)


def measure_use(model: ln.Model, *, trees: int = 500, seed: int = 0) -> MeasureUse:
    """Grow a random forest on the note-network columns of a model's training tracks, and count its splits."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    columns = [j for j, feature in enumerate(model.features) if feature.name.startswith(PREFIX)]
    if not columns:
        raise ln.LinernotesError("This model has no note-network features. Train it with that extractor.")
    rows = np.random.default_rng(seed).permutation(len(model.memory.x))[:FOREST_TRACKS]
    x, y = model.memory.x[rows][:, columns], model.memory.y[rows]
    # An unknown label counts as the mean value, or as a no.
    y = np.where(np.isnan(y), np.nanmean(y, axis=0), y) if model.task.numeric else y == 1
    target = y.argmax(axis=1) if model.task.exclusive else y if y.shape[1] > 1 else y[:, 0]
    kind = RandomForestRegressor if model.task.numeric else RandomForestClassifier
    forest = kind(trees, max_features="sqrt", random_state=seed).fit(x, target)
    splits = np.concatenate([tree.tree_.feature for tree in forest.estimators_])
    counts = np.bincount(splits[splits >= 0], minlength=len(columns))
    shares = dict.fromkeys((name for name, *_ in MEASURES), 0.0)
    for column, count in zip(columns, counts):
        shares[column_parts(model.features[column].name)[0]] += float(count / max(1, counts.sum()))
    return MeasureUse(dict(sorted(shares.items(), key=lambda item: -item[1])))


def report_sections(model: ln.Model) -> list[ln.Section]:
    if not any(feature.name.startswith(PREFIX) for feature in model.features):
        return []
    use, meanings = measure_use(model), {name: meaning for name, meaning, *_ in MEASURES}
    rows = [(name.replace("_", " "), meanings[name], share) for name, share in use.shares.items()]
    introduction = (
        "Every few seconds of a track become a network: its nodes are the notes heard, and an edge joins two "
        "notes that follow each other. Ten measures describe its shape, again and again as the rarer edges "
        "are removed. A forest tends to split on measures that take many different values, so a large share "
        "shows use, not that the measure tells the labels apart."
    )
    grid = ln.Grid(("Measure", "Meaning", "Share of splits"), rows, "The ten measures", folded=True)
    return [ln.Section("Note networks", [introduction, use.plot(), grid])]


def column_parts(column: str) -> tuple[str, int]:
    """A column's measure and threshold."""
    measure, _, threshold = column.removeprefix(PREFIX).rpartition("_t")
    return measure, int(threshold)
