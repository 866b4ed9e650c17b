"""The cheap form of composite features: products of two columns, added to a linear model."""

from __future__ import annotations

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.auto.views import standardised
from linernotes_plugins.classifiers.linear import Linear
from linernotes_plugins.classifiers.margins import Affine, Margins, require

MAX_PRODUCTS = 16
SCREENED_ROWS, SCREENED_COLUMNS = 4_000, 1_000
# The screen takes this many multiplications at most, so a table with many tags is screened on fewer rows.
SCREEN_WORK = 20_000_000_000


def interacting(x: ln.Array, y: ln.Array) -> ln.Array:
    """The pairs of columns whose product tells more about some tag than chance would, the strongest first.

    This is a score test of every pair at once, against what the columns leave unexplained by themselves.
    """
    columns = np.sort(np.argsort(-x.var(axis=0), kind="stable")[:SCREENED_COLUMNS])
    rows = min(SCREENED_ROWS, max(500, SCREEN_WORK // (len(columns) ** 2 * y.shape[1])))
    step = -(-len(x) // rows)
    x, errors = x[::step, columns], standardised(y[::step]).astype(np.float32)
    x = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-6)
    errors -= x @ np.linalg.solve(x.T @ x + len(columns) * np.eye(len(columns), dtype=x.dtype), x.T @ errors)
    squares, strength = np.square(x), np.zeros((len(columns),) * 2)
    for error in errors.T:
        # A tag's own errors set the variance, or one odd track with a rare tag would pass for evidence.
        variance = (squares * np.square(error)[:, None]).T @ squares
        strength = np.maximum(strength, np.square((x * error[:, None]).T @ x) / (variance + 1e-6))
    first, second = np.triu_indices(len(columns), 1)
    order = np.argsort(-strength[first, second], kind="stable")[:MAX_PRODUCTS]
    order = order[strength[first[order], second[order]] > 2 * np.log(20 * y.shape[1] * max(len(first), 1))]
    return columns[np.column_stack([first[order], second[order]])]


@attrs.frozen(eq=False)
class Products(Margins):
    """A linear model of the columns and then of the products of `pairs` of them. Columns centre on 0."""

    task: ln.Task
    pairs: ln.Array
    weights: ln.Array
    bias: ln.Array
    centre: ln.Array

    def __attrs_post_init__(self) -> None:
        require(self.pairs.shape[1:] == (2,) and len(self.pairs) <= MAX_PRODUCTS, "shapes")
        require(((self.pairs >= 0) & (self.pairs < len(self.line.centre) - len(self.pairs))).all(), "indices")

    @classmethod
    def fit(cls, train: ln.Table, context: ln.Context) -> Products:
        pairs = interacting(train.x, train.y)
        line = Linear().fit(attrs.evolve(train, x=_extended(train.x, pairs)), context)
        return cls(train.task, pairs, line.weights, line.bias, line.centre)

    @property
    def line(self) -> Affine:
        return Affine(self.task, self.weights, self.bias, self.centre)

    def scaled(self, slope: ln.Array) -> Products:
        return attrs.evolve(self, weights=self.weights * slope, bias=self.bias * slope)

    def margins(self, x: ln.Array) -> ln.Array:
        return self.line.margins(_extended(x, self.pairs))

    def parts(self, x: ln.Array) -> tuple[ln.Array, ln.Array]:
        """A product's two columns share its contribution equally."""
        values, base = self.line.parts(_extended(x, self.pairs))
        for position, pair in enumerate(self.pairs, x.shape[1]):
            for column in pair:
                values[:, :, column] += values[:, :, position] / 2
        return values[:, :, : x.shape[1]], base


def _extended(x: ln.Array, pairs: ln.Array) -> ln.Array:
    return np.hstack([x, x[:, pairs[:, 0]] * x[:, pairs[:, 1]]])
