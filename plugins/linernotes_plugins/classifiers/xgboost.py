"""Gradient-boosted trees, grown by XGBoost."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

import attrs
import numpy as np
from attrs.validators import ge, gt, le, optional

import linernotes as ln
from linernotes_plugins.boosters import library, xgboost_objective
from linernotes_plugins.classifiers.trees import MAX_DEPTH, Trees, xgboost_trees

# Trees, depth and rate, as the composite-features paper sets them. It has no numeric task.
DEFAULTS = {ln.SINGLE_LABEL: (100, 2, 0.3), ln.MULTI_LABEL: (70, 3, 0.1), ln.NUMERIC: (70, 3, 0.1)}


@attrs.frozen(kw_only=True)
class XGBoost(ln.Classifier):
    """Gradient-boosted trees (XGBoost), with exact TreeSHAP reasons.

    `trees`, `depth` and `rate` default to 100, 2 and 0.3 for a single-label task, and to 70, 3 and 0.1 for
    the others. `subsample` and `colsample` are the shares of rows and columns that a tree sees,
    `gamma` the least gain of a split, `min_child_weight` the least Hessian of a leaf, `l2` its penalty.
    """

    name: ClassVar[str] = "xgboost"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS
    requires: ClassVar[tuple[str, ...]] = ("xgboost",)

    trees: int | None = attrs.field(default=None, validator=optional(ge(1)))
    depth: int | None = attrs.field(default=None, validator=optional([ge(1), le(MAX_DEPTH)]))
    rate: float | None = attrs.field(default=None, validator=optional([gt(0), le(1)]))
    subsample: float = attrs.field(default=1.0, validator=[gt(0), le(1)])
    colsample: float = attrs.field(default=1.0, validator=[gt(0), le(1)])
    gamma: float = attrs.field(default=0.0, validator=ge(0))
    min_child_weight: float = attrs.field(default=1.0, validator=ge(0))
    l2: float = attrs.field(default=1.0, validator=ge(0))

    @property
    def kind(self) -> Literal["trees"]:
        return "trees"

    def search_space(self) -> Mapping[str, ln.Range | ln.Choice]:
        return {
            "trees": ln.Range(50, 400, log=True, integer=True),
            "depth": ln.Range(2, 6, integer=True),
            "rate": ln.Range(0.02, 0.3, log=True),
            "subsample": ln.Range(0.5, 1),
            "colsample": ln.Range(0.1, 1, log=True),
            "min_child_weight": ln.Range(0.5, 8, log=True),
        }

    def booster(self, train: ln.Table, context: ln.Context) -> Any:
        """XGBoost's own model. For a single-label task with two tags, it scores the second alone."""
        xgboost = library("xgboost")
        trees, depth, rate = DEFAULTS[train.task]
        options, labels = xgboost_objective(train)
        if options.get("num_class") == 2:
            options = {"objective": "binary:logistic"}
        options |= {
            "max_depth": self.depth or depth,
            "eta": self.rate or rate,
            "subsample": self.subsample,
            "colsample_bytree": self.colsample,
            "gamma": self.gamma,
            "min_child_weight": self.min_child_weight,
            "lambda": self.l2,
            "seed": context.seed,
            "nthread": context.threads,
        }
        rows = xgboost.QuantileDMatrix(train.x, labels, nthread=context.threads)
        return xgboost.train(options, rows, self.trees or trees)

    def fit(self, train: ln.Table, context: ln.Context) -> Trees:
        booster = self.booster(train, context)
        margins = np.ravel(booster.inplace_predict(train.x[:1], predict_type="margin"))
        first = len(train.tags) - len(margins)
        trees = Trees.of(xgboost_trees(booster, first), train)
        # Releases store the intercept in different ways; what the trees leave unexplained is the same in all.
        return attrs.evolve(trees, bias=np.append(np.zeros(first), margins) - trees.margins(train.x[:1])[0])

    def load(self, folder: Path) -> Trees:
        return Trees.load(folder)


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(XGBoost)
