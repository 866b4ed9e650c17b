"""Penalised linear models for all tags at once, by L-BFGS."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

import linernotes as ln

# From margins, the summed loss and its gradient.
Loss: TypeAlias = Callable[["ln.Array"], tuple[float, "ln.Array"]]

# Above this many cells, products are taken in float32, which halves their time and memory.
DOUBLE_CELLS = 2_000_000


def logistic(y: ln.Array, task: ln.Task) -> Loss:
    def loss(margins: ln.Array) -> tuple[float, ln.Array]:
        if task == "multiclass":
            margins = margins - margins.max(axis=1, keepdims=True)
            odds = np.exp(margins)
            total = odds.sum(axis=1, keepdims=True)
            normaliser, proba = np.log(total), odds / total
        else:
            small = np.exp(-np.abs(margins))
            normaliser = np.maximum(margins, 0) + np.log1p(small)
            proba = np.where(margins > 0, 1, small) / (1 + small)
        return float(normaliser.sum(dtype=np.float64) - (margins * y).sum(dtype=np.float64)), proba - y

    return loss


def squared_hinge(y: ln.Array) -> Loss:
    signs = 2 * y.astype(np.float32) - 1

    def loss(margins: ln.Array) -> tuple[float, ln.Array]:
        short = np.maximum(1 - signs * margins, 0)
        return float(np.square(short).sum(dtype=np.float64)), -2 * signs * short

    return loss


def descend(x: ln.Array, tags: int, loss: Loss, c: float, steps: int = 200) -> tuple[ln.Array, ln.Array]:
    """The weights (columns, tags) and the bias that minimise the loss plus |weights|² / 2c."""
    from scipy.optimize import minimize

    centre = x.mean(axis=0, dtype=np.float64)
    dtype = np.float64 if x.size <= DOUBLE_CELLS else np.float32
    design = x - centre.astype(dtype)
    # Whitening by a bound on the curvature makes correlated columns converge as fast as any.
    wide = x.shape[1] > len(x)
    spread, axes = np.linalg.eigh((design @ design.T if wide else design.T @ design).astype(np.float64))
    kept = spread > max(spread[-1], 1e-30) * 1e-10 if wide else slice(None)
    spread, axes = np.maximum(spread[kept], 0), axes[:, kept]
    axes = design.T @ axes / np.sqrt(spread) if wide else axes
    stretch = 1 / np.sqrt(0.1 * np.append(spread, len(x)) + np.append(np.full(len(spread), 1 / c), 0))
    design = design @ axes.astype(dtype)

    def objective(flat: ln.Array) -> tuple[float, ln.Array]:
        values = flat.reshape(-1, tags) * stretch[:, None]
        total, slope = loss(design @ values[:-1].astype(dtype) + values[-1].astype(dtype))
        gradient = np.vstack([design.T @ slope + values[:-1] / c, slope.sum(axis=0)])
        return total + np.square(values[:-1]).sum() / (2 * c), (gradient * stretch[:, None]).ravel()

    options = {"maxiter": steps, "ftol": 1e-7, "gtol": 1e-3}
    found = minimize(objective, np.zeros(len(stretch) * tags), jac=True, method="L-BFGS-B", options=options)
    values = found.x.reshape(-1, tags) * stretch[:, None]
    weights = axes @ values[:-1]
    return weights, values[-1] - centre @ weights
