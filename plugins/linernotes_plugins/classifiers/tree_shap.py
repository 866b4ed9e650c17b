"""Exact path-dependent TreeSHAP (Lundberg et al., 2020) in NumPy.

A leaf's weight in a prediction is a product over the columns on its path: 1 or 0 for a known column, by
whether the row passes, and the share of training rows that pass for an unknown one. The Shapley value of a
product is an integral of a polynomial (Owen, 1972), which Gauss-Legendre quadrature gives exactly.
"""

from __future__ import annotations

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.kernels import blocks

# This bounds the memory that the paths take while they are built.
LEAVES_AT_ONCE = 20_000


@attrs.frozen(eq=False)
class Paths:
    """Leaves whose paths test equally many columns. The first four arrays are tests by leaves."""

    column: ln.Array
    low: ln.Array
    high: ln.Array
    share: ln.Array
    value: ln.Array
    output: ln.Array

    def add(self, x: ln.Array, values: ln.Array, base: ln.Array) -> None:
        """Add these leaves' part to the contributions (rows, tags, columns) and the base (tags)."""
        tags, columns = values.shape[1:]
        outputs = self.output[:, None] + np.arange(self.value.shape[1])
        base += np.bincount(outputs.ravel(), (self.share.prod(axis=0)[:, None] * self.value).ravel(), tags)
        if not len(self.column):
            return
        points, weights = np.polynomial.legendre.leggauss((len(self.column) + 1) // 2)
        for part in blocks(len(x), 32 * self.column.size):
            seen = x[part][:, self.column]
            change: ln.Array = ((seen > self.low) & (seen <= self.high)) - self.share
            integral = np.zeros(change.shape)
            for point, weight in zip((points + 1) / 2, weights / 2):
                factors = self.share + point * change
                integral += weight * factors.prod(axis=1, keepdims=True) / factors
            integral *= change
            rows = len(seen)
            cells = ((np.arange(rows)[:, None, None] * tags + self.output) * columns + self.column).ravel()
            for k, value in enumerate(self.value.T):
                sums = np.bincount(cells, (integral * value).ravel(), rows * tags * columns)
                values[part, k:] += sums.reshape(rows, tags, columns)[:, : tags - k]


def leaf_paths(
    column: ln.Array, threshold: ln.Array, cover: ln.Array, value: ln.Array, output: ln.Array
) -> list[Paths]:
    """The paths of the trees that `Trees` holds, with each column's tests along a path merged into one."""
    trees, splits, leaves = len(output), np.flatnonzero(column >= 0), np.flatnonzero(column < 0)
    pairs = cover[trees:].astype(np.float64).reshape(-1, 2)
    passing = (pairs / pairs.sum(axis=1, keepdims=True)).ravel()
    result = []
    for start in range(0, len(leaves), LEAVES_AT_ONCE):
        node = leaves[start : start + LEAVES_AT_ONCE].copy()
        owners, edges = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)]
        while len(climbing := np.flatnonzero(node >= trees)):
            owners.append(climbing)
            edges.append(node[climbing] - trees)
            node[climbing] = splits[edges[-1] // 2]
        owner, edge = np.concatenate(owners), np.concatenate(edges)
        order = np.lexsort((column[splits[edge // 2]], owner))
        owner, edge = owner[order], edge[order]
        tested, limit, right = column[splits[edge // 2]], threshold[edge // 2], edge % 2 == 1
        first = np.flatnonzero((np.diff(owner, prepend=-1) != 0) | (np.diff(tested, prepend=-1) != 0))
        merged = (
            tested[first],
            np.maximum.reduceat(np.where(right, limit, -np.inf), first),
            np.minimum.reduceat(np.where(right, np.inf, limit), first),
            np.maximum(np.multiply.reduceat(passing[edge], first), 1e-30),
        )
        counts = np.bincount(owner[first], minlength=len(node))
        for count in np.unique(counts):
            chosen = np.flatnonzero(counts == count)
            tests = (np.cumsum(counts) - counts)[chosen] + np.arange(count)[:, None]
            tested, low, high, share = (each[tests] for each in merged)
            result.append(Paths(tested, low, high, share, value[start + chosen], output[node[chosen]]))
    return result
