"""Growing a forest with scikit-learn, and keeping it as plain arrays."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.trees import MAX_DEPTH, RawTree, Trees

# These bound a long table's training time and the size of its model.
ROWS_PER_TREE, LEAVES_PER_TREE = 20_000, 1_000
# Leaves of single rows make scores noisy, except under a vote among exclusive tags or on a tiny table.
STEADY_LEAF, TINY_TABLE = 3, 60
# The share of columns that a split tries for numbers, as Breiman's program has it.
NUMERIC_COLUMNS = 1 / 3


@attrs.frozen(eq=False)
class Forest(Trees):
    """Trees whose leaves add up to predictions, with no link."""

    def predict_proba(self, x: ln.Array) -> ln.Array:
        return self.margins(x) if self.task.numeric else np.clip(self.margins(x), 0, 1)

    def attribute(self, x: ln.Array) -> ln.Attribution:
        values, base = self.parts(x)
        scale = self.task.scale if self.task.numeric else "probability"
        return ln.Attribution(values, np.tile(base, (len(x), 1)), scale, self.method)


def grow_forest(
    train: ln.Table,
    context: ln.Context,
    *,
    trees: int,
    extra_trees: bool,
    min_leaf: int | None,
    depth: int = MAX_DEPTH,
    colsample: float | None = None,
) -> Any:
    """Fit scikit-learn's own model. Squared error on 0/1 columns is the Gini impurity, so it serves tags."""
    from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

    rows = min(len(train), ROWS_PER_TREE)
    usual = 1 if train.task.exclusive or rows < TINY_TABLE else STEADY_LEAF
    sampled = not extra_trees or rows < len(train)
    return (ExtraTreesRegressor if extra_trees else RandomForestRegressor)(
        trees,
        max_depth=depth,
        min_samples_leaf=min_leaf or max(usual, rows // (2 * LEAVES_PER_TREE)),
        max_features=colsample or (NUMERIC_COLUMNS if train.task.numeric else "sqrt"),
        bootstrap=sampled,
        max_samples=rows if sampled else None,
        random_state=context.seed,
        n_jobs=context.threads,
    ).fit(train.x, train.y if len(train.tags) > 1 else train.y[:, 0])


def forest_trees(forest: Any) -> list[RawTree]:
    """Return its trees, with leaves that add up to its prediction."""
    return [
        RawTree(
            left=tree.children_left,
            right=tree.children_right,
            column=tree.feature,
            threshold=tree.threshold,
            cover=tree.weighted_n_node_samples,
            value=(tree.value[:, :, 0] / forest.n_estimators).astype(np.float32),
        )
        for tree in (each.tree_ for each in forest.estimators_)
    ]
