"""Two analyses: the score against the number of thresholds, and the measures that a forest uses."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.note_network.extractor import NoteNetwork
from linernotes_plugins.extractors.note_network.measures import MEASURES
from linernotes_plugins.extractors.note_network.plots import threshold_plot, use_plot

PREFIX = "note_network."
PAPER_THRESHOLDS = (*range(11), 15, 20, 25, 30)
# Shares of splits settle long before this many tracks, and a report should not wait for a forest.
FOREST_TRACKS = 1000


@attrs.frozen(kw_only=True)
class _UpTo(ln.Weighter):
    """Drops the columns of higher thresholds, so that one extraction serves every count."""

    name = "note-thresholds"

    highest: int

    def fit(self, train: ln.Table, context: ln.Context) -> ln.Weights:
        above = [name.startswith(PREFIX) and _parts(name)[1] > self.highest for name in train.names]
        return ln.Weights(1.0 - np.array(above))


@attrs.frozen
class ThresholdScores:
    """A held-out evaluation for each highest threshold, and the tests of their differences."""

    evaluations: dict[int, ln.Evaluation]
    comparison: ln.Comparison

    def plot(self) -> ln.Plot:
        return threshold_plot(self.evaluations)


@attrs.frozen
class MeasureUse:
    """Each measure's share of a forest's splits, over all thresholds; the largest first."""

    shares: dict[str, float]

    def plot(self) -> ln.Plot:
        return use_plot(self.shares)


def threshold_scores(
    data: ln.Dataset,
    thresholds: Sequence[int] = PAPER_THRESHOLDS,
    *,
    pipeline: ln.Pipeline | str | Path = "note-network",
    folds: Any = None,
    **options: Unpack[ln.RunOptions],
) -> ThresholdScores:
    """Evaluate the pipeline with the measures of thresholds 0 to each of these, on the same folds."""
    base = pipeline if isinstance(pipeline, ln.Pipeline) else ln.Pipeline(pipeline)
    counts = sorted(set(thresholds))
    if len(counts) < 2 or counts[0] < 0:
        raise ln.LinernotesError(f"Give two or more different thresholds from 0 up, not {list(thresholds)}.")
    if base.weighter or base.constructors or not any(isinstance(e, NoteNetwork) for e in base.extractors):
        raise ln.LinernotesError(
            f"The thresholds of '{base.name}' cannot be compared. Use a pipeline with the extractor "
            "note-network, and with no constructor or weighter."
        )
    widest = base.replace(settings={"note-network.thresholds": counts[-1]})
    pipelines = {f"T{t}": widest.replace(weighter=_UpTo(highest=t)) for t in counts}
    comparison = ln.compare(pipelines, data, folds=folds, **options)
    return ThresholdScores(dict(zip(counts, comparison.evaluations.values())), comparison)


def measure_use(model: ln.Model, *, trees: int = 500, seed: int = 0) -> MeasureUse:
    """Grow a random forest on the note-network columns of a model's training tracks, and count its splits."""
    from sklearn.ensemble import RandomForestClassifier

    columns = [j for j, feature in enumerate(model.features) if feature.name.startswith(PREFIX)]
    if not columns:
        raise ln.LinernotesError("This model has no note-network features. Train it with that extractor.")
    rows = np.random.default_rng(seed).permutation(len(model.memory.x))[:FOREST_TRACKS]
    x, y = model.memory.x[rows][:, columns], model.memory.y[rows]
    target = y.argmax(axis=1) if model.task == "multiclass" else y if y.shape[1] > 1 else y[:, 0]
    forest = RandomForestClassifier(trees, random_state=seed).fit(x, target)
    splits = np.concatenate([tree.tree_.feature for tree in forest.estimators_])
    counts = np.bincount(splits[splits >= 0], minlength=len(columns))
    shares = dict.fromkeys((name for name, *_ in MEASURES), 0.0)
    for column, count in zip(columns, counts):
        shares[_parts(model.features[column].name)[0]] += float(count / max(1, counts.sum()))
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
        "shows use, not that the measure tells the tags apart."
    )
    grid = ln.Grid(("Measure", "Meaning", "Share of splits"), rows, "The ten measures", folded=True)
    return [ln.Section("Note networks", [introduction, use.plot(), grid])]


def _parts(column: str) -> tuple[str, int]:
    """A column's measure and threshold."""
    measure, _, threshold = column.removeprefix(PREFIX).rpartition("_t")
    return measure, int(threshold)
