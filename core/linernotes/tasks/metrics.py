"""Metrics of each tag. They take a matrix of row weights, so that one call gives a whole bootstrap.

scikit-learn's take one set of weights at a time, and a bootstrap has hundreds. A label that is NaN
is unknown, and counts for nothing.
"""

import numpy as np

from linernotes.base.arrays import Array

METRIC_NAMES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "f1": "F1",
    "roc_auc": "ROC-AUC",
    "pr_auc": "PR-AUC",
    "r2": "R²",
    "pearson": "Pearson r",
    "mae": "Mean error",
}


def f1_scores(y: Array, chosen: Array, weights: Array) -> Array:
    """Draws by tags; NaN for a tag that is neither true of nor given to any row."""
    true, given = y == 1, chosen & ~np.isnan(y)
    hits, total = weights @ (true & given), weights @ true + weights @ given
    return np.divide(2 * hits, total, out=np.full(total.shape, np.nan), where=total > 0)


def areas(y: Array, proba: Array, weights: Array) -> tuple[Array, Array]:
    """ROC-AUC and average precision, draws by tags; NaN for a tag that lacks one of the classes."""
    roc, precision = np.full((2, len(weights), y.shape[1]), np.nan)
    by_row = np.ascontiguousarray(weights.T)
    for tag in np.flatnonzero((y == 1).any(axis=0) & (y == 0).any(axis=0)):
        order = np.argsort(-proba[:, tag])
        order = order[~np.isnan(y[order, tag])]
        falling = -proba[order, tag]
        positive = np.flatnonzero(y[order, tag])
        mass = by_row[order]
        everything = np.vstack([np.zeros(len(weights)), mass.cumsum(axis=0)])
        hits = np.vstack([np.zeros(len(weights)), mass[positive].cumsum(axis=0)])
        # For each positive row: the weight that scores above it, then that which scores at least as high.
        above, level = (
            (everything[edge], hits[np.searchsorted(positive, edge)])
            for edge in (np.searchsorted(falling, falling[positive], side) for side in ("left", "right"))
        )
        share = mass[positive] / hits[-1]
        outranking = (above[0] - above[1] + level[0] - level[1]) / 2
        roc[:, tag] = 1 - (share * outranking).sum(axis=0) / (everything[-1] - hits[-1])
        # A row that a draw leaves out has no share, and may have no weight above it.
        precision[:, tag] = (share * level[1] / np.where(share, level[0], 1)).sum(axis=0)
    return roc, precision


def agreement(y: Array, predicted: Array, weights: Array) -> dict[str, Array]:
    """R², Pearson's r and the mean absolute error, draws by targets. The first two need labels that vary."""
    known = ~np.isnan(y)
    # Sums of squares lose their digits unless the numbers are near 0.
    centre = np.where(known, y, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    true, guess = (np.where(known, each - centre, 0) for each in (y, predicted))
    with np.errstate(invalid="ignore", divide="ignore"):

        def mean(values: Array) -> Array:
            return weights @ values / (weights @ known)

        variance, own = (mean(each**2) - mean(each) ** 2 for each in (true, guess))
        variance = np.where(np.ptp(true, axis=0) > 1e-12 * np.abs(centre), variance, np.nan)
        covariance = mean(true * guess) - mean(true) * mean(guess)
        pearson = covariance / np.sqrt(variance * np.where(own > 1e-12 * variance, own, np.inf))
        return {
            "r2": 1 - mean((true - guess) ** 2) / variance,
            "pearson": np.clip(pearson, -1, 1),
            "mae": mean(np.abs(true - guess)),
        }
