"""The default search: each run works on some folds, and the classifier tries its finalists on another."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

import linernotes as ln

from ..expressions.trees import Tree, parents
from .evolution import Evolution
from .gradients import Gradients, Slopes, Splits
from .ledger import Ledger
from .logarithms import confirm, logarithms
from .outcome import Added, Run, Search
from .seeds import seeds
from .trials import Fold, Judge, Trial, evidence, with_formula

if TYPE_CHECKING:
    from . import GP

# A longer table is sampled, by whole groups where they are small enough.
MAX_ROWS = 9_000
MIN_TRACKS = 30
# Finalists that correlate more than this would only be one finalist tried twice.
ALIKE = 0.8
CONSIDERED = 60
# Trees take a column up early, while they still err: their errors are taken this far back towards a guess.
TEMPER = 0.3
# The share of the features that may be logarithms.
LOGARITHMS = 0.75
# The share of the evidence that the logarithms need, being one trial and not the luckiest of several.
UNCHOSEN = 0.8
# The share that later formulas need, once logarithms have shown the classifier too stiff for the table.
STIFF = 0.2


def search(settings: GP, train: ln.Table, context: ln.Context) -> Search:
    if not settings.features or len(np.unique(train.tracks)) < MIN_TRACKS:
        return Search()
    random, context = np.random.default_rng(context.seed), context.replace(valid=None)
    kind = context.classifier.kind if context.classifier else "other"
    table = _sampled(train, random)
    judge, evolution = (
        Judge.of(table, context, settings.folds),
        Evolution(settings, train.names, context.seed),
    )
    runs: list[Run] = []

    def advance(added: list[Added], current: Trial, patience: int, needed: float) -> Trial:
        """Add formulas with the `needed` evidence, until `patience` runs in a row bring none."""
        waited = 0
        # Runs on different folds that choose the same features have different witnesses, who count together.
        earlier: dict[frozenset[str], ln.Array] = {}
        while len(added) < settings.features and waited < patience:
            fold = judge.folds[len(runs) % len(judge.folds)]
            scorer = _scorer(kind, current, fold, [each.composite.tree for each in added], random)
            ledger = Ledger(scorer, settings.node_cost)
            evolution.run(ledger, seeds(scorer, random))
            runs.append(Run.of(ledger))
            waited += 1
            for tree in _finalists(ledger, settings.finalists):
                composite, larger = with_formula(current.table, tree)
                saved = judge.savings(current, trial := judge.tried(larger, fold))
                key = frozenset(parents(tree))
                earlier[key] = earlier.get(key, 0) + saved
                if saved.sum() > 0 and max(evidence(saved), evidence(earlier[key])) >= needed:
                    added.append(Added(composite, len(runs), *judge.scores(current, trial)))
                    current, waited, earlier = judge.completed(trial), 0, {}
                    break
        return current

    added: list[Added] = []
    current = first = judge.tried(table)
    needed = settings.evidence
    curves = kind != "trees" and {"log", "relu"} <= set(settings.operators)
    if curves and (trees := logarithms(table, train.names, math.ceil(settings.features * LOGARITHMS))):
        # An interaction that is plain to see goes first, before logarithms can blur it.
        current = advance(added, current, 1, needed)
        more, current = confirm(trees[: settings.features - len(added)], current, judge, needed * UNCHOSEN)
        added += more
        needed *= STIFF if more else 1
    current = advance(added, current, settings.patience, needed)
    return Search(runs, added, table, first.proba, current.proba)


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
        return Splits(table, proba + TEMPER * (table.y.mean(axis=0) - proba), added)
    return Slopes(table, proba, added, kind in ("kernel", "neural"), random)


def _finalists(ledger: Ledger, wanted: int) -> list[Tree]:
    trees = [each.tree for each in ledger.ranked()[:CONSIDERED]]
    values = ledger.values(trees)
    chosen: list[int] = []
    for j, tree in enumerate(trees):
        if len(chosen) == wanted:
            break
        if isinstance(ledger.scorer, Splits) and _monotone(values[j], tree, ledger):
            continue
        if (np.abs(values[chosen] @ values[j]) < ALIKE * values.shape[1]).all():
            chosen.append(j)
    return [trees[j] for j in chosen]


def _monotone(values: ln.Array, tree: Tree, ledger: Ledger) -> bool:
    """Whether the values only ever rise, or only fall, with one parent, as those of max(a, b - 9) do."""
    for name in parents(tree):
        order = np.argsort(ledger.scorer.columns[name], kind="stable")
        steps = np.diff(values[order])
        if (steps >= 0).all() or (steps <= 0).all():
            return True
    return False
