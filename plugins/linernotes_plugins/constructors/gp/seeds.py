"""Promising small trees for a run to start from.

A pure interaction gives evolution no slope to climb: neither column is of any use alone. Matrix products
try every pair of columns against the errors at once.
"""

from __future__ import annotations

from itertools import chain, permutations

import numpy as np

from ..expressions.trees import Tree
from .gradients import Gradients
from .logarithms import lifted

SINGLES, PAIRS = 24, 24
SCREENED_COLUMNS, SCREENED_ROWS, SCREENED_TAGS = 1_000, 2_000, 10


def seeds(scorer: Gradients, random: np.random.Generator) -> list[Tree]:
    names = [name for name, values in scorer.columns.items() if values.max() > values.min()]
    names = [names[j] for j in np.sort(random.permutation(len(names))[:SCREENED_COLUMNS])]
    if not names:
        return []
    rows = np.sort(random.permutation(scorer.rows)[:SCREENED_ROWS])
    x = np.stack([scorer.columns[name][rows] for name in names], axis=1)
    x = np.clip((x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-6), -3, 3)
    errors = scorer.residual[rows] - scorer.residual[rows].mean(axis=0)
    errors /= np.sqrt(scorer.weight[rows].sum(axis=0) + 1)
    if errors.shape[1] > SCREENED_TAGS:
        errors = errors @ np.linalg.svd(errors, full_matrices=False)[2][:SCREENED_TAGS].T
    squares = np.square(x)
    strength = sum(np.square((x * error[:, None]).T @ x) for error in errors.T)
    strength /= (squares * np.square(errors).sum(axis=1, keepdims=True)).T @ squares + 1e-9
    singles = [names[j] for j in np.argsort(-np.diag(strength), kind="stable")[:SINGLES]]
    first, second = np.triu_indices(len(names), 1)
    order = np.argsort(-strength[first, second])[:PAIRS]
    pairs = [(names[first[k]], names[second[k]]) for k in order]

    positive = {name: lifted(name, scorer.columns[name]) for name in {*singles, *chain(*pairs)}}
    trees: list[Tree] = []
    for a in singles:
        trees += [(name, a) for name in ("square", "abs", "tanh", "relu", "cos")] + [("log", positive[a])]
    for a, b in pairs:
        trees += [(name, a, b) for name in ("mul", "min", "max", "add", "sub")]
        trees += [("abs", (name, a, b)) for name in ("add", "sub")]
    both_ways = [ordered for pair in pairs for ordered in permutations(pair)]
    for a, b in both_ways:
        trees += [
            ("div", a, b),
            ("div", a, positive[b]),
            ("div", positive[a], positive[b]),
            ("if", a, b, 0.0),
        ]
    return trees + [("if", a, b, c) for (a, b), (same, c) in permutations(both_ways[:16], 2) if a == same]
