"""Penalised linear models for all tags at once, by L-BFGS."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.margins import Affine

# From margins, the summed loss and its gradient.
Loss: TypeAlias = Callable[["ln.Array"], tuple[float, "ln.Array"]]

# Above this many cells, products are taken in float32, which halves their time and memory.
DOUBLE_CELLS = 2_000_000

# The prior variance of a margin, which the columns share between them: for log-odds, and for a standardised
# number, where it is relative to the noise. Both are empirical.
TAG_VARIANCE, VALUE_VARIANCE = 10.0, 2.0
# The preconditioner's guess at a row's curvature, which for log loss is at most 0.25.
CURVATURE = 0.1


def fit_linear(train: ln.Table, c: float | None = None) -> Affine:
    """Fit logistic or ridge regression. By default the penalty 1 / `c` grows with the table's width."""
    variance = VALUE_VARIANCE if train.task.numeric else TAG_VARIANCE
    c = c or variance / max(float(train.x.var(axis=0).sum()), 1e-6)
    weights, bias = solve_linear(train.x, len(train.tags), partial(train.task.objective, train.y), c)
    return Affine(train.task, weights, bias, train.x.mean(axis=0, dtype=np.float64))


def squared_hinge(y: ln.Array) -> Loss:
    signs = 2 * y.astype(np.float32) - 1

    def loss(margins: ln.Array) -> tuple[float, ln.Array]:
        short = np.maximum(1 - signs * margins, 0)
        return float(np.square(short).sum(dtype=np.float64)), -2 * signs * short

    return loss


# With the squared hinge, 3 to 11 times faster than LinearSVC for each tag; slower with other losses.
def solve_linear(x: ln.Array, tags: int, loss: Loss, c: float, steps: int = 200) -> tuple[ln.Array, ln.Array]:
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
    stretch = 1 / np.sqrt(CURVATURE * np.append(spread, len(x)) + np.append(np.full(len(spread), 1 / c), 0))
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
