"""Scores from a track's nearness to training tracks, under one view or several."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.auto.views import View
from linernotes_plugins.classifiers.kernels import blocks, decay_slopes
from linernotes_plugins.classifiers.margins import Margins, require

# Nearness falls by this much, in its logarithm, over the typical distance from the centre.
DECAY = 0.5
MAX_VIEWS = 16


def nearness(view: View, x: ln.Array, stored: ln.Array, lengths: ln.Array) -> ln.Array:
    """The exponential kernel, whose heavy tail suits many noisy columns better than the RBF's."""
    result = view.distances(x, stored, lengths)
    result *= -DECAY
    return np.exp(result, out=result)


@attrs.frozen(eq=False)
class Nearness(Margins):
    """`support` holds centred training rows. The arrays after `bias` have a first axis of views."""

    task: ln.Task
    centre: ln.Array
    support: ln.Array
    bias: ln.Array
    weights: ln.Array
    scale: ln.Array
    axes: ln.Array
    stretch: ln.Array
    spread: ln.Array

    def __attrs_post_init__(self) -> None:
        views, (rows, columns) = len(self.weights), self.support.shape
        require(views <= MAX_VIEWS and self.weights.shape == (views, rows, *self.bias.shape), "shapes")
        require(
            self.scale.shape == self.spread.shape == (views, *self.centre.shape) == (views, columns), "shapes"
        )
        require(self.axes.shape == (views, columns, self.stretch.shape[1]), "shapes")
        require(len(self.stretch) == views and self.stretch.shape[1] <= columns, "shapes")

    @classmethod
    def joined(cls, parts: Sequence[Nearness]) -> Nearness:
        """The sum of models that store the same rows."""
        names = ("weights", "scale", "axes", "stretch", "spread")
        stacked: dict[str, Any] = {n: np.concatenate([getattr(part, n) for part in parts]) for n in names}
        return attrs.evolve(parts[0], bias=np.sum([part.bias for part in parts], axis=0), **stacked)

    @property
    def method(self) -> str:
        return "kernel path"

    @cached_property
    def _stored(self) -> ln.Array:
        return self.support.astype(np.float64)

    @cached_property
    def _views(self) -> list[tuple[View, ln.Array, ln.Array]]:
        views = map(View, self.scale, self.axes, self.stretch, self.spread)
        return [(view, view.lengths(self._stored), weights) for view, weights in zip(views, self.weights)]

    def scaled(self, slope: ln.Array) -> Nearness:
        return attrs.evolve(self, weights=self.weights * slope, bias=self.bias * slope)

    def margins(self, x: ln.Array) -> ln.Array:
        result = np.tile(self.bias, (len(x), 1))
        for part in blocks(len(x), len(self.support)):
            for view, lengths, weights in self._views:
                result[part] += nearness(view, x[part] - self.centre, self._stored, lengths) @ weights
        return result

    def parts(self, x: ln.Array) -> tuple[ln.Array, ln.Array]:
        """As for `Machine`: each nearness is a function of a squared distance, a sum over the columns."""
        x = x - self.centre
        values, base = np.zeros((len(x), len(self.bias), x.shape[1])), self.bias.copy()
        for view, lengths, weights in self._views:
            before = np.sqrt(np.maximum(lengths + view.spread.sum(), 1e-12))
            base += np.exp(-DECAY * before) @ weights
            for row, result in zip(x, values):
                after = view.distances(row[None], self._stored, lengths)[0]
                pulls = weights.T * (DECAY * decay_slopes(DECAY * before, DECAY * after) / (before + after))
                result += 2 * row * view.pull(pulls @ self._stored)
                result += np.outer(pulls.sum(axis=1), view.spread - row * view.pull(row))
        return values, base
