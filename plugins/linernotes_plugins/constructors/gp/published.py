"""The search as published: the classifier is trained anew for every candidate."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

import linernotes as ln

from ..composites import Composite
from ..expressions.trees import Tree
from .candidates import CandidatePool, Scorer
from .evolution import Evolution
from .outcome import Added, Run, Search, by_track, extended, next_name
from .settings import Settings

Pairs = Sequence[Sequence[ln.Table]]
# Tasks for each core. Every task carries the tables to its worker.
SHARES = 4


class Refits(Scorer):
    """The pipeline's metric on the held-out side of each pair of tables."""

    def __init__(self, train: ln.Table, pairs: Pairs, context: ln.Context) -> None:
        self.rows, self.columns = len(train), dict(zip(train.names, train.x.T.copy()))
        self.pairs, self.context = pairs, context

    def scores(self, trees: Sequence[Tree], values: ln.Array) -> ln.Array:
        step = -(-len(trees) // (SHARES * self.context.threads))
        shares = [trees[start : start + step] for start in range(0, len(trees), step)]
        return np.concatenate(self.context.map(partial(_scores, self.pairs, self.context), shares))


def search(settings: Settings, train: ln.Table, context: ln.Context) -> Search:
    pairs: Pairs = context.splits(train, settings.folds)
    context = context.replace(valid=None)
    evolution, runs, added = Evolution(settings, train.names, context.seed), [], []
    score, first = _held_out(pairs, context)
    proba = first
    for run in range(1, settings.features + 1):
        pool = CandidatePool(Refits(train, pairs, context), settings.node_cost)
        evolution.run(pool)
        runs.append(Run.of(pool))
        if not (ranked := pool.ranked()):
            break
        composite, before = Composite(next_name(pairs[0][0]), ranked[0].tree), score
        pairs = [extended(composite, *pair) for pair in pairs]
        score, proba = _held_out(pairs, context)
        added.append(Added(composite, run, before, score, confirmed=False))
    parts = [held for _, held in pairs]
    share = sum(map(len, parts)) / sum(map(len, pairs[0]))
    return Search(runs, added, [by_track(parts, each, share) for each in (first, proba)])


def _held_out(pairs: Pairs, context: ln.Context) -> tuple[ln.Score, list[ln.Array]]:
    proba = [context.fit(fit).predict_proba(held.x) for fit, held in pairs]
    return ln.Score.mean([context.measure(pair[1], p) for pair, p in zip(pairs, proba)]), proba


def _scores(pairs: Pairs, context: ln.Context, trees: Sequence[Tree]) -> list[float]:
    composites = [Composite(next_name(pairs[0][0]), tree) for tree in trees]
    # Rounding takes off the core's tie-break on log loss, which would keep a run from ever stagnating.
    return [round(_held_out([extended(c, *pair) for pair in pairs], context)[0].value, 5) for c in composites]
