"""Logistic and ridge regression."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, Literal

import attrs
from attrs.validators import gt, optional

import linernotes as ln
from linernotes_plugins.classifiers.linear_solver import fit_linear
from linernotes_plugins.classifiers.margins import Affine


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
        return fit_linear(train, self.c)

    def load(self, folder: Path) -> Affine:
        return Affine.load(folder)


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Linear)
