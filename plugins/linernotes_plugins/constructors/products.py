"""The cheap form of composite features: products of two columns."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le

import linernotes as ln
from linernotes_plugins.column_statistics import standardised, thinned
from linernotes_plugins.pair_screen import pair_strengths, strongest_pairs

# These bound the screen's time: a table with many tags is screened on fewer rows, to save multiplications.
FEWEST_ROWS, MOST_ROWS, MOST_COLUMNS, MOST_MULTIPLICATIONS = 500, 4_000, 1_000, 20_000_000_000
# The chance of any product where there is none, by Bonferroni's bound over all pairs and tags.
FALSE_ALARMS = 0.05


@attrs.frozen(eq=False)
class Pairs(ln.Transform):
    """The positions of each product's two columns, as products by 2, and their names."""

    positions: ln.Array
    names: ln.Array

    @property
    def analysis(self) -> Mapping[str, Any]:  # type: ignore[override]
        return {"summary": ", ".join(f.formula for f in self.features()) or "no product beats chance"}

    def features(self) -> list[ln.Feature]:
        return [
            ln.Feature(f"{a} * {b}", f"The product of {a} and {b}", formula=f"{a} * {b}", parents=(a, b))
            for a, b in self.names.tolist()
        ]

    def apply(self, x: ln.Array) -> ln.Array:
        return x[:, self.positions].prod(axis=2)

    def save(self, folder: Path) -> None:
        ln.save_arrays(folder, positions=self.positions, names=self.names)


@attrs.frozen(kw_only=True)
class Products(ln.Constructor):
    """Adds the products of two scaled columns that tell more about the labels than chance would.

    Every pair is tested at once, against what a linear model leaves unexplained. At most `count` are kept.
    """

    name: ClassVar[str] = "products"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    count: int = attrs.field(default=16, validator=[ge(1), le(1000)])

    def fit(self, train: ln.Table, context: ln.Context) -> Pairs:
        columns = np.sort(np.argsort(-train.x.var(axis=0), kind="stable")[:MOST_COLUMNS])
        width, tags = len(columns), train.y.shape[1]
        rows = min(MOST_ROWS, max(FEWEST_ROWS, MOST_MULTIPLICATIONS // (width**2 * tags)))
        x = standardised(thinned(train.x, rows)[:, columns])
        errors = standardised(thinned(train.y, rows)).astype(np.float32)
        errors -= x @ np.linalg.solve(x.T @ x + width * np.eye(width, dtype=x.dtype), x.T @ errors)
        least = 2 * np.log(tags * max(width * (width - 1) // 2, 1) / FALSE_ALARMS)
        positions = columns[strongest_pairs(pair_strengths(x, errors), self.count, least)]
        return Pairs(positions, np.array(train.names)[positions])

    def load(self, folder: Path) -> Pairs:
        stored = ln.load_arrays(folder)
        positions, names = stored["positions"], stored["names"]
        if positions.shape != names.shape or positions.shape[1:] != (2,) or (positions < 0).any():
            raise ln.ModelFileError("its products are damaged")
        return Pairs(positions, names)


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Products)
