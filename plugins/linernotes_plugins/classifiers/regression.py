"""Classification via regression (Frank et al., 1998), with M5 model trees (Wang and Witten, 1997)."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

import attrs
import numpy as np
from attrs.validators import ge, le

import linernotes as ln
from linernotes_plugins.classifiers.margins import require
from linernotes_plugins.classifiers.trees import MAX_DEPTH, RawTree, Trees

# Just enough to invert a leaf's equations when its columns repeat one another.
RIDGE = 1e-4
# A regression can fall below 0, but no tag is impossible.
FLOOR = 1e-6


@attrs.frozen(eq=False)
class ModelTrees(ln.Predictor):
    """A tree for each tag, whose leaves name rows of `lines`: a weight for each column, then a constant."""

    routes: Trees
    lines: ln.Array

    def __attrs_post_init__(self) -> None:
        routes = self.routes
        require(self.lines.shape[1:] == (routes.columns + 1,) and np.isfinite(self.lines).all(), "lines")
        require(np.array_equal(routes.output, np.arange(len(routes.bias))) and not routes.bias.any(), "tags")
        require(routes.value.min() >= 0 and routes.value.max() < len(self.lines), "leaves")

    def predict_proba(self, x: ln.Array) -> ln.Array:
        leaves = self.routes.margins(x).astype(np.intp).T
        scores = [np.einsum("ij,ij->i", x, self.lines[own, :-1]) + self.lines[own, -1] for own in leaves]
        if self.routes.task.numeric:
            return np.column_stack(scores)
        proba = np.clip(np.column_stack(scores), FLOOR, 1 - FLOOR)
        return proba / proba.sum(axis=1, keepdims=True) if self.routes.task.exclusive else proba

    def save(self, folder: Path) -> None:
        self.routes.save(folder)
        ln.save_arrays(folder, "lines", lines=self.lines)


@attrs.frozen(kw_only=True)
class Regression(ln.Classifier):
    """Model trees: for each tag, a tree with linear models in its leaves predicts 0 or 1, or a number.

    `min_leaf` is the least number of rows in a leaf, and `leaves` the most that a tree has before it is
    pruned. `smoothing` is the weight, in rows, of a node's own model against that of the branch below it.
    """

    name: ClassVar[str] = "regression"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    min_leaf: int = attrs.field(default=4, validator=ge(1))
    leaves: int = attrs.field(default=256, validator=[ge(2), le(4096)])
    smoothing: float = attrs.field(default=15.0, validator=[ge(0), le(1e6)])

    @property
    def kind(self) -> Literal["trees"]:
        return "trees"

    def search_space(self) -> Mapping[str, ln.Range | ln.Choice]:
        return {"min_leaf": ln.Range(2, 50, log=True, integer=True), "smoothing": ln.Range(1, 300, log=True)}

    def fit(self, train: ln.Table, context: ln.Context) -> ModelTrees:
        from sklearn.tree import DecisionTreeRegressor

        grower = DecisionTreeRegressor(
            max_depth=MAX_DEPTH,
            min_samples_leaf=self.min_leaf,
            max_leaf_nodes=self.leaves,
            random_state=context.seed,
        )
        grown: list[RawTree] = []
        lines: list[ln.Array] = []
        for tag, y in enumerate(train.y.T.astype(np.float64)):
            tree = grower.fit(train.x, y).tree_
            pruned = self._prune(tree, 0, train.x, y, np.arange(len(y)))
            nodes = list(pruned.lines)
            left, value = tree.children_left.copy(), np.zeros((tree.node_count, 1))
            left[nodes], value[nodes, 0] = -1, len(lines) + np.arange(len(nodes))
            lines += pruned.lines.values()
            grown.append(
                RawTree(
                    left, tree.children_right, tree.feature, tree.threshold, tree.n_node_samples, value, tag
                )
            )
        return ModelTrees(Trees.of(grown, train), np.array(lines))

    def _prune(self, tree: Any, node: int, x: ln.Array, y: ln.Array, rows: ln.Array) -> _Branch:
        """The branch from a node down: its own linear model if that should err no more, else its children."""
        sides: list[tuple[_Branch, int]] = []
        tested: set[int] = set()
        if tree.children_left[node] >= 0:
            right = x[rows, tree.feature[node]] > tree.threshold[node]
            parts = ((tree.children_left[node], rows[~right]), (tree.children_right[node], rows[right]))
            sides = [(self._prune(tree, child, x, y, part), len(part)) for child, part in parts]
            tested = {int(tree.feature[node])}.union(*(side.tested for side, _ in sides))
        columns = np.array(sorted(tested), np.intp)
        line = np.zeros(x.shape[1] + 1)
        line[columns], line[-1], error = sparse_line(x[np.ix_(rows, columns)].astype(np.float64), y[rows])
        own = _Branch({node: line}, error, int(np.count_nonzero(line[:-1])) + 1, tested)
        if not sides:
            return own
        smoothed = {
            leaf: (size * below + self.smoothing * line) / (size + self.smoothing)
            for side, size in sides
            for leaf, below in side.lines.items()
        }
        (first, _), (second, _) = sides
        split = _Branch(
            smoothed, first.error + second.error, first.parameters + second.parameters + 1, tested
        )
        return min(own, split, key=lambda branch: branch.expected_error(len(rows)))

    def load(self, folder: Path) -> ModelTrees:
        return ModelTrees(Trees.load(folder), ln.load_arrays(folder, "lines")["lines"])


@attrs.frozen
class _Branch:
    """Its leaves' lines by node, its squared error, and the columns that it tested before it was pruned."""

    lines: dict[int, ln.Array]
    error: float
    parameters: int
    tested: set[int]

    def expected_error(self, rows: int) -> float:
        """The training error, raised for the parameters that were fitted to it."""
        spare = rows - self.parameters
        return (self.error / rows) ** 0.5 * (rows + 2 * self.parameters) / spare if spare > 0 else np.inf


def sparse_line(x: ln.Array, y: ln.Array) -> tuple[ln.Array, float, float]:
    """Least-squares weights, constant and squared error, less the weakest columns while Mallows' Cp falls."""
    centre, spread, target = x.mean(axis=0), x.std(axis=0) + 1e-12, y - y.mean()
    z = (x - centre) / spread
    inverse = np.linalg.inv(z.T @ z + RIDGE * np.eye(x.shape[1]))
    weights, kept = inverse @ (z.T @ target), np.ones(x.shape[1], bool)
    noise = np.square(target - z @ weights).sum() / max(len(y) - x.shape[1] - 1, 1)
    while kept.any():
        weakest = np.where(kept, np.abs(weights), np.inf).argmin()
        pivot = inverse[weakest] / inverse[weakest, weakest]
        if weights[weakest] ** 2 / inverse[weakest, weakest] > 2 * noise:
            break
        # Dropping a column needs no new solution.
        weights, inverse = weights - weights[weakest] * pivot, inverse - np.outer(pivot, inverse[weakest])
        kept[weakest] = False
    weights = weights * kept / spread
    constant = float(y.mean() - centre @ weights)
    return weights, constant, float(np.square(y - x @ weights - constant).sum())


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Regression)
