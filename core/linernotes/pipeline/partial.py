"""Fitting when a tag is on none or all of the rows, as happens to a rare tag in a fold."""

from pathlib import Path
from typing import TypeVar

import attrs
import numpy as np

from linernotes.interfaces.classifier import PROBABILITY, Attribution, Predictor, log_odds
from linernotes.interfaces.rows import Array, Rows, Task

R = TypeVar("R", bound=Rows)


def learnable(rows: Rows) -> Array:
    """Which tags have rows with and rows without them."""
    return rows.y.max(axis=0) > rows.y.min(axis=0)


def with_tags(rows: R, kept: Array) -> R:
    if kept.all():
        return rows
    return attrs.evolve(
        rows, y=rows.y[:, kept], tags=tuple(tag for tag, keep in zip(rows.tags, kept) if keep)
    )


@attrs.frozen(eq=False)
class Partial(Predictor):
    """A predictor for some tags. Each of the others keeps its share of the training rows, 0 or 1."""

    inner: Predictor | None
    learned: Array
    shares: Array
    task: Task

    def widen(self, proba: Array) -> Array:
        result = np.tile(self.shares.astype(np.float64), (len(proba), 1))
        result[:, self.learned] = proba
        return result

    def predict_proba(self, x: Array) -> Array:
        return self.widen(self.inner.predict_proba(x) if self.inner else np.zeros((len(x), 0)))

    def attribute(self, x: Array) -> Attribution | None:
        if self.learned.all() and self.inner:
            return self.inner.attribute(x)
        part = self.inner.attribute(x) if self.inner and self.task == "multilabel" else None
        if part is None:
            return None
        values = np.zeros((len(x), len(self.learned), x.shape[1]))
        base = np.tile(self.shares.astype(np.float64), (len(x), 1))
        base = base if part.scale == PROBABILITY else log_odds(base, self.task)
        values[:, self.learned], base[:, self.learned] = part.values, part.base
        return attrs.evolve(part, values=values, base=base)

    def save(self, folder: Path) -> None:
        if self.inner:
            self.inner.save(folder)
