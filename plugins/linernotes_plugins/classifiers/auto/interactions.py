"""A linear model with products of two columns, which credits each product to its columns."""

from __future__ import annotations

from typing import ClassVar

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.linear_solver import fit_linear
from linernotes_plugins.classifiers.margins import Affine, Scalable, require

# This bounds the work that a model file can ask for.
MAX_PRODUCTS = 16


@attrs.frozen(eq=False)
class Interactions(Scalable):
    """A linear model of the columns and then of the products of `pairs` of them. Columns centre on 0."""

    stored: ClassVar[tuple[str, ...]] = ("pairs", "weights", "bias", "centre")

    task: ln.Task
    pairs: ln.Array
    weights: ln.Array
    bias: ln.Array
    centre: ln.Array

    def __attrs_post_init__(self) -> None:
        require(self.pairs.shape[1:] == (2,) and len(self.pairs) <= MAX_PRODUCTS, "shapes")
        require(((self.pairs >= 0) & (self.pairs < len(self.line.centre) - len(self.pairs))).all(), "indices")

    @classmethod
    def fit(cls, train: ln.Table, products: ln.Transform) -> Interactions:
        """Fit it with the columns that the constructor `products` found in this table."""
        features, place = tuple(products.features()), {name: j for j, name in enumerate(train.names)}
        pairs = np.array([[place[name] for name in each.parents] for each in features], np.intp)
        line = fit_linear(train.extended(products.apply(train.x), features))
        return cls(train.task, pairs.reshape(-1, 2), line.weights, line.bias, line.centre)

    @property
    def line(self) -> Affine:
        return Affine(self.task, self.weights, self.bias, self.centre)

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
