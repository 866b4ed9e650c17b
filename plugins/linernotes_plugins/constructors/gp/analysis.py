"""The search as JSON values. Its scores chose the formulas, so none of them is a result."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np

import linernotes as ln

from ..expressions.printing import text
from ..expressions.trees import Tree, operators, parents, size
from .outcome import Added, Run, Search
from .settings import Settings

# The paper's figures count operators and features in this many of the best formulas.
TOP = 500
CURVE_POINTS = 120
QUANTILES = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}


def analyse(settings: Settings, search: Search) -> dict[str, Any]:
    best: dict[Tree, tuple[float, int]] = {}
    everything = [(each, run) for run, found in enumerate(search.runs, 1) for each in found.scored]
    for each, run in sorted(everything, key=lambda pair: -pair[0].score):
        if len(best) == TOP:
            break
        best.setdefault(each.tree, (each.score, run))
    used = [(sorted(parents(tree)), operators(tree), score) for tree, (score, _) in best.items()]
    return {
        "summary": _summary(settings, search, len(everything)),
        "fitness": settings.fitness,
        "score": "held-out score" if settings.fitness == "refit" else "estimated fall in loss",
        "evaluations": len(everything),
        "features": [_contribution(each) for each in search.added],
        "bootstrap": _gain(*search.held_out) if search.added and search.held_out else None,
        "runs": [_run(run) for run in search.runs],
        "top": [
            {"formula": text(tree), "score": score, "nodes": size(tree), "run": run}
            for tree, (score, run) in best.items()
        ],
        "feature_pairs": _together((combinations(names, 2), score) for names, _, score in used),
        "operator_features": _together((product(kinds, names), score) for names, kinds, score in used),
    }


def _summary(settings: Settings, search: Search, evaluations: int) -> str:
    if not search.runs:
        cause = "too few tracks to confirm one" if settings.features else "none was asked for"
        return f"Added no composite feature: {cause}."
    if not search.added:
        return f"Added no composite feature: none of {evaluations:,} formulas was confirmed on held-out rows."
    count, confirmed = len(search.added), sum(each.confirmed for each in search.added)
    return (
        f"Added {ln.counted(count, 'composite feature')} from {evaluations:,} formulas, "
        f"{'first ' * (count > 1)}{text(search.added[0].composite.tree)}"
        + ("." if confirmed == count else f"; {count - confirmed} unconfirmed.")
    )


def _contribution(added: Added) -> dict[str, Any]:
    return added.composite.described() | {
        "clipped_to": added.composite.bounds and list(added.composite.bounds),
        "run": added.run,
        "confirmed": added.confirmed,
        "before": added.before.value,
        "after": added.after.value,
        "log_loss_saved": added.before.log_loss - added.after.log_loss,
    }


def _gain(without: ln.HeldOut, added: ln.HeldOut) -> dict[str, Any] | None:
    """The held-out metric without and with the formulas, and the paired gain, with 95% intervals."""
    metric = added.task.headline
    before, after = (ln.estimates([each]).get(metric) for each in (without, added))
    if before is None or after is None:
        return None
    gain = after.less(before)
    return {
        "metric": metric,
        "draws": after.draws.shape[1],
        "tracks": len(added.y),
        "before": {"value": before.value, "interval": before.interval()},
        "after": {"value": after.value, "interval": after.interval()},
        "gain": {"value": gain["mean"], "interval": gain["interval"]},
    }


def _run(run: Run) -> dict[str, Any]:
    facts = {"offered": run.offered, "generations": run.generations, "stopped": run.stopped}
    scores = np.array([each.score for each in run.scored])
    if not len(scores):
        return facts | {"evaluations": [], "best": [], "mean": [], "distribution": None}
    at = np.unique(np.linspace(0, len(scores) - 1, CURVE_POINTS).round().astype(int))
    counts, edges = np.histogram(scores, 20)
    quantiles = dict(zip(QUANTILES, np.quantile(scores, list(QUANTILES.values())).tolist()))
    return facts | {
        "evaluations": (at + 1).tolist(),
        "best": np.maximum.accumulate(scores)[at].tolist(),
        "mean": (scores.cumsum()[at] / (at + 1)).tolist(),
        "distribution": quantiles | {"counts": counts.tolist(), "edges": edges.tolist()},
    }


def _together(expressions: Iterable[tuple[Iterable[Sequence[str]], float]]) -> list[dict[str, Any]]:
    """How many expressions hold each pair, and their mean score; the commonest pair first."""
    scores: dict[Sequence[str], list[float]] = defaultdict(list)
    for pairs, score in expressions:
        for pair in pairs:
            scores[pair].append(score)
    ordered = sorted(scores.items(), key=lambda item: (-len(item[1]), item[0]))
    return [
        {"pair": list(pair), "count": len(found), "mean": sum(found) / len(found)} for pair, found in ordered
    ]
