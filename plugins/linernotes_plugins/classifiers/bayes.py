"""A Bayes classifier on discretised columns: what Weka's BayesNet is under its default settings."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, Literal

import attrs
import numpy as np
from attrs.validators import gt, le

import linernotes as ln
from linernotes_plugins.classifiers.trees import RawTree, Trees


@attrs.frozen(kw_only=True)
class Bayes(ln.Classifier):
    """Naive Bayes on features cut into intervals where the tags change, with exact reasons.

    `alpha` is the count that every interval of every tag starts from.
    """

    name: ClassVar[str] = "bayes"

    alpha: float = attrs.field(default=0.5, validator=[gt(0), le(1e6)])

    @property
    def kind(self) -> Literal["trees"]:
        return "trees"

    def search_space(self) -> Mapping[str, ln.Range | ln.Choice]:
        return {"alpha": ln.Range(0.05, 50, log=True)}

    def fit(self, train: ln.Table, context: ln.Context) -> Trees:
        """The log-likelihood of a column is a staircase, stored as a one-split tree for each step."""
        single = train.task.exclusive
        y = train.y.astype(np.int64)
        problems = [y] if single else [np.column_stack([1 - own, own]) for own in y.T]

        def margins(logs: ln.Array) -> ln.Array:
            return logs if single else np.diff(logs, axis=-1)

        base = margins(np.log(np.array([classes.sum(axis=0) for classes in problems]) + self.alpha))
        grown = []
        for column, values in enumerate(train.x.T):
            order = np.argsort(values, kind="stable")
            ordered = values[order].astype(np.float64)
            edges = np.flatnonzero(np.diff(ordered, prepend=-np.inf, append=np.inf))
            for output, classes in enumerate(problems):
                below = np.insert(classes[order].cumsum(axis=0), 0, 0, axis=0)[edges]
                cuts = mdl_cuts(below)
                counts = np.diff(below[[0, *cuts, -1]], axis=0) + self.alpha
                levels = margins(np.log(counts / counts.sum(axis=0)))
                base[output] += levels[0]
                for rows, rise in zip(edges[cuts], np.diff(levels, axis=0)):
                    threshold = ordered[rows - 1 : rows + 1].mean()
                    grown.append(_step(column, threshold, rows / len(train), rise, output))
        leaf, one = np.array([-1]), np.ones(1)
        grown += [
            RawTree(leaf, leaf, leaf, one, one, value[None], output) for output, value in enumerate(base)
        ]
        return Trees.of(grown, train)

    def load(self, folder: Path) -> Trees:
        return Trees.load(folder)


def _step(column: int, threshold: float, share_below: float, rise: ln.Array, output: int) -> RawTree:
    return RawTree(
        left=np.array([1, -1, -1]),
        right=np.array([2, -1, -1]),
        column=np.full(3, column),
        threshold=np.full(3, threshold),
        cover=np.array([1, share_below, 1 - share_below]),
        value=np.outer([0, 0, 1], rise),
        output=output,
    )


def mdl_cuts(below: ln.Array) -> list[int]:
    """Fayyad and Irani's (1993) cuts, each of which saves more bits than it takes to state.

    `below` counts each class (columns) under each possible cut (rows), from none of the rows to all.
    """
    cuts, spans = [], [(0, len(below) - 1)]
    while spans:
        low, high = spans.pop()
        if high - low < 2:
            continue
        whole, left = below[high] - below[low], below[low + 1 : high] - below[low]
        costs = _bits(left) + _bits(whole - left)
        best = int(costs.argmin())
        parts = np.array([whole, left[best], whole - left[best]])
        classes, entropies = np.count_nonzero(parts, axis=1), _bits(parts) / parts.sum(axis=1)
        price = math.log2(int(whole.sum() - 1) * (3 ** int(classes[0]) - 2)) - classes * entropies @ [
            1,
            -1,
            -1,
        ]
        if _bits(whole) - costs[best] > price:
            cuts.append(low + 1 + best)
            spans += [(low, cuts[-1]), (cuts[-1], high)]
    return sorted(cuts)


def _bits(counts: ln.Array) -> ln.Array:
    """The entropy of the classes along the last axis, times the number of rows."""
    total = counts.sum(axis=-1)
    return total * np.log2(total) - (counts * np.log2(np.maximum(counts, 1))).sum(axis=-1)


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Bayes)
