"""Support vector machines, one for each tag."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import ClassVar, Literal

import attrs
import numpy as np
from attrs.validators import ge, gt, in_, le, optional

import linernotes as ln
from linernotes_plugins.classifiers.kernels import KernelMachine, blocks, kernel_matrix, whitener
from linernotes_plugins.classifiers.linear_solver import solve_linear, squared_hinge
from linernotes_plugins.classifiers.margins import Affine
from linernotes_plugins.classifiers.validation import InnerFolds

# The exact solver's time grows with the square of the rows, or faster.
EXACT_ROWS = 5_000
# A longer table is mapped onto this many rows (Nyström), where the solver soon stops gaining accuracy.
LANDMARKS, LANDMARK_STEPS = 1_500, 60
# Classes that overlap under a large `c` can take the exact solver hours to settle.
STEPS_PER_ROW = 100


@attrs.frozen(kw_only=True)
class Svm(ln.Classifier):
    """Support vector machine with a linear, polynomial or RBF kernel.

    `c` is the cost of a margin error. `gamma` defaults to one over the columns' total variance, so it
    follows a weighter, and is multiplied by `sharpness`. `degree` is the polynomial's. Predictions are
    calibrated on grouped inner folds.
    """

    name: ClassVar[str] = "svm"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    kernel: Literal["rbf", "polynomial", "linear"] = attrs.field(
        default="rbf", validator=in_(("rbf", "polynomial", "linear"))
    )
    c: float = attrs.field(default=3.0, validator=gt(0))
    gamma: float | None = attrs.field(default=None, validator=optional(gt(0)))
    sharpness: float = attrs.field(default=1.0, validator=gt(0))
    degree: int = attrs.field(default=3, validator=[ge(1), le(8)])

    @property
    def kind(self) -> Literal["linear", "kernel"]:
        return "linear" if self.kernel == "linear" else "kernel"

    def search_space(self) -> Mapping[str, ln.Range | ln.Choice]:
        space = {"c": ln.Range(0.1, 100, log=True)}
        if self.kernel != "linear":
            space["sharpness"] = ln.Range(0.1, 4, log=True)
        return space | ({"degree": ln.Range(2, 4, integer=True)} if self.kernel == "polynomial" else {})

    def fit(self, train: ln.Table, context: ln.Context) -> Affine | KernelMachine:
        machine, inner = (
            self._solve(train.x, train.y, train.task, context.seed),
            InnerFolds.of(train, context, 3),
        )
        if not inner.folds:
            return machine
        scores = [
            self._solve(train.x[fit], train.y[fit], train.task, context.seed).margins(train.x[held])
            for fit, held in inner.folds
        ]
        scored = inner.calibrated(np.vstack(scores))
        machine = machine.scaled(scored.slope)
        return attrs.evolve(machine, bias=machine.bias + scored.offset)

    def _solve(self, x: ln.Array, y: ln.Array, task: ln.Task, seed: int) -> Affine | KernelMachine:
        centre, variance = x.mean(axis=0, dtype=np.float64), x.var(axis=0).astype(np.float64)
        gamma = self.sharpness * (self.gamma or 1 / max(float(variance.sum()), 1e-12))
        degree = {"rbf": 0, "linear": 1, "polynomial": self.degree}[self.kernel]
        loss = partial(task.objective, y) if task.numeric else squared_hinge(y)
        if len(x) <= EXACT_ROWS:
            wide = x.astype(np.float64)
            weights, bias = _dual(kernel_matrix(wide, wide, gamma, degree), y, task, self.c)
            used = weights.any(axis=1)
            support, weights = x[used], weights[used]
            if self.kernel == "linear":
                return Affine(task, gamma * support.T @ weights, bias + weights.sum(axis=0), centre)
        elif self.kernel == "linear":
            return Affine(task, *solve_linear(x, y.shape[1], loss, self.c * gamma), centre)
        else:
            support = x[np.random.default_rng(seed).choice(len(x), LANDMARKS, replace=False)]
            mapping = whitener(kernel_matrix(support.astype(np.float64), support, gamma, degree)).astype(
                np.float32
            )
            mapped = np.vstack(
                [kernel_matrix(x[p], support, gamma, degree) @ mapping for p in blocks(len(x), LANDMARKS)]
            )
            weights, bias = solve_linear(mapped, y.shape[1], loss, self.c, steps=LANDMARK_STEPS)
            weights = mapping @ weights
        return KernelMachine(task, support, weights, bias, centre, variance, gamma, degree)

    def load(self, folder: Path) -> Affine | KernelMachine:
        return (Affine if self.kernel == "linear" else KernelMachine).load(folder)


def _dual(gram: ln.Array, y: ln.Array, task: ln.Task, c: float) -> tuple[ln.Array, ln.Array]:
    """Each row's weight for each tag or numeric target, and the biases."""
    import warnings

    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC, SVR

    weights, bias = np.zeros(y.shape), y[0].astype(np.float64) if task.numeric else 2.0 * y[0] - 1
    machine = SVR if task.numeric else partial(SVC, random_state=0)
    for tag in np.flatnonzero(np.ptp(y, axis=0)):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            solver = machine(C=c, kernel="precomputed", max_iter=STEPS_PER_ROW * len(y))
            solver.fit(gram, y[:, tag])
        weights[solver.support_, tag], bias[tag] = solver.dual_coef_[0], solver.intercept_[0]
    return weights, bias


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Svm)
