"""The fast fitness: how much loss a column would save, estimated from out-of-fold errors."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import linernotes as ln

from ..expressions.operators import OPERATORS
from ..expressions.trees import Tree, parents
from .candidates import Scorer

# A composite is clipped to the middle of its values, so that no single track decides its worth.
TAIL = 0.01
# The L2 penalty on a new weight or leaf, as XGBoost's lambda. It keeps a handful of rows from scoring high.
PENALTY = 2.0
# These limit the cost: a column's bins, the linear and kernel directions, and all the classes' axes.
BINS, DIRECTIONS, LANDMARKS, WEIGHTED_AXES = 16, 64, 48, 2_000


def bounds(values: ln.Array) -> tuple[ln.Array, ln.Array]:
    """The range to clip to, along the last axis."""
    ordered, cut = np.sort(values), int(TAIL * values.shape[-1])
    return ordered[..., cut, None], ordered[..., -1 - cut, None]


class Gradients(Scorer):
    """`table` holds the searched rows, with the formulas added so far (`added`) as its last columns."""

    def __init__(self, table: ln.Table, proba: ln.Array, added: Sequence[Tree]) -> None:
        self.rows, self.y, self.added = len(table), table.y, added
        base = table.x.shape[1] - len(added)
        self.columns: Mapping[str, ln.Array] = dict(zip(table.names[:base], table.x.T.copy()))
        self.residual = (table.y - proba).astype(np.float32)
        self.weight: ln.Array = table.task.curvature(proba).astype(np.float32)
        if not table.task.numeric:
            # The Hessian alone would let one confident mistake on a rare tag look like a large gain.
            self.weight = (self.weight + np.square(self.residual)) / 2

    def excluded(self) -> Sequence[Tree]:
        return [*self.columns, *self.added]

    def merit(self, score: float) -> float:
        return math.log1p(score * self.rows)


class SplitGain(Gradients):
    """For trees: the best split's gain. Only the order of a column's values matters to them."""

    def reduced(self, tree: Tree) -> Tree | None:
        while isinstance(tree, tuple) and (inner := _order_of(tree)) is not None:
            tree = inner
        # What one column can tell, trees can already get by splitting it.
        return tree if len(parents(tree)) > 1 else None

    def shaped(self, values: ln.Array) -> ln.Array:
        from .splits import ranks

        return ranks(values, np.argsort(values))

    def scores(self, trees: Sequence[Tree], values: ln.Array) -> ln.Array:
        from .splits import split_gains

        return split_gains(values, np.hstack([self.residual, self.weight]), BINS, PENALTY) / self.rows


def _order_of(tree: tuple[Any, ...]) -> Tree | None:
    """The argument whose order the root merely keeps or reverses, if there is one."""
    name, *arguments = tree
    varying = [each for each in arguments if not isinstance(each, float)]
    shifted = name in ("add", "sub", "mul") or (name == "div" and isinstance(arguments[1], float))
    return varying[0] if len(varying) == 1 and (shifted or OPERATORS[name].monotone) else None


class ScoreTest(Gradients):
    """For the other classifiers: a score test of one more weight for each tag.

    Only the part of a candidate that the classifier cannot already express counts: what is left after
    projecting out the table's main directions and, for one that is `curved`, a kernel's basis too.
    """

    def __init__(
        self,
        table: ln.Table,
        proba: ln.Array,
        added: Sequence[Tree],
        curved: bool,
        random: np.random.Generator,
    ) -> None:
        super().__init__(table, proba, added)
        x = table.x - table.x.mean(axis=0)
        base, room = x[:, : len(self.columns)], max(1, min(DIRECTIONS, self.rows // 5))
        if base.shape[1] > room:
            sketch = base @ random.standard_normal((base.shape[1], room), np.float32)
            base = base @ np.linalg.qr(base.T @ sketch)[0]
        parts = [np.ones((self.rows, 1)), base, x[:, len(self.columns) :]]
        if curved:
            marks = x[random.permutation(self.rows)[: min(LANDMARKS, room)]]
            distances = np.square(x).sum(axis=1)[:, None] + np.square(marks).sum(axis=1) - 2 * x @ marks.T
            parts.append(10 * np.exp(-distances / max(float(x.var(axis=0).sum()), 1e-6)))
        basis = np.hstack(parts, dtype=np.float64)
        # Classes each weigh their own rows. Where that would cost too much, the tags share one weighting.
        self.each = table.task.exclusive and len(table.tags) * basis.shape[1] < WEIGHTED_AXES
        weights = self.weight.T if self.each else self.weight.mean(axis=1)[None]
        weighted = weights[:, :, None] * basis
        root = np.linalg.inv(np.linalg.cholesky(basis.T @ weighted + PENALTY * np.eye(basis.shape[1]))).mT
        # For each weighting, `duals` gives a column's coordinates along the orthonormal `axes`.
        axes, duals = basis @ root, weighted @ root
        if self.each:
            known = np.einsum("knb,kb->nk", duals, np.einsum("knb,nk->kb", axes, self.residual))
            self.residual -= known
        self.axes, self.duals = (np.hstack(list(each), dtype=np.float32) for each in (axes, duals))

    def shaped(self, values: ln.Array) -> ln.Array:
        return np.clip(values, *bounds(values))

    def scores(self, trees: Sequence[Tree], values: ln.Array) -> ln.Array:
        if self.each:
            known = np.square(values @ self.duals).reshape(len(values), self.weight.shape[1], -1).sum(axis=2)
        else:
            values, known = values - (values @ self.duals) @ self.axes.T, 0
        curvature = np.maximum(np.square(values) @ self.weight - known, 0)
        return (np.square(values @ self.residual) / (curvature + PENALTY)).sum(axis=1) / (2 * self.rows)
