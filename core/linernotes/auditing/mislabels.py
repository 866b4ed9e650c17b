"""Ranking the labels that a model which never saw them finds hardest to believe."""

from typing import Any, Unpack

import attrs
import numpy as np

from linernotes.data.dataset import Dataset
from linernotes.interfaces.rows import Array
from linernotes.pipeline.context import ONE_SPLIT_ROWS
from linernotes.pipeline.pipeline import Pipeline
from linernotes.pipeline.training import evaluate
from linernotes.workers.runtime import RunOptions

# A tag with fewer tracks cannot be learned, so a low score says nothing against it.
LEARNABLE = 4


def held_out(pipeline: Pipeline, table: Dataset, recordings: Array, **options: Unpack[RunOptions]) -> Array:
    """Each track's scores from models that saw no version of it.

    Artists are not kept apart: nothing is measured here, and an artist's other tracks are good evidence.
    """
    groups = tuple(map(str, recordings))
    used = table.y.any(axis=0)
    found = evaluate(
        pipeline, attrs.evolve(table, groups=groups), folds=5 if len(table) < ONE_SPLIT_ROWS else 3, **options
    )
    scores = np.zeros(table.y.shape)
    scores[:, used] = found.scores
    return scores


def mislabels(data: Dataset, scores: Array) -> list[dict[str, Any]]:
    """The tracks whose labels the scores contradict, the most doubtful first. `doubt` is above 0.5."""
    given, known = data.y.astype(bool), data.y.sum(axis=0) >= LEARNABLE
    others = np.where(given, 0, scores)
    if data.task == "multiclass":
        against = np.where(given & known, (1 + others.max(axis=1, keepdims=True) - scores) / 2, 0)
        doubt, suggested = against.max(axis=1), others == others.max(axis=1, keepdims=True)
    else:
        # Even its own tracks score low for a rare tag, so a given tag is judged as if it were common.
        prior = np.clip(given.mean(axis=0), 1e-9, 0.5)
        odds = scores / np.maximum(1 - scores, 1e-9) * (1 - prior) / prior
        against = np.where(given & known, 1 / (1 + odds), 0)
        doubt, suggested = np.maximum(against, others).max(axis=1), others > 0.5
    tags = np.array(data.tags, object)
    return [
        {
            "track": data.names[i],
            "tags": tags[given[i]].tolist(),
            "doubted": tags[against[i] > 0.5].tolist(),
            "suggested": tags[suggested[i]].tolist(),
            "doubt": float(doubt[i]),
        }
        for i in np.argsort(-doubt, kind="stable")[: (doubt > 0.5).sum()]
    ]
