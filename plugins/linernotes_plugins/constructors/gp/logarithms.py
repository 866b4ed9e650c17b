"""Logarithms of skewed columns, for a classifier other than trees.

Each helps too little to be told from the best of thousands of useless formulas. But they are chosen without
the labels, so every fold can confirm them, and they can be judged together.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import linernotes as ln

from ..expressions.trees import Tree
from .outcome import Added, extended
from .trials import Judge, Trial, evidence, with_formula

MIN_SKEW = 0.3
# Where a column's shorter tail is put, in standard deviations above 0.
MARGIN = 0.02
MIN_LEVELS = 10


def lifted(name: str, values: ln.Array, mirrored: bool = False) -> Tree:
    """The column moved to just above 0, where a logarithm or a ratio behaves."""
    edge = values.max() if mirrored else -values.min()
    shift = round(float(edge + MARGIN * values.std()), 3)
    return ("sub", shift, name) if mirrored else ("add", name, shift)


def logarithms(table: ln.Table, names: Sequence[str], limit: int) -> list[Tree]:
    """For the most skewed of the table's first columns, which have these names."""
    x = table.x[:, : len(names)]
    centred = x - x.mean(axis=0)
    skews = (centred * centred * centred).mean(axis=0) / np.maximum(x.std(axis=0) ** 3, 1e-12)
    # A small sample of a symmetric column has some skew by chance.
    least = max(MIN_SKEW, 3 * np.sqrt(6 / len(x)))
    trees: list[Tree] = []
    for j in np.argsort(-np.abs(skews), kind="stable"):
        if len(trees) == limit or abs(skews[j]) < least:
            break
        if len(np.unique(x[:, j])) >= MIN_LEVELS:
            # With relu, a new track beyond the edge is clipped like the others there.
            trees.append(("log", ("relu", lifted(names[j], x[:, j], skews[j] < 0))))
    return trees


def confirm(trees: Sequence[Tree], start: Trial, judge: Judge, needed: float) -> tuple[list[Added], Trial]:
    """All of the trees if they help together, or else none; and the trial with them."""
    steps, table = [], start.table
    for tree in trees:
        composite, table = with_formula(table, tree)
        steps.append(composite)
    if not trees or evidence(judge.savings(start, whole := judge.tried(table))) < needed:
        return [], start
    # One fold is enough to tell each one's share, which decides nothing.
    added, before = [], start
    for composite in steps:
        after = judge.tried(extended(composite, before.table)[0], judge.folds[0])
        added.append(Added(composite, None, *judge.scores(before, after)))
        before = after
    return added, whole
