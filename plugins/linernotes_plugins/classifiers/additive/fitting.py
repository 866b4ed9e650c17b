"""Choosing a scorecard's terms and points.

A few hundred labels are too noisy to pick thirty terms out of thousands. So the scorecard is distilled from
the classifier `auto`, on many made-up rows: each a training row with some values from another.
"""

from __future__ import annotations

from functools import partial
from itertools import combinations

import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.additive.scorecard import (
    FORMULAS,
    POINTS,
    Scorecard,
    find_knots,
    term_values,
    to_levels,
)
from linernotes_plugins.classifiers.linear_solver import solve_linear

# Enough rows to settle 30 terms, each with at most this share of its values from another row.
MADE_UP_ROWS, MOST_SWAPPED = 4_000, 0.3
# Above this many rows, further kernels would double the teacher's time for more detail than 30 terms hold.
SHORT_TABLE = 4_000
# From this many rows on, the labels themselves are steady enough.
UNDISTILLED_ROWS = 20_000
# The rows on which terms are compared, and the features that formulas may join.
SEARCHED_ROWS, JOINED = 4_000, 22
# With more tags, two numbers for each term and tag would not fit on a page.
BENT_TAGS = 12
# A bend is penalised as a feature of this deviation would be, and a formula must beat a feature by this much.
BEND_SIZE, FORMULA_COST = 0.6, 1.05
# The ridge penalty of the selection, for each row. It keeps near-copies of a term out.
PENALTY = 0.03
# A term must explain this share of the targets' variance.
LEAST_GAIN = 3e-4


def fit_scorecard(train: ln.Table, context: ln.Context, count: int, formulas: bool) -> Scorecard:
    x, y = _distillation_rows(train, context)
    knots, bent = find_knots(train.x), len(train.tags) <= BENT_TAGS
    sample = slice(None, None, -(-len(x) // SEARCHED_ROWS))
    # Terms add up to margins, so they are compared there, less the differences among the very unlikely.
    clipped = y[sample] if train.task.numeric else np.clip(y[sample], 0.1 * y.mean(axis=0), 0.99)
    targets = _unit(train.task.margins(clipped)).astype(np.float32)
    levels = to_levels(x[sample], knots).astype(np.float32)
    best = _forward(levels, targets, count, bent, np.ones(levels.shape[1]))
    terms = np.array([(0, j, j) for j in best])
    if formulas and len(best) > 1:
        pairs = [(f, a, b) for a, b in combinations(best[:JOINED], 2) for f in range(1, len(FORMULAS))]
        terms = np.vstack([terms, pairs])
        cost = np.where(terms[:, 0], FORMULA_COST, 1)
        terms = terms[_forward(term_values(terms, levels, levels), targets, count, bent, cost)]
    used = np.array(list(dict.fromkeys(terms[:, 1:].ravel())))
    terms[:, 1:] = (terms[:, 1:, None] == used).argmax(axis=2)
    levels = to_levels(x[:, used], knots[used])
    values = term_values(terms, levels, levels)
    bends = _bends(values) if bent else np.zeros(len(terms))
    past = values - bends
    design = np.hstack([past, BEND_SIZE * np.abs(past)]) if bent else past
    weights, bias = solve_linear(design, len(train.tags), partial(train.task.objective, y), c=1.0)
    straight, kink = weights[: len(terms)], BEND_SIZE * weights[len(terms) :] if bent else 0
    below, above = (np.round(POINTS * (straight + sign * kink)).astype(np.int32) for sign in (-1, 1))
    # The starting points take up what rounding moved on average.
    earned = np.minimum(past, 0).mean(axis=0) @ below + np.maximum(past, 0).mean(axis=0) @ above
    start = np.round(POINTS * (design.mean(axis=0) @ weights + bias) - earned).astype(np.int32)
    return Scorecard(train.task, train.x.shape[1], used, knots[used], terms, bends, below, above, start)


def _distillation_rows(train: ln.Table, context: ln.Context) -> tuple[ln.Array, ln.Array]:
    """Return rows, and the predictions to learn for them."""
    if len(train) >= UNDISTILLED_ROWS:
        return train.x, train.y.astype(np.float32)
    tries = ("shap", "metric") if len(train) <= SHORT_TABLE else ("shap",)
    teacher = ln.installed().get("classifier", "auto").configure(tries=tries, folds=3).fit(train, context)
    random = np.random.default_rng(context.seed)
    own, other = random.integers(len(train), size=(2, MADE_UP_ROWS))
    swapped = random.random((MADE_UP_ROWS, train.x.shape[1])) < random.uniform(
        0, MOST_SWAPPED, (MADE_UP_ROWS, 1)
    )
    x = np.where(swapped, train.x[other], train.x[own])
    return x, teacher.predict_proba(x)


def _bends(values: ln.Array) -> ln.Array:
    return np.round(2 * values.mean(axis=0)) / 2 + 0.0


def _forward(values: ln.Array, targets: ln.Array, count: int, bent: bool, cost: ln.Array) -> list[int]:
    """Forward selection for a ridge regression of all tags, by growing its Cholesky factor."""
    rows, straight = len(values), _unit(values)
    parts = [straight]
    if bent:
        kink = _unit(np.abs(values - _bends(values)))
        kink -= straight * (kink * straight).mean(axis=0)
        parts.append(BEND_SIZE * kink)
    design = np.ascontiguousarray(np.hstack(parts).T)
    fit = (design @ targets).astype(np.float64)
    room = np.einsum("ij,ij->i", design, design) + np.float64(PENALTY * rows)
    factor, chosen = np.zeros((0, len(design))), list[int]()
    while len(chosen) < min(count, len(cost)):
        gains = (np.square(fit).sum(axis=1) / room).reshape(len(parts), -1).sum(axis=0) / cost
        gains[chosen] = -1
        if chosen and gains.max() < LEAST_GAIN * targets.size:
            break
        chosen.append(int(gains.argmax()))
        for j in range(chosen[-1], len(design), len(cost)):
            overlap = (design @ design[j] - factor[:, j] @ factor) / np.sqrt(room[j])
            fit -= np.outer(overlap, fit[j] / np.sqrt(room[j]))
            room = np.maximum(room - overlap**2, PENALTY * rows)
            factor = np.vstack([factor, overlap])
    return chosen


def _unit(values: ln.Array) -> ln.Array:
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-3)
