"""The default search: each run works on some folds, and the classifier tries its finalists on another."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

import linernotes as ln

from ..expressions.trees import Tree, parents
from .candidates import CandidatePool
from .evolution import Evolution
from .gradients import Gradients, ScoreTest, SplitGain
from .logarithms import confirm, logarithms
from .outcome import Added, Run, Search
from .seeds import seeds
from .settings import Settings
from .trials import Fold, Trial, Validator, bonferroni, evidence, with_formula

# A longer table is sampled, by whole groups where they are small enough.
MAX_ROWS = 9_000
# With fewer, a held-out fold is too small to confirm anything.
MIN_TRACKS = 30
# Finalists that correlate more than this would only be one finalist tried twice.
MAX_CORRELATION = 0.8
# The finalists come from this many of a run's best.
CONSIDERED = 60
# Trees take a column up early, while they still err: their errors are taken this far back towards a guess.
SHRINKAGE = 0.3
# The share of the features that may be logarithms.
LOGARITHM_SHARE = 0.75
# Once logarithms have helped, the classifier is known to underfit, and a formula with this share of the
# evidence is more likely to help than to harm. It is added, but is not called confirmed.
UNCONFIRMED_SHARE = 0.25


def search(settings: Settings, train: ln.Table, context: ln.Context) -> Search:
    if not settings.features or len(np.unique(train.tracks)) < MIN_TRACKS:
        return Search()
    random, context = np.random.default_rng(context.seed), context.replace(valid=None)
    kind = context.classifier.kind if context.classifier else "other"
    table = _sampled(train, random)
    validator = Validator.of(table, context, settings.folds)
    evolution = Evolution(settings, train.names, context.seed)
    runs: list[Run] = []
    added: list[Added] = []
    # One run may come before the logarithms, and `patience` after them.
    confirming = bonferroni(settings.evidence, settings.finalists * (settings.patience + 1))

    def advance(current: Trial, patience: int, needed: float) -> Trial:
        """Add formulas with the `needed` evidence, until `patience` runs in a row bring none."""
        waited = 0
        # Runs on different folds that choose the same features are tested on all those folds together.
        earlier: dict[frozenset[str], ln.Array] = {}
        while len(added) < settings.features and waited < patience:
            fold = validator.folds[len(runs) % len(validator.folds)]
            scorer = _scorer(kind, current, fold, [each.composite.tree for each in added], random)
            pool = CandidatePool(scorer, settings.node_cost)
            evolution.run(pool, seeds(scorer, random))
            runs.append(Run.of(pool))
            waited += 1
            for tree in _finalists(pool, settings.finalists):
                composite, larger = with_formula(current.table, tree)
                saved = validator.savings(current, trial := validator.fit(larger, fold))
                key = frozenset(parents(tree))
                earlier[key] = earlier.get(key, 0) + saved
                found = max(evidence(saved), evidence(earlier[key]))
                if saved.sum() > 0 and found >= needed:
                    before, after = validator.scores(current, trial)
                    added.append(Added(composite, len(runs), before, after, found >= confirming))
                    current, waited, earlier = validator.completed(trial), 0, {}
                    break
        return current

    current = first = validator.fit(table)
    needed = confirming
    curves = kind != "trees" and {"log", "relu"} <= set(settings.operators)
    if curves and (trees := logarithms(table, train.names, math.ceil(settings.features * LOGARITHM_SHARE))):
        # An interaction that is plain to see goes first, before logarithms can blur it.
        current = advance(current, 1, needed)
        more, current = confirm(
            trees[: settings.features - len(added)], current, validator, settings.evidence
        )
        added += more
        needed = UNCONFIRMED_SHARE * settings.evidence if more else needed
    current = advance(current, settings.patience, needed)
    return Search(runs, added, [validator.held_out(each) for each in (first, current)])


def _sampled(train: ln.Table, random: np.random.Generator) -> ln.Table:
    if len(train) <= MAX_ROWS:
        return train
    _, group_of, sizes = np.unique(train.groups, return_inverse=True, return_counts=True)
    order = (
        random.permutation(len(sizes))[group_of]
        if sizes.max() < MAX_ROWS / 100
        else random.random(len(train))
    )
    return train.take(np.sort(np.argsort(order, kind="stable")[:MAX_ROWS]))


def _scorer(
    kind: str, trial: Trial, fold: Fold, added: Sequence[Tree], random: np.random.Generator
) -> Gradients:
    table, proba = trial.table.take(fold[0]), trial.proba[fold[0]]
    if kind == "trees":
        return SplitGain(table, proba + SHRINKAGE * (table.y.mean(axis=0) - proba), added)
    return ScoreTest(table, proba, added, kind in ("kernel", "neural"), random)


def _finalists(pool: CandidatePool, wanted: int) -> list[Tree]:
    trees = [each.tree for each in pool.ranked()[:CONSIDERED]]
    values = pool.values(trees)
    chosen: list[int] = []
    for j, tree in enumerate(trees):
        if len(chosen) == wanted:
            break
        if isinstance(pool.scorer, SplitGain) and _monotone(values[j], tree, pool):
            continue
        if (np.abs(values[chosen] @ values[j]) < MAX_CORRELATION * values.shape[1]).all():
            chosen.append(j)
    return [trees[j] for j in chosen]


def _monotone(values: ln.Array, tree: Tree, pool: CandidatePool) -> bool:
    """Whether the values only ever rise, or only fall, with one parent, as those of max(a, b - 9) do."""
    for name in parents(tree):
        order = np.argsort(pool.scorer.columns[name], kind="stable")
        steps = np.diff(values[order])
        if (steps >= 0).all() or (steps <= 0).all():
            return True
    return False
