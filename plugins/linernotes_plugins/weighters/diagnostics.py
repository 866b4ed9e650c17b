"""How far a ranking of the columns can be trusted (equations 1, 2 and 4 to 7), as JSON values."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

import linernotes as ln
from linernotes_plugins.surrogate import Surrogate, at_most

# Perturbation predicts once for each column, so it takes a sample of a large table.
PERTURBED_ROWS = 300
PERTURBED_COLUMNS = 1024


def families(features: Sequence[ln.Feature]) -> list[str]:
    return [feature.family or "other" for feature in features]


def _members(features: Sequence[ln.Feature]) -> dict[str, ln.Array]:
    names = np.array(families(features))
    return {str(name): np.flatnonzero(names == name) for name in dict.fromkeys(names)}


def _ranks(values: ln.Array, method: str = "average") -> ln.Array:
    from scipy.stats import rankdata

    return rankdata(values, method, axis=-1)


def spearman(a: ln.Array, b: ln.Array) -> float | None:
    """None where either side is constant."""
    if np.ptp(a) == 0 or np.ptp(b) == 0:
        return None
    return float(np.corrcoef(_ranks(a), _ranks(b))[0, 1])


def top_jaccard(a: ln.Array, b: ln.Array) -> float:
    """Equation 5, for the most important tenth of the columns."""
    first, second = (set(np.argsort(-v, kind="stable")[: math.ceil(len(v) / 10)]) for v in (a, b))
    return len(first & second) / len(first | second)


def weak(importance: ln.Array, quantile: float = 0.25) -> ln.Array:
    """Which columns lie in the lowest part of a ranking. Columns that tie are all in or all out."""
    return _ranks(importance, "min") <= quantile * importance.shape[-1]


def resample(train: ln.Table, count: int, rows: int, context: ln.Context) -> list[tuple[ln.Table, ln.Table]]:
    """Grouped (fitted, explained) parts of the training rows. They stand in for the paper's seeds."""
    train = at_most(train, rows, context.seed)
    if len(np.unique(train.tracks)) < 2:
        return [(train, train)]
    return context.replace(valid=None, seed=context.seed + 1).splits(train, count)


def describe(features: Sequence[ln.Feature], importance: ln.Array, weights: ln.Array) -> dict[str, Any]:
    """Each column's importance and weight, and each family's share (equation 7) and retention."""
    return {
        "columns": [feature.name for feature in features],
        "importance": importance.tolist(),
        "weights": weights.tolist(),
        "families": [
            {
                "family": name,
                "share": float(importance[members].sum() / (importance.sum() or 1)),
                "columns": len(members),
                "kept": int(np.count_nonzero(weights[members])),
            }
            for name, members in _members(features).items()
        ],
    }


def stability(importances: Sequence[ln.Array], features: Sequence[ln.Feature]) -> dict[str, Any] | None:
    """Agreement between all pairs of rankings, and each column's mean rank (equation 4; 1 is the best)."""
    runs = np.array(importances)
    if len(runs) < 2 or not runs.any():
        return None
    by_family = np.array([runs[:, members].sum(axis=1) for members in _members(features).values()]).T
    shares = by_family / np.maximum(by_family.sum(axis=1, keepdims=True), 1e-300)

    def over_pairs(measure: Callable[[ln.Array, ln.Array], float | None], values: ln.Array) -> float | None:
        known = [v for pair in combinations(values, 2) if (v := measure(*pair)) is not None]
        return float(np.mean(known)) if known else None

    ranks = _ranks(-runs)
    return {
        "runs": len(runs),
        "spearman": over_pairs(spearman, runs),
        "top_jaccard": over_pairs(top_jaccard, runs),
        "family_spearman": over_pairs(spearman, by_family),
        "mean_rank": ranks.mean(axis=0).tolist(),
        "rank_deviation": ranks.std(axis=0, ddof=1).tolist(),
        "weak_runs": weak(runs).sum(axis=0).tolist(),
        "share_deviation": shares.std(axis=0, ddof=1).tolist(),
    }


def fidelity(original: ln.Array, surrogate: ln.Array, task: ln.Task) -> dict[str, float]:
    """Equations 1 and 2. Agreement is over each tag's decision at 0.5 where a row may have several.

    For numbers it is the mean over the targets of the two predictions' correlation.
    """
    error = float(np.abs(original - surrogate).mean())
    if task.numeric:
        found = task.measures(original, surrogate, task.decide(surrogate))["pearson"]
        return {"agreement": float(np.nan_to_num(found[0])), "value_error": error}
    agreed = task.decide(original) == task.decide(surrogate)
    return {
        "agreement": float(np.mean(agreed.all(axis=1) if task.exclusive else agreed)),
        "probability_error": error,
    }


def perturbation(
    predict: Callable[[ln.Array], ln.Array], x: ln.Array, means: ln.Array, groups: Sequence[Any]
) -> ln.Array:
    """The mean absolute change in the predictions as each group of columns is set to its training mean."""
    before, changed, changes = predict(x), x.copy(), []
    for columns in groups:
        changed[:, columns] = means[columns]
        changes.append(np.abs(predict(changed) - before).mean())
        changed[:, columns] = x[:, columns]
    return np.array(changes, np.float64)


def check(
    surrogate: Surrogate, importance: ln.Array, fit: ln.Table, held: ln.Table, context: ln.Context
) -> dict[str, Any]:
    """Compare the surrogate with a learned extractor's own network, or else the unweighted classifier."""
    predict: Callable[[ln.Array], ln.Array]
    if fit.reference is not None:
        predict, original = fit.reference, "the extractor's own network"
    elif context.classifier is not None:
        predict, original = context.fit(fit).predict_proba, f"{context.classifier.name} on unweighted columns"
    else:
        return {}
    theirs, ours = predict(held.x), surrogate.predict_proba(held.x)
    metric = "r2" if held.task.numeric else "accuracy"
    x, means = at_most(held, PERTURBED_ROWS, context.seed).x, fit.x.mean(axis=0)
    members = _members(fit.features)
    step = math.ceil(len(importance) / PERTURBED_COLUMNS)
    columns = np.sort(np.argsort(-importance, kind="stable")[::step])
    by_column = perturbation(predict, x, means, columns.tolist())
    by_family = perturbation(predict, x, means, list(members.values()))
    return {
        "fidelity": {
            "original": original,
            **fidelity(theirs, ours, held.task),
            f"original_{metric}": getattr(context.measure(held, theirs), metric),
            f"surrogate_{metric}": getattr(context.measure(held, ours), metric),
        },
        "perturbation": {
            "positions": columns.tolist(),
            "importance": by_column.tolist(),
            "family_importance": by_family.tolist(),
            "spearman": spearman(importance[columns], by_column),
            "family_spearman": spearman(np.array([importance[m].sum() for m in members.values()]), by_family),
        },
    }
