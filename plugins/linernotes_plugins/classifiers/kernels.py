"""Kernel machines: weighted sums of a row's kernel with stored rows."""

from __future__ import annotations

from typing import ClassVar

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.margins import Scalable, require

# How many kernel values are held at once: 32 MB.
BLOCK_CELLS = 4_000_000


def squared_distances(a: ln.Array, b: ln.Array) -> ln.Array:
    result = a @ (-2 * b).T
    result += np.square(a).sum(axis=1)[:, None]
    result += np.square(b).sum(axis=1)
    return np.maximum(result, 0, out=result)


# No faster than scikit-learn's, but tagging need not wait for that to be imported.
def kernel_matrix(a: ln.Array, b: ln.Array, gamma: float, degree: int) -> ln.Array:
    """The RBF kernel for degree 0, and otherwise the polynomial one."""
    if degree:
        return (gamma * a @ b.T + 1) ** degree
    result = squared_distances(a, b)
    result *= -gamma
    return np.exp(result, out=result)


def decay_slopes(a: ln.Array, b: ln.Array) -> ln.Array:
    """How steeply exp(-t) falls between t = a and t = b."""
    gap = np.maximum(np.abs(a - b), 1e-12)
    return np.exp(-np.minimum(a, b)) * -np.expm1(-gap) / gap


def blocks(rows: int, width: int) -> list[slice]:
    step = max(1, BLOCK_CELLS // max(width, 1))
    return [slice(start, start + step) for start in range(0, max(rows, 1), step)]


# About twice as fast as scikit-learn's Nystroem.
def whitener(gram: ln.Array) -> ln.Array:
    """What turns kernel values with some landmarks into features with the same inner products (Nyström)."""
    spread, axes = np.linalg.eigh(gram.astype(np.float64))
    kept = spread > spread[-1] * 1e-6
    return axes[:, kept] / np.sqrt(spread[kept])


@attrs.frozen(eq=False)
class KernelMachine(Scalable):
    """`weights` is stored rows by tags. `centre` and `variance` describe the training columns."""

    stored: ClassVar[tuple[str, ...]] = (
        "support",
        "weights",
        "bias",
        "centre",
        "variance",
        "gamma",
        "degree",
    )

    task: ln.Task
    support: ln.Array
    weights: ln.Array
    bias: ln.Array
    centre: ln.Array
    variance: ln.Array
    gamma: float
    degree: int = 0

    def __attrs_post_init__(self) -> None:
        require(self.support.shape[1:] == self.centre.shape == self.variance.shape, "shapes")
        require(self.weights.shape == (len(self.support), *self.bias.shape), "shapes")

    @property
    def method(self) -> str:
        return "kernel path"

    def margins(self, x: ln.Array) -> ln.Array:
        support = self.support.astype(np.float64)
        sums = [
            kernel_matrix(x[part].astype(np.float64), support, self.gamma, self.degree) @ self.weights
            for part in blocks(len(x), len(support))
        ]
        return np.vstack(sums) + self.bias

    def parts(self, x: ln.Array) -> tuple[ln.Array, ln.Array]:
        """Aumann-Shapley values, in closed form.

        Each kernel value is a function of one sum over the columns. Its change from an average training row
        is shared among the columns in proportion to their change of that sum.
        """
        support, x = self.support.astype(np.float64), x.astype(np.float64)
        if self.degree:
            before, after = self.gamma * support @ self.centre + 1, self.gamma * x @ support.T + 1
            slopes = sum(after**k * before ** (self.degree - 1 - k) for k in range(self.degree))
            level, own, shift = before**self.degree, np.zeros(x.shape), x - self.centre
        else:
            before = self.gamma * (np.square(support - self.centre).sum(axis=1) + self.variance.sum())
            slopes = decay_slopes(before, self.gamma * squared_distances(x, support))
            level, own, shift = np.exp(-before), self.variance + self.centre**2 - x**2, 2 * (x - self.centre)
        values = np.empty((len(x), len(self.bias), x.shape[1]))
        for row, slope in enumerate(np.asarray(slopes)):
            pulls = self.weights.T * (self.gamma * slope)
            values[row] = pulls @ support * shift[row] + np.outer(pulls.sum(axis=1), own[row])
        return values, level @ self.weights + self.bias
