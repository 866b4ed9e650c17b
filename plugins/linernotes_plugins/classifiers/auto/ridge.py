"""Kernel ridge regression on the tags, with an effect of each group that is fitted and then discarded."""

from __future__ import annotations

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.auto.kernel_model import KernelModel, exponential_kernel
from linernotes_plugins.classifiers.auto.metrics import Metric
from linernotes_plugins.classifiers.kernels import blocks
from linernotes_plugins.column_statistics import standardised

# A longer table keeps only some rows as landmarks (Nyström), and still learns from all of them.
EXACT_ROWS = 4_000
LANDMARKS = 2_000


@attrs.frozen
class Smoothing:
    """`noise` is the ridge penalty. `group_variance` is what a group's rows share, relative to it.

    `sharing` shrinks the weak patterns across tags, so that a rare tag leans on those that go with it.
    """

    noise: float = 0.1
    group_variance: float = 0.0
    sharing: float = 0.0

    @classmethod
    def usual(cls, train: ln.Table) -> Smoothing:
        """Where a search starts. The numbers are empirical, and the search moves on from them.

        Group effects need several groups for each tag, or they would absorb it.
        """
        sizes = np.unique(train.groups, return_counts=True)[1]
        typical = float(sizes @ sizes / sizes.sum())
        return cls(
            noise=0.25 if train.task.exclusive or train.task.numeric or len(train) < 1000 else 4.0,
            group_variance=1.5 / typical
            if typical > 1.5 and len(sizes) >= 4 * min(len(train.tags), 10)
            else 0.0,
            sharing=1.0 if len(train.tags) > 2 else 0.0,
        )


# At most 1.4 times faster than KernelRidge, which has no group effects.
class Ridge:
    """The kernel of one table under one metric, ready to be solved for any smoothing."""

    def __init__(self, train: ln.Table, metric: Metric, exact: bool, seed: int) -> None:
        self.train, self.metric, self.exact = train, metric, exact or len(train) <= LANDMARKS
        self.centre = train.x.mean(axis=0, dtype=np.float64)
        chosen = (
            slice(None) if self.exact else np.random.default_rng(seed).permutation(len(train))[:LANDMARKS]
        )
        self.support = (train.x[chosen] - self.centre).astype(np.float32)
        self._stored = self.support.astype(np.float64)
        self._lengths = metric.lengths(self._stored)
        self.gram = self.kernel(train.x[chosen])
        self.targets = standardised(train.y)
        self._moments: dict[float, tuple[ln.Array, ln.Array]] = {}
        self._solved: dict[tuple[float, float], ln.Array] = {}

    def kernel(self, x: ln.Array) -> ln.Array:
        """The added constant stands for an intercept."""
        result = exponential_kernel(self.metric, x - self.centre, self._stored, self._lengths)
        result += 1
        return result

    def weights(self, smoothing: Smoothing) -> ln.Array:
        key = smoothing.noise, smoothing.group_variance
        if key not in self._solved:
            self._solved[key] = self._solve(*key)
        weights = self._solved[key]
        if smoothing.sharing:
            fitted = self.gram @ weights
            _, size, patterns = np.linalg.svd(fitted - fitted.mean(axis=0), full_matrices=False)
            kept = size**2 / np.maximum(size**2 + smoothing.sharing * np.mean(size**2), 1e-30)
            weights = (weights @ patterns.T * kept) @ patterns
        return weights

    def model(self, smoothing: Smoothing) -> KernelModel:
        weights, metric = self.weights(smoothing), (part[None] for part in attrs.astuple(self.metric))
        return KernelModel(
            self.train.task, self.centre, self.support, weights.sum(axis=0), weights[None], *metric
        )

    def _solve(self, noise: float, group_variance: float) -> ln.Array:
        from scipy.linalg import cho_factor, cho_solve

        if self.exact:
            system, right = self.gram.copy(), self.targets
            if group_variance:
                system[self.train.groups[:, None] == self.train.groups] += noise * group_variance
            system[np.diag_indices(len(system))] += noise
        else:
            if group_variance not in self._moments:
                self._moments[group_variance] = self._accumulate(group_variance)
            products, right = self._moments[group_variance]
            system = products + noise * self.gram
            # Two landmarks may be the same point.
            system[np.diag_indices(len(system))] *= 1 + 1e-10
        return cho_solve(
            cho_factor(system.T, overwrite_a=True, check_finite=False), right, check_finite=False
        )

    def _accumulate(self, group_variance: float) -> tuple[ln.Array, ln.Array]:
        """The normal equations. Taking part of its group's mean from each row removes the group effect.

        The long sums are in float32, over the kernel less its usual level, which a column of ones restores.
        """
        order, width = np.argsort(self.train.groups, kind="stable"), len(self.support)
        metric = Metric(*(part.astype(np.float32) for part in attrs.astuple(self.metric)))
        level, lengths = self.gram.mean(axis=0), metric.lengths(self.support)
        sums = np.zeros((width + 1 + self.targets.shape[1],) * 2)
        for part in blocks(len(order), width // 2):
            rows = order[part]
            kernel = exponential_kernel(
                metric, (self.train.x[rows] - self.centre).astype(np.float32), self.support, lengths
            )
            kernel -= (level - 1).astype(np.float32)
            block = np.hstack([kernel, np.ones((len(rows), 1)), self.targets[rows]], dtype=np.float32)
            if group_variance:
                _, starts, sizes = np.unique(self.train.groups[rows], return_index=True, return_counts=True)
                share = ((1 - 1 / np.sqrt(1 + group_variance * sizes)) / sizes).astype(np.float32)
                for members, own in zip(np.split(block, starts[1:]), share):
                    members -= own * members.sum(axis=0)
            sums += block.T @ block
        # This outweighs the rounding, so that the system stays positive definite.
        sums[np.diag_indices(width + 1)] += 1e-6 * np.linalg.norm(sums[:width, :width])
        sums[:width] += np.outer(level, sums[width])
        sums[:, :width] += np.outer(sums[:, width], level)
        return sums[:width, :width], sums[:width, width + 1 :]
