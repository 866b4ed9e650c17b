"""Turning held-out scores into log-odds."""

from __future__ import annotations

import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.descent import logistic

# How firmly a tag's slope is drawn to the common one: as firmly as this much evidence would move it.
POOLING = 20.0


def prior(y: ln.Array, task: ln.Task) -> ln.Array:
    """The log-odds of each tag's share."""
    return ln.log_odds((y.sum(axis=0) + 0.5) / (len(y) + 1), task)


def calibrate(scores: ln.Array, y: ln.Array, task: ln.Task) -> tuple[ln.Array, ln.Array]:
    """A slope and an offset for each tag. Slopes are positive, so that calibration keeps each ranking.

    A single-label task has one slope for all tags. Platt's softened labels keep it finite.
    """
    centre = scores.mean(axis=0)
    spread = max(float((scores - centre).std()), 1e-9)
    z, start = (scores - centre) / spread, prior(y, task)
    counts = y.sum(axis=0)
    if task == "multiclass":
        doubt = (1 / (counts + 2))[y.argmax(axis=1), None]
        soft = y * (1 - doubt) + doubt * (1 - y) / (y.shape[1] - 1)
        slope, offset = _newton(z, soft, task, start, None)
    else:
        soft = np.where(y, (counts + 1) / (counts + 2), 1 / (len(y) - counts + 2))
        slope, offset = _newton(z, soft, task, *_newton(z, soft, task, start, None)[::-1])
    return slope / spread, offset - slope / spread * centre


def _newton(
    z: ln.Array, y: ln.Array, task: ln.Task, offset: ln.Array, common: ln.Array | None
) -> tuple[ln.Array, ln.Array]:
    """One slope for all tags; or, given that `common` one, a slope near it for each."""
    tags, start, loss = y.shape[1], offset, logistic(y, task)
    shared = np.ones((tags, 1)) if common is None else np.eye(tags)
    home, pull = (np.ones(tags), 0.1 / tags) if common is None else (common, POOLING)
    slope = home

    def objective(slope: ln.Array, offset: ln.Array) -> tuple[float, ln.Array]:
        total, error = loss(z * slope + offset)
        return total + (
            pull * np.square(slope - home).sum() + np.square(offset - start).sum() / 10
        ) / 2, error

    best, error = objective(slope, offset)
    for _ in range(30):
        p = error + y
        weight = p if task == "multiclass" else p * (1 - p)
        cross = np.diag((weight * z).sum(axis=0))
        hessian = np.block(
            [
                [np.diag((weight * z * z).sum(axis=0) + pull), cross],
                [cross, np.diag(weight.sum(axis=0) + 0.1)],
            ]
        )
        if task == "multiclass":
            both = np.hstack([p * z, p])
            hessian -= both.T @ both
        gradient = np.append(
            (error * z).sum(axis=0) + pull * (slope - home), error.sum(axis=0) + (offset - start) / 10
        )
        free = np.block([[shared, np.zeros((tags, tags))], [np.zeros(shared.shape), np.eye(tags)]])
        step = free @ np.linalg.solve(free.T @ hessian @ free, free.T @ gradient)
        for size in 0.5 ** np.arange(8):
            moved = np.maximum(slope - size * step[:tags], 0.02), offset - size * step[tags:]
            total, tried = objective(*moved)
            if total < best:
                break
        else:
            break
        (slope, offset), error, gain, best = moved, tried, best - total, total
        if gain < 1e-5 * best:
            break
    return slope, offset
