"""Predicting all tags when they cannot be learned together: some are unknown in places, or never vary."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.base.stored import subfolder
from linernotes.roles.predictor import PROBABILITY, Attribution, Predictor
from linernotes.roles.rows import Rows
from linernotes.tasks.task import Task


def learnable(rows: Rows) -> Array:
    """The positions of the tags whose known labels are not all the same."""
    return np.flatnonzero(np.fmax.reduce(rows.y) > np.fmin.reduce(rows.y))


def tag_sets(rows: Rows) -> list[Array]:
    """The learnable tags, in sets that are known for the same rows."""
    sets: dict[bytes, list[int]] = {}
    for tag in learnable(rows):
        sets.setdefault(np.isnan(rows.y[:, tag]).tobytes(), []).append(tag)
    return list(map(np.array, sets.values()))


def best_known(rows: Rows) -> Array:
    """Learnable tags that are all known together for as many labels as can be had, found greedily."""
    tags = learnable(rows)
    known = ~np.isnan(rows.y[:, tags])
    order = np.argsort(-known.sum(axis=0), kind="stable")
    labels = np.logical_and.accumulate(known[:, order], axis=1).sum(axis=0) * np.arange(1, len(tags) + 1)
    for count in np.argsort(-labels, kind="stable") + 1:
        chosen = np.sort(tags[order[:count]])
        if len(varied := learnable(Rows(**rows.labels()).with_tags(chosen))):
            return chosen[varied]
    return tags


@attrs.frozen(eq=False)
class Tagwise(Predictor):
    """Predictors, each with the positions of its tags. Every other tag is predicted as its `constant`."""

    task: Task
    parts: tuple[tuple[Array, Predictor], ...]
    constant: Array
    held_out: Array | None = None

    @property
    def analysis(self) -> Mapping[str, Any]:  # type: ignore[override]
        """That of the predictor with the most tags."""
        return max(self.parts, key=lambda part: len(part[0]))[1].analysis if self.parts else {}

    def predict_proba(self, x: Array) -> Array:
        result = np.tile(self.constant.astype(np.float64), (len(x), 1))
        for tags, predictor in self.parts:
            result[:, tags] = predictor.predict_proba(x)
        return result

    def attribute(self, x: Array) -> Attribution | None:
        found = [part for _, predictor in self.parts if (part := predictor.attribute(x))]
        if len(found) == 1 and len(self.parts[0][0]) == len(self.constant):
            return found[0]
        # Under a softmax, a tag that is never given would change the scale of the others.
        if self.task.exclusive or len(found) < len(self.parts) or len({part.scale for part in found}) != 1:
            return None
        values = np.zeros((len(x), len(self.constant), x.shape[1]))
        base = np.tile(self.constant.astype(np.float64), (len(x), 1))
        base = base if found[0].scale == PROBABILITY else self.task.margins(base)
        for (tags, _), part in zip(self.parts, found):
            values[:, tags], base[:, tags] = part.values, part.base
        return attrs.evolve(found[0], values=values, base=base)

    def save(self, folder: Path) -> None:
        for number, (_, predictor) in enumerate(self.parts):
            predictor.save(subfolder(folder, number))
