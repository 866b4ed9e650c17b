"""Promising small trees for a run to start from.

A pure interaction gives evolution no slope to climb: neither column is of any use alone. Matrix products
try every pair of columns at once, against the errors and against the labels. The labels still show an
interaction that the classifier has half learned.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain, combinations, permutations

import numpy as np

import linernotes as ln
from linernotes_plugins.pair_screen import pair_strengths, strongest_pairs

from ..expressions.trees import Tree
from .gradients import Gradients
from .logarithms import made_positive

# The columns and pairs taken by their squares and products against the errors, and against the labels.
BY_ERRORS, BY_LABELS = 20, 4
# The columns that tell the labels best alone, which are paired with each other.
LEADERS = 4
# The further pairs from which conditions are built.
CONDITIONS = 8
# The screen costs the product of these, with the columns squared.
SCREENED_COLUMNS, SCREENED_ROWS, SCREENED_TAGS = 1_000, 2_000, 10

Pair = tuple[str, str]


def seeds(scorer: Gradients, random: np.random.Generator) -> list[Tree]:
    names = [name for name, values in scorer.columns.items() if values.max() > values.min()]
    names = [names[j] for j in np.sort(random.permutation(len(names))[:SCREENED_COLUMNS])]
    if not names:
        return []
    rows = np.sort(random.permutation(scorer.rows)[:SCREENED_ROWS])
    x = np.stack([scorer.columns[name][rows] for name in names], axis=1)
    x = np.clip((x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-6), -3, 3)
    errors, labels = _main_parts(scorer.residual[rows]), _main_parts(scorer.y[rows].astype(np.float32))
    singles, pairs = _screened(x, errors, names, BY_ERRORS)
    more, telling = _screened(x, labels, names, BY_LABELS)
    leaders = [names[j] for j in np.argsort(-np.square(labels.T @ x).sum(axis=0), kind="stable")[:LEADERS]]
    return _trees(singles + more, [*telling, *pairs, *combinations(leaders, 2)], scorer.columns)


def _main_parts(targets: ln.Array) -> ln.Array:
    targets = targets - targets.mean(axis=0)
    targets /= np.sqrt(np.square(targets).sum(axis=0) + 1)
    if targets.shape[1] <= SCREENED_TAGS:
        return targets
    return targets @ np.linalg.svd(targets, full_matrices=False)[2][:SCREENED_TAGS].T


def _screened(x: ln.Array, targets: ln.Array, names: list[str], count: int) -> tuple[list[str], list[Pair]]:
    """The columns whose squares, and the pairs whose products, follow the targets most closely."""
    strengths = pair_strengths(x, targets, pooled=True)
    singles = [names[j] for j in np.argsort(-np.diag(strengths), kind="stable")[:count]]
    return singles, [(names[a], names[b]) for a, b in strongest_pairs(strengths, count)]


def _trees(singles: Sequence[str], pairs: Sequence[Pair], columns: Mapping[str, ln.Array]) -> list[Tree]:
    positive = {name: made_positive(name, columns[name]) for name in {*singles, *chain(*pairs)}}
    trees: list[Tree] = []
    for a in singles:
        trees += [(name, a) for name in ("square", "abs", "tanh", "relu", "cos")] + [("log", positive[a])]
    for a, b in pairs:
        trees += [(name, a, b) for name in ("mul", "min", "max", "add", "sub")]
        trees += [("abs", (name, a, b)) for name in ("add", "sub")]
    both_ways = [ordered for pair in pairs for ordered in permutations(pair)]
    for a, b in both_ways:
        trees += [("div", a, b), ("div", a, positive[b]), ("div", positive[a], positive[b])]
        trees.append(("if", a, b, 0.0))
    tests = both_ways[: 2 * (BY_LABELS + CONDITIONS)]
    return trees + [("if", a, b, c) for (a, b), (same, c) in permutations(tests, 2) if a == same]
