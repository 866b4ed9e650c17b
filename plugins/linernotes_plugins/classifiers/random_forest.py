"""Random forests, grown by scikit-learn."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

import attrs
from attrs.validators import ge, gt, le, optional

import linernotes as ln
from linernotes_plugins.classifiers.forests import Forest, forest_trees, grow_forest
from linernotes_plugins.classifiers.trees import MAX_DEPTH, Trees


@attrs.frozen(kw_only=True)
class RandomForest(ln.Classifier):
    """Random forest whose trees serve all tags at once, with exact TreeSHAP reasons.

    `min_leaf` is the least number of rows in a leaf: by default 1, or 3 unless the task is single-label, and
    more for a long table. `colsample` is the share of columns that a split tries: by default their square
    root, or a third for numbers. `extra_trees` draws each threshold at random.
    """

    name: ClassVar[str] = "random-forest"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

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
        """Fit scikit-learn's own model."""
        return grow_forest(train, context, **self.settings())

    def fit(self, train: ln.Table, context: ln.Context) -> Trees:
        return Forest.of(forest_trees(self.forest(train, context)), train)

    def load(self, folder: Path) -> Trees:
        return Forest.load(folder)


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(RandomForest)
