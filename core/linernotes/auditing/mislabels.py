"""Ranking the labels that a model which never saw them finds hardest to believe."""

from typing import Any

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.data.dataset import Dataset
from linernotes.evaluation.measuring import measure
from linernotes.fitting.alignment import align
from linernotes.fitting.settings import Settings
from linernotes.roles.context import ONE_SPLIT_ROWS
from linernotes.workers.runtime import Runtime

# A tag with fewer tracks cannot be learned, so a low score says nothing against it.
LEARNABLE = 4
OUTLYING = 2.5


def held_out(pipeline: Settings, table: Dataset, recordings: Array, runtime: Runtime) -> Array:
    """Each track's scores from models that saw no version of it.

    Artists are not kept apart: nothing is measured here, and an artist's other tracks are good evidence.
    """
    [problem] = align(
        [pipeline],
        attrs.evolve(table, groups=tuple(map(str, recordings)), groups_given=True, fair=()),
        runtime,
    )
    [found] = measure([problem], 5 if len(table) < ONE_SPLIT_ROWS else 3, [runtime.seed], runtime).evaluations
    scores = np.zeros(table.y.shape)
    scores[:, [table.tags.index(tag) for tag in found.tags]] = found.scores
    return scores


def labels_of(data: Dataset, track: int) -> list[str]:
    """A track's tags, or its values with their names."""
    if data.task.numeric:
        return [f"{name} {value:g}" for name, value in zip(data.tags, data.y[track]) if not np.isnan(value)]
    return [data.tags[j] for j in np.flatnonzero(data.y[track] == 1)]


def _wrong_values(data: Dataset, predicted: Array) -> list[dict[str, Any]]:
    """Doubt is 0.5 for an error of `OUTLYING` robust standard deviations, and rises towards 1."""
    errors = np.abs(predicted - data.y)
    # For normal errors, the median is 0.6745 of the standard deviation.
    sizes = np.nan_to_num(errors / np.maximum(np.nanmedian(errors, axis=0) / 0.6745, 1e-12))
    against = sizes**2 / (sizes**2 + OUTLYING**2)
    doubt = against.max(axis=1)
    return [
        {
            "track": data.names[i],
            "tags": labels_of(data, i),
            "doubted": [f"{data.tags[j]} {data.y[i, j]:g}" for j in np.flatnonzero(against[i] > 0.5)],
            "suggested": [f"{data.tags[j]} {predicted[i, j]:.3g}" for j in np.flatnonzero(against[i] > 0.5)],
            "doubt": float(doubt[i]),
        }
        for i in np.argsort(-doubt, kind="stable")[: (doubt > 0.5).sum()]
    ]


def mislabels(data: Dataset, scores: Array) -> list[dict[str, Any]]:
    """The tracks whose labels the scores contradict, the most doubtful first. `doubt` is above 0.5."""
    if data.task.numeric:
        return _wrong_values(data, scores)
    given, known = data.y == 1, (data.y == 1).sum(axis=0) >= LEARNABLE
    others = np.where(data.y == 0, scores, 0)
    if data.task.exclusive:
        against = np.where(given & known, (1 + others.max(axis=1, keepdims=True) - scores) / 2, 0)
        doubt, suggested = against.max(axis=1), others == others.max(axis=1, keepdims=True)
    else:
        # Even its own tracks score low for a rare tag, so a given tag is judged as if it were common.
        prior = np.clip(given.sum(axis=0) / np.maximum((data.y >= 0).sum(axis=0), 1), 1e-9, 0.5)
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
