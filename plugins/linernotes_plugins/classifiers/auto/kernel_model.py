"""Scores from a track's kernel with training tracks, under one metric or several."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.auto.metrics import Metric
from linernotes_plugins.classifiers.kernels import blocks, decay_slopes
from linernotes_plugins.classifiers.margins import Scalable, require

# The kernel falls by this much, in its logarithm, over the typical distance from the centre.
DECAY = 0.5
# This bounds the work that a model file can ask for.
MAX_METRICS = 16


def exponential_kernel(metric: Metric, x: ln.Array, stored: ln.Array, lengths: ln.Array) -> ln.Array:
    """The exponential kernel, whose heavy tail suits many noisy columns better than the RBF's."""
    result = metric.distances(x, stored, lengths)
    result *= -DECAY
    return np.exp(result, out=result)


@attrs.frozen(eq=False)
class KernelModel(Scalable):
    """`support` holds centred training rows. The arrays after `bias` have a first axis of metrics."""

    stored: ClassVar[tuple[str, ...]] = (
        "centre",
        "support",
        "bias",
        "weights",
        "scale",
        "axes",
        "stretch",
        "spread",
    )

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
        metrics, (rows, columns) = len(self.weights), self.support.shape
        require(metrics <= MAX_METRICS and self.weights.shape == (metrics, rows, *self.bias.shape), "shapes")
        require(
            self.scale.shape == self.spread.shape == (metrics, *self.centre.shape) == (metrics, columns),
            "shapes",
        )
        require(self.axes.shape == (metrics, columns, self.stretch.shape[1]), "shapes")
        require(len(self.stretch) == metrics and self.stretch.shape[1] <= columns, "shapes")

    @classmethod
    def joined(cls, parts: Sequence[KernelModel]) -> KernelModel:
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
    def _metrics(self) -> list[tuple[Metric, ln.Array, ln.Array]]:
        metrics = map(Metric, self.scale, self.axes, self.stretch, self.spread)
        return [
            (metric, metric.lengths(self._stored), weights) for metric, weights in zip(metrics, self.weights)
        ]

    def margins(self, x: ln.Array) -> ln.Array:
        result = np.tile(self.bias, (len(x), 1))
        for part in blocks(len(x), len(self.support)):
            for metric, lengths, weights in self._metrics:
                result[part] += (
                    exponential_kernel(metric, x[part] - self.centre, self._stored, lengths) @ weights
                )
        return result

    def parts(self, x: ln.Array) -> tuple[ln.Array, ln.Array]:
        """As for `KernelMachine`: a kernel value depends on a squared distance, a sum over the columns."""
        x = x - self.centre
        values, base = np.zeros((len(x), len(self.bias), x.shape[1])), self.bias.copy()
        for metric, lengths, weights in self._metrics:
            before = np.sqrt(np.maximum(lengths + metric.spread.sum(), 1e-12))
            base += np.exp(-DECAY * before) @ weights
            for row, result in zip(x, values):
                after = metric.distances(row[None], self._stored, lengths)[0]
                pulls = weights.T * (DECAY * decay_slopes(DECAY * before, DECAY * after) / (before + after))
                result += 2 * row * metric.times_form(pulls @ self._stored)
                result += np.outer(pulls.sum(axis=1), metric.spread - row * metric.times_form(row))
        return values, base
