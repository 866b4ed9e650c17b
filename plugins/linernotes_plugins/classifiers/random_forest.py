"""Random forests, grown by scikit-learn."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

import attrs
import numpy as np
from attrs.validators import ge, gt, le, optional

import linernotes as ln
from linernotes_plugins.classifiers.trees import MAX_DEPTH, Grown, Trees, Votes

# These bound a long table's training time and the size of its model.
ROWS_PER_TREE = 20_000
LEAVES_PER_TREE = 1_000


@attrs.frozen(kw_only=True)
class RandomForest(ln.Classifier):
    """Random forest whose trees serve all tags at once, with exact TreeSHAP reasons.

    `min_leaf` is the least number of rows in a leaf: by default 1, or 3 for a multi-label task, and more
    for a long table. `colsample` is the share of columns that a split tries, by default their square root.
    `extra_trees` draws each threshold at random.
    """

    name: ClassVar[str] = "random-forest"

    trees: int = attrs.field(default=200, validator=ge(1))
    depth: int = attrs.field(default=MAX_DEPTH, validator=[ge(1), le(MAX_DEPTH)])
    min_leaf: int | None = attrs.field(default=None, validator=optional(ge(1)))
    colsample: float | None = attrs.field(default=None, validator=optional([gt(0), le(1)]))
    extra_trees: bool = False

    @property
    def kind(self) -> Literal["trees"]:
        return "trees"

    def search_space(self) -> Mapping[str, ln.Range | ln.Choice]:
        return {
            "min_leaf": ln.Range(1, 20, log=True, integer=True),
            "colsample": ln.Range(0.03, 0.6, log=True),
            "extra_trees": ln.Choice((False, True)),
        }

    def forest(self, train: ln.Table, context: ln.Context) -> Any:
        """scikit-learn's own model. Squared error on 0/1 columns is the Gini impurity, for either task."""
        from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

        rows = min(len(train), ROWS_PER_TREE)
        usual = max(3 if train.task == "multilabel" and rows >= 60 else 1, rows // (2 * LEAVES_PER_TREE))
        sampled = not self.extra_trees or rows < len(train)
        return (ExtraTreesRegressor if self.extra_trees else RandomForestRegressor)(
            self.trees,
            max_depth=self.depth,
            min_samples_leaf=self.min_leaf or usual,
            max_features=self.colsample or "sqrt",
            bootstrap=sampled,
            max_samples=rows if sampled else None,
            random_state=context.seed,
            n_jobs=context.threads,
        ).fit(train.x, train.y if len(train.tags) > 1 else train.y[:, 0])

    def fit(self, train: ln.Table, context: ln.Context) -> Trees:
        grown = [
            Grown(
                left=tree.children_left,
                right=tree.children_right,
                column=tree.feature,
                threshold=tree.threshold,
                cover=tree.weighted_n_node_samples,
                value=(tree.value[:, :, 0] / self.trees).astype(np.float32),
            )
            for tree in (each.tree_ for each in self.forest(train, context).estimators_)
        ]
        return Votes.of(grown, train)

    def load(self, folder: Path) -> Trees:
        return Votes.load(folder)


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(RandomForest)
