"""The held-out score against the number of thresholds."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.note_network.extractor import NoteNetwork
from linernotes_plugins.extractors.note_network.importance import PREFIX, column_parts
from linernotes_plugins.extractors.note_network.plots import threshold_plot

PAPER_THRESHOLDS = (*range(11), 15, 20, 25, 30)


@attrs.frozen(kw_only=True)
class _UpTo(ln.Weighter):
    """Drops the columns of higher thresholds, so that one extraction serves every count."""

    name = "note-thresholds"
    tasks = ln.TASKS

    highest: int

    def fit(self, train: ln.Table, context: ln.Context) -> ln.Weights:
        above = [name.startswith(PREFIX) and column_parts(name)[1] > self.highest for name in train.names]
        return ln.Weights(1.0 - np.array(above))


@attrs.frozen
class ThresholdScores:
    """A held-out evaluation for each highest threshold, and the tests of their differences."""

    evaluations: dict[int, ln.Evaluation]
    comparison: ln.Comparison

    def plot(self) -> ln.Plot:
        return threshold_plot(self.evaluations)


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
