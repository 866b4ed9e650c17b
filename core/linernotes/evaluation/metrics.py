"""Metrics. Each takes a matrix of row weights, so that one call gives a whole bootstrap."""

from collections.abc import Sequence

import attrs
import numpy as np

from linernotes.interfaces.rows import Array, Task


def pooled(values: Array, tracks: Array) -> Array:
    """The mean of each track's rows, in the order of the tracks' numbers."""
    order = np.argsort(tracks, kind="stable")
    starts = np.flatnonzero(np.diff(tracks[order], prepend=-1))
    if len(starts) == len(tracks):
        return values[order]
    sums = np.add.reduceat(values[order].astype(np.float64), starts)
    return sums / np.diff(starts, append=len(tracks))[:, None]


def decide(proba: Array, task: Task, thresholds: Array | float = 0.5) -> Array:
    """Which tags each row gets."""
    if task == "multiclass":
        return proba.argmax(axis=1)[:, None] == np.arange(proba.shape[1])
    return proba >= thresholds


def f1_scores(y: Array, chosen: Array, weights: Array) -> Array:
    """Draws by tags; NaN for a tag that is neither true of nor given to any row."""
    hits, total = weights @ (y * chosen), weights @ y + weights @ chosen
    return np.divide(2 * hits, total, out=np.full(total.shape, np.nan), where=total > 0)


def areas(y: Array, proba: Array, weights: Array) -> tuple[Array, Array]:
    """ROC-AUC and average precision, draws by tags; NaN for a tag that lacks one of the classes."""
    roc, precision = np.full((2, len(weights), y.shape[1]), np.nan)
    by_row = np.ascontiguousarray(weights.T)
    for tag in np.flatnonzero(y.any(axis=0) & ~y.all(axis=0)):
        order = np.argsort(-proba[:, tag])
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


def known_mean(values: Array, axis: int) -> Array:
    """The mean of the values that are not NaN; NaN where there are none."""
    count = (~np.isnan(values)).sum(axis=axis)
    return np.where(count, np.nansum(values, axis=axis) / np.maximum(count, 1), np.nan)


def measures(
    y: Array, proba: Array, chosen: Array, task: Task, weights: Array | None = None
) -> dict[str, Array]:
    """The metrics that fit the task, each with a value for each row of `weights`."""
    weights = np.ones((1, len(y))) if weights is None else weights
    roc, precision = areas(y, proba, weights)
    result = {"macro_f1": f1_scores(y, chosen, weights), "roc_auc": roc, "pr_auc": precision}
    result = {name: known_mean(values, 1) for name, values in result.items()}
    if task == "multiclass":
        return {"accuracy": weights @ (y * chosen).any(axis=1) / weights.sum(axis=1), **result}
    return result


def log_loss(y: Array, proba: Array, task: Task) -> Array:
    """Each row's loss; for a multi-label task, the mean over its tags."""
    proba = np.clip(proba.astype(np.float64), 1e-7, 1 - 1e-7)
    if task == "multiclass":
        return -(y * np.log(proba)).sum(axis=1)
    return -np.log(np.where(y, proba, 1 - proba)).mean(axis=1)


def best_thresholds(y: Array, proba: Array) -> Array:
    """For each tag, the threshold with the best F1 on held-out scores.

    A tag with under three rows cannot show one, and takes 0.5.
    """
    thresholds = np.full(y.shape[1], 0.5)
    for tag in np.flatnonzero(y.sum(axis=0) >= 3):
        order = np.argsort(-proba[:, tag])
        falling, truth = proba[order, tag], y[order, tag]
        f1 = 2 * truth.cumsum() / (np.arange(1, len(y) + 1) + truth.sum())
        below = np.append(falling[1:], 0)
        cut = np.where(falling > below, f1, -1).argmax()
        thresholds[tag] = max((falling[cut] + below[cut]) / 2, 1e-6)
    return thresholds


@attrs.frozen
class Score:
    """A selection score, never a result. `value` is the pipeline's metric, and higher is better.

    Log loss breaks its ties. For a multi-label task, `accuracy` is the share of right decisions at 0.5.
    """

    value: float
    accuracy: float
    macro_f1: float
    roc_auc: float
    log_loss: float

    @classmethod
    def mean(cls, scores: Sequence["Score"]) -> "Score":
        return cls(*np.mean([attrs.astuple(each) for each in scores], axis=0).tolist())

    def plain(self, metric: str, task: Task) -> float:
        """The metric without the tie-break, for a stage that breaks ties in its own way."""
        if metric == "auto":
            metric = "accuracy" if task == "multiclass" else "roc_auc"
        return -self.log_loss if metric == "log_loss" else getattr(self, metric)


def score(y: Array, proba: Array, task: Task, metric: str = "auto") -> Score:
    """The metric "auto" is accuracy for a single-label task and ROC-AUC for a multi-label one."""
    chosen = decide(proba, task)
    found = {name: float(values[0]) for name, values in measures(y, proba, chosen, task).items()}
    values = {
        "accuracy": found.get("accuracy", float((chosen == y).mean())),
        "macro_f1": float(np.nan_to_num(found["macro_f1"])),
        "roc_auc": float(np.nan_to_num(found["roc_auc"], nan=0.5)),
    }
    loss = float(log_loss(y, proba, task).mean())
    result = Score(0.0, **values, log_loss=loss)
    return attrs.evolve(result, value=result.plain(metric, task) - 1e-7 * loss * (metric != "log_loss"))
