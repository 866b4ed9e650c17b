"""Decision trees as plain arrays, whichever library grew them."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.kernels import blocks
from linernotes_plugins.classifiers.margins import Scalable, require
from linernotes_plugins.classifiers.tree_shap import Paths, leaf_paths

# Deeper than any useful tree. It bounds the work that a model file can ask for.
MAX_DEPTH = 64


class RawTree(NamedTuple):
    """One tree in a library's own numbering, with its root at 0 and a `left` of -1 at a leaf.

    A row goes left if its value is at most the threshold. `value` is nodes by one tag or by all tags, from
    the tag `output` on. `cover` is the training weight that reached a node.
    """

    left: ln.Array
    right: ln.Array
    column: ln.Array
    threshold: ln.Array
    cover: ln.Array
    value: ln.Array
    output: int = 0


@attrs.frozen(eq=False)
class Trees(Scalable):
    """Boosted trees. The roots come first, and then each split's two children, in the order of the splits.

    That order is the whole structure, so no file can describe a cycle. `column` is -1 at a leaf.
    `threshold` has an entry for each split, `value` for each leaf and `output` for each tree.
    """

    stored: ClassVar[tuple[str, ...]] = ("columns", "column", "threshold", "cover", "value", "output", "bias")

    task: ln.Task
    columns: int
    column: ln.Array
    threshold: ln.Array
    cover: ln.Array
    value: ln.Array
    output: ln.Array
    bias: ln.Array

    def __attrs_post_init__(self) -> None:
        flat = (self.column, self.threshold, self.cover, self.output, self.bias)
        require(all(array.ndim == 1 for array in flat) and self.value.ndim == 2, "shapes")
        require(self.column.dtype.kind == self.output.dtype.kind == "i", "indices")
        splits, nodes = np.flatnonzero(self.column >= 0), len(self.column)
        require(nodes == len(self.output) + 2 * len(splits) == len(self.cover) > 0, "trees")
        require(len(self.threshold) == len(splits) == nodes - len(self.value), "trees")
        require(self.column.max() < self.columns and (self.cover > 0).all(), "trees")
        require(self.output.min() >= 0 and self.output.max() <= len(self.bias) - self.value.shape[1], "tags")
        reached = len(self.output)
        for _ in range(MAX_DEPTH):
            reached = len(self.output) + 2 * int(np.searchsorted(splits, reached))
        require(reached == nodes, "depth")

    @classmethod
    def of(cls, grown: Sequence[RawTree], train: ln.Table) -> Trees:
        sizes = [len(tree.left) for tree in grown]
        level = np.cumsum([0, *sizes[:-1]])
        shift = np.repeat(level, sizes)
        left, right, column, threshold, cover, value = map(np.concatenate, list(zip(*grown))[:6])
        levels = []
        while len(level):
            levels.append(level)
            level = level[left[level] >= 0]
            level = (np.column_stack([left[level], right[level]]) + shift[level, None]).ravel()
        order = np.concatenate(levels)
        split = left[order] >= 0
        return cls(
            task=train.task,
            columns=train.x.shape[1],
            column=np.where(split, column[order], -1).astype(np.int32),
            threshold=threshold[order[split]].astype(np.float64),
            cover=np.maximum(cover[order], 1e-12).astype(np.float32),
            value=value[order[~split]].astype(np.float32),
            output=np.array([tree.output for tree in grown], np.int32),
            bias=np.zeros(len(train.tags)),
        )

    @property
    def method(self) -> str:
        return "TreeSHAP"

    @cached_property
    def _splits_before(self) -> ln.Array:
        return np.cumsum(self.column >= 0) - (self.column >= 0)

    @cached_property
    def _paths(self) -> list[Paths]:
        return leaf_paths(self.column, self.threshold, self.cover, self.value, self.output)

    def scaled(self, slope: ln.Array) -> Self:
        output = np.empty(len(self.column), np.intp)
        output[: len(self.output)], splits = self.output, np.flatnonzero(self.column >= 0)
        for _ in range(MAX_DEPTH):
            output[len(self.output) :] = np.repeat(output[splits], 2)
        factors = slope[output[self.column < 0, None] + np.arange(self.value.shape[1])]
        return attrs.evolve(self, value=(self.value * factors).astype(np.float32), bias=self.bias * slope)

    def margins(self, x: ln.Array) -> ln.Array:
        require(x.shape[1] == self.columns, "columns")
        trees, width, before = len(self.output), self.value.shape[1], self._splits_before
        result = np.tile(self.bias, (len(x), 1))
        for part in blocks(len(x), 8 * trees * width):
            rows = x[part].astype(np.float32)
            node = np.tile(np.arange(trees), len(rows))
            moving = np.flatnonzero(self.column[node] >= 0)
            while len(moving):
                at = node[moving]
                right = rows[moving // trees, self.column[at]] > self.threshold[before[at]]
                node[moving] = at = trees + 2 * before[at] + right
                moving = moving[self.column[at] >= 0]
            values = self.value[node - before[node]].reshape(len(rows), trees, width)
            for tag in np.unique(self.output):
                result[part, tag : tag + width] += values[:, self.output == tag].sum(axis=1, dtype=np.float64)
        return result

    def parts(self, x: ln.Array) -> tuple[ln.Array, ln.Array]:
        values, base = np.zeros((len(x), len(self.bias), self.columns)), self.bias.copy()
        for paths in self._paths:
            paths.add(x.astype(np.float32), values, base)
        return values, base


def xgboost_trees(booster: Any, first: int = 0) -> list[RawTree]:
    """The trees of a booster whose outputs are the tags from `first` on."""
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    return [_xgboost_tree(tree, first + tag) for tree, tag in zip(model["trees"], model["tree_info"])]


def _xgboost_tree(tree: Mapping[str, Any], output: int) -> RawTree:
    # One list holds both thresholds and leaf values. XGBoost sends a row left when it is strictly below.
    numbers = np.array(tree["split_conditions"], np.float32)
    return RawTree(
        left=np.array(tree["left_children"]),
        right=np.array(tree["right_children"]),
        column=np.array(tree["split_indices"]),
        threshold=np.nextafter(numbers, np.float32(-np.inf)),
        cover=np.array(tree["sum_hessian"]),
        value=numbers[:, None],
        output=output,
    )
