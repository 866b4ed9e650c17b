"""Logistic and ridge regression."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import ClassVar, Literal

import attrs
import numpy as np
from attrs.validators import gt, optional

import linernotes as ln
from linernotes_plugins.classifiers.descent import descend
from linernotes_plugins.classifiers.margins import Affine

# The prior variance of a margin, which the columns share between them.
MARGIN_VARIANCE = 10.0


@attrs.frozen(kw_only=True)
class Linear(ln.Classifier):
    """Logistic regression, or ridge regression for numbers, with exact reasons.

    `c` is the inverse strength of the L2 penalty. By default the penalty grows with the table's width.
    """

    name: ClassVar[str] = "linear"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    c: float | None = attrs.field(default=None, validator=optional(gt(0)))

    @property
    def kind(self) -> Literal["linear"]:
        return "linear"

    def search_space(self) -> Mapping[str, ln.Range | ln.Choice]:
        return {"c": ln.Range(1e-3, 100, log=True)}

    def fit(self, train: ln.Table, context: ln.Context) -> Affine:
        c = self.c or MARGIN_VARIANCE / max(float(train.x.var(axis=0).sum()), 1e-6)
        weights, bias = descend(train.x, len(train.tags), partial(train.task.objective, train.y), c)
        return Affine(train.task, weights, bias, train.x.mean(axis=0, dtype=np.float64))

    def load(self, folder: Path) -> Affine:
        return Affine.load(folder)


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Linear)
