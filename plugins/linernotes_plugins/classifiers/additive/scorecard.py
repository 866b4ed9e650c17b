"""The fitted glass-box model: levels of a few features, terms made of levels, and whole points."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.margins import Margins, require

# Points in one unit of log-odds, or in one standard deviation of a numeric target.
POINTS = 20
# The levels are standard deviations of a normal distribution, and these its quantiles there.
LEVELS = np.arange(-2.0, 3.0)
QUANTILES = (0.02, 0.16, 0.5, 0.84, 0.98)
# This bounds the work that a model file can ask for.
MAX_TERMS = 200
# A term's formula in the levels a and b. The first is a feature by itself.
FORMULAS: dict[str, Callable[[ln.Array, ln.Array], ln.Array]] = {
    "{a}": lambda a, b: a + 0 * b,
    "{a} + {b}": np.add,
    "{a} - {b}": np.subtract,
    "min({a}, {b})": np.minimum,
    "max({a}, {b})": np.maximum,
    "min({a}, -{b})": lambda a, b: np.minimum(a, -b),
    "max({a}, -{b})": lambda a, b: np.maximum(a, -b),
    "{a} * {b}": np.multiply,
}


def find_knots(x: ln.Array) -> ln.Array:
    """Each column's values at the five levels; a column that is nearly always the same gets its extremes."""
    knots = np.quantile(x, QUANTILES, axis=0).T
    flat = knots[:, 0] == knots[:, -1]
    knots[flat, 0], knots[flat, -1] = x.min(axis=0)[flat], x.max(axis=0)[flat]
    return knots


def to_levels(x: ln.Array, knots: ln.Array) -> ln.Array:
    """Straight between knots and flat beyond them. Equal knots share the mean of their levels."""
    same = knots[:, :, None] == knots[:, None, :]
    columns = zip(x.T, knots, same @ LEVELS / same.sum(axis=2))
    return np.transpose([np.interp(*column) for column in columns])


def term_values(terms: ln.Array, first: ln.Array, second: ln.Array) -> ln.Array:
    """Rows by terms. A term is (formula, a, b); a is read from the `first` levels and b from the `second`."""
    result = np.empty((len(first), len(terms)), first.dtype)
    for number, formula in enumerate(FORMULAS.values()):
        chosen = terms[:, 0] == number
        result[:, chosen] = formula(first[:, terms[chosen, 1]], second[:, terms[chosen, 2]])
    return result


@attrs.frozen(eq=False)
class Scorecard(Margins):
    """A term earns `below` (terms, tags) points for each unit up to its `bend`, and `above` from there on.

    `used` are the positions of its features among the table's `columns`. The whole points are the model:
    nothing is rounded for printing.
    """

    stored: ClassVar[tuple[str, ...]] = (
        "columns",
        "used",
        "knots",
        "terms",
        "bends",
        "below",
        "above",
        "start",
    )

    task: ln.Task
    columns: int
    used: ln.Array
    knots: ln.Array
    terms: ln.Array
    bends: ln.Array
    below: ln.Array
    above: ln.Array
    start: ln.Array

    def __attrs_post_init__(self) -> None:
        count = len(self.terms)
        require(
            count <= MAX_TERMS and self.terms.shape == (count, 3) and self.bends.shape == (count,), "terms"
        )
        require(self.below.shape == self.above.shape == (count, len(self.start)), "shapes")
        require(self.knots.shape == (len(self.used), len(LEVELS)), "shapes")
        limits = (len(FORMULAS), len(self.used), len(self.used))
        require(((self.terms >= 0) & (self.terms < limits)).all(), "indices")
        require(((self.used >= 0) & (self.used < self.columns)).all(), "indices")

    @property
    def analysis(self) -> Mapping[str, Any]:  # type: ignore[override]
        formulas = int(np.count_nonzero(self.terms[:, 0]))
        return {
            "summary": f"{len(self.terms)} terms ({formulas} are formulas) over {len(self.used)} features; "
            "`linernotes scorecard MODEL` prints the whole model"
        }

    def margins(self, x: ln.Array) -> ln.Array:
        require(x.shape[1] == self.columns, "columns")
        levels = to_levels(x[:, self.used], self.knots)
        past = term_values(self.terms, levels, levels) - self.bends
        return (np.minimum(past, 0) @ self.below + np.maximum(past, 0) @ self.above + self.start) / POINTS

    def parts(self, x: ln.Array) -> tuple[ln.Array, ln.Array]:
        """Exact Shapley values against the median track: a term has at most two players."""
        own = to_levels(x[:, self.used], self.knots)
        usual = np.broadcast_to(to_levels(self.knots[None, :, 2], self.knots), own.shape)
        neither, first, second, both = (self._earned(a, b) for b in (usual, own) for a in (usual, own))
        values = np.zeros((len(x), len(self.start), self.columns))
        for side, alone, other in ((1, first, second), (2, second, first)):
            shares = (alone - neither + both - other) / 2
            for term, column in enumerate(self.used[self.terms[:, side]]):
                values[:, :, column] += shares[:, term]
        return values, neither[0].sum(axis=0) + self.start / POINTS

    def _earned(self, first: ln.Array, second: ln.Array) -> ln.Array:
        past = (term_values(self.terms, first, second) - self.bends)[:, :, None]
        return past * np.where(past < 0, self.below, self.above) / POINTS
