"""Logarithms of skewed columns, for a classifier other than trees.

Each helps too little to be told from the best of thousands of useless formulas. But they are chosen without
the labels, so every fold can confirm them, and they can be tested together.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import linernotes as ln

from ..expressions.trees import Tree
from .outcome import Added, extended
from .trials import Trial, Validator, evidence, with_formula

# A logarithm hardly changes a column with less skew, or with fewer distinct values.
MIN_SKEW, MIN_LEVELS = 0.3, 10
# Where a column's shorter tail is put, in standard deviations above 0.
MARGIN = 0.02


def made_positive(name: str, values: ln.Array, mirrored: bool = False) -> Tree:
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
            trees.append(("log", ("relu", made_positive(names[j], x[:, j], skews[j] < 0))))
    return trees


def confirm(
    trees: Sequence[Tree], start: Trial, validator: Validator, needed: float
) -> tuple[list[Added], Trial]:
    """All of the trees if they help together, or else none; and the trial with them."""
    steps, table = [], start.table
    for tree in trees:
        composite, table = with_formula(table, tree)
        steps.append(composite)
    if not trees or evidence(validator.savings(start, whole := validator.fit(table))) < needed:
        return [], start
    # One fold is enough to tell each one's share, which decides nothing.
    added, before = [], start
    for composite in steps:
        after = validator.fit(extended(composite, before.table)[0], validator.folds[0])
        without, with_it = validator.scores(before, after)
        added.append(Added(composite, None, without, with_it, confirmed=True))
        before = after
    return added, whole
