"""Gradient-boosted trees, grown by LightGBM."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

import attrs
import numpy as np
from attrs.validators import ge, gt, le, optional

import linernotes as ln
from linernotes_plugins.boosters import library
from linernotes_plugins.classifiers.trees import MAX_DEPTH, RawTree, Trees

# LightGBM's own least leaf, and a quarter of its bins, which is quicker.
USUAL_LEAF, BINS = 20, 63


@attrs.frozen(kw_only=True)
class LightGBM(ln.Classifier):
    """Gradient-boosted trees (LightGBM), with exact TreeSHAP reasons.

    `extra_trees` draws each threshold at random, which helps on small tables. `min_leaf` is the least
    number of rows in a leaf: by default 20, or fewer for a short table. `subsample` and `colsample` are the
    shares of rows and columns that a tree sees, and `l2` is the penalty on its leaves.
    """

    name: ClassVar[str] = "lightgbm"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS
    requires: ClassVar[tuple[str, ...]] = ("lightgbm",)

    trees: int = attrs.field(default=200, validator=ge(1))
    leaves: int = attrs.field(default=15, validator=[ge(2), le(4096)])
    rate: float = attrs.field(default=0.05, validator=[gt(0), le(1)])
    min_leaf: int | None = attrs.field(default=None, validator=optional(ge(1)))
    subsample: float = attrs.field(default=1.0, validator=[gt(0), le(1)])
    colsample: float = attrs.field(default=0.5, validator=[gt(0), le(1)])
    l2: float = attrs.field(default=1.0, validator=ge(0))
    extra_trees: bool = True

    @property
    def kind(self) -> Literal["trees"]:
        return "trees"

    def search_space(self) -> Mapping[str, ln.Range | ln.Choice]:
        return {
            "trees": ln.Range(50, 500, log=True, integer=True),
            "leaves": ln.Range(4, 48, log=True, integer=True),
            "rate": ln.Range(0.02, 0.2, log=True),
            "min_leaf": ln.Range(3, 40, log=True, integer=True),
            "colsample": ln.Range(0.1, 1, log=True),
            "extra_trees": ln.Choice((True, False)),
        }

    def boosters(self, train: ln.Table, context: ln.Context) -> list[Any]:
        """LightGBM's own models: one for a single-label task, and otherwise one for each tag."""
        lightgbm = library("lightgbm")
        options: dict[str, Any] = {
            "objective": "regression" if train.task.numeric else "binary",
            "num_leaves": self.leaves,
            "max_depth": MAX_DEPTH,
            "learning_rate": self.rate,
            "min_data_in_leaf": self.min_leaf or min(USUAL_LEAF, max(1, len(train) // USUAL_LEAF)),
            "min_data_in_bin": 1,
            "max_bin": BINS,
            "bagging_fraction": max(self.subsample, min(1, 2 / len(train))),
            "bagging_freq": 1,
            "feature_fraction": self.colsample,
            "lambda_l2": self.l2,
            "extra_trees": self.extra_trees,
            "use_missing": False,
            "feature_pre_filter": False,
            "deterministic": True,
            "force_col_wise": True,
            "seed": context.seed,
            "num_threads": context.threads,
            "verbosity": -1,
        }
        if train.task.exclusive:
            options |= {"objective": "multiclass", "num_class": len(train.tags)}
        rows = lightgbm.Dataset(train.x, params=options).construct()
        return [
            lightgbm.train(options, rows.set_label(labels), self.trees)
            for labels in ([train.classes] if train.task.exclusive else train.y.T.copy())
        ]

    def fit(self, train: ln.Table, context: ln.Context) -> Trees:
        grown = [
            _raw_tree(text, tag + index % booster.num_model_per_iteration())
            for tag, booster in enumerate(self.boosters(train, context))
            for index, text in enumerate(booster.model_to_string().split("\nTree=")[1:])
        ]
        return Trees.of(grown, train)

    def load(self, folder: Path) -> Trees:
        return Trees.load(folder)


def _raw_tree(text: str, output: int) -> RawTree:
    """One tree of LightGBM's text format, in which splits are numbered from 0 and leaf k is -k - 1."""
    lines = dict(line.split("=") for line in text.partition("\n\n")[0].splitlines()[1:])

    def numbers(key: str, kind: type = float) -> ln.Array:
        return np.array(lines[key].split(), kind)

    value = numbers("leaf_value")
    splits, blank = len(value) - 1, np.full(len(value), -1)
    left, right = (
        np.append(np.where(child < 0, splits + ~child, child), blank)
        for child in (numbers("left_child", int), numbers("right_child", int))
    )
    return RawTree(
        left=left,
        right=right,
        column=np.append(numbers("split_feature", int), blank),
        threshold=np.append(numbers("threshold"), blank),
        cover=np.append(numbers("internal_count"), numbers("leaf_count")) if splits else np.ones(1),
        value=np.append(np.zeros(splits), value)[:, None],
        output=output,
    )


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(LightGBM)
