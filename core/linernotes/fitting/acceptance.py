"""What out-of-fold predictions decide: when a tag is given or accepted, and a value's interval."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.tasks.task import Task

PRECISION = 0.85
# A curve keeps at most this many cuts.
CUTS = 200
# The share of held-out values that a numeric prediction's interval holds.
COVERAGE = 0.9


@attrs.frozen(eq=False)
class Acceptance:
    """For each tag, a curve of cuts through the out-of-fold scores of the tracks that were given it.

    A curve's rows are cuts from the highest down: the score, how many tracks reach it, how many of those are
    right, and a cautious estimate of that share. `tracks` were scored in all. A model without curves accepts
    every tag from the score `fixed` on.
    """

    curves: Sequence[Array]
    tracks: int = 0
    precision: float = PRECISION
    fixed: float | None = None

    @classmethod
    def fit(
        cls, task: Task, y: Array, proba: Array, chosen: Array, groups: Array, precision: float
    ) -> "Acceptance":
        given, z = chosen & ~np.isnan(y), caution(task, y.shape[1])
        curves = [_curve(proba[rows, j], y[rows, j] == 1, groups[rows], z) for j, rows in enumerate(given.T)]
        return cls(curves, len(y), precision)

    def thresholds(self, precision: float | None = None) -> Array:
        """The lowest score from which each tag is right often enough; infinite for one that never is."""
        wanted = self.precision if precision is None else precision
        lowest = [curve[curve[:, 3] >= wanted, 0].min(initial=np.inf) for curve in self.curves]
        return np.array(lowest) if self.fixed is None else np.full(len(lowest), self.fixed)

    def counts(self, scores: Array | float) -> Array:
        """For each tag: how many out-of-fold tracks reach a score, and how many of those are right."""
        least = np.broadcast_to(scores, len(self.curves))
        return np.array(
            [c[c[:, 0] >= own, 1:3].max(axis=0, initial=0) for c, own in zip(self.curves, least)], int
        )


def caution(task: Task, tags: int) -> float:
    """By how many standard errors a precision must be reached, since the best cut of many is a lucky one.

    Independent tags each have their own chance of luck, so beyond four they share that of one standard error.
    """
    normal = NormalDist()
    return 1.0 if task.exclusive or tags <= 4 else -normal.inv_cdf(normal.cdf(-1) * 4 / tags)


def _curve(scores: Array, right: Array, groups: Array, z: float) -> Array:
    order = np.argsort(-scores, kind="stable")
    scores, right, groups = scores[order], right[order], groups[order]
    count, hits = np.arange(1.0, len(scores) + 1), right.cumsum()
    # An artist's tracks are partly one piece of evidence: the k-th adds 2k - 1 to the sum of squared sizes.
    by_group = np.argsort(groups, kind="stable")
    earlier = np.empty(len(groups))
    earlier[by_group] = np.arange(len(groups)) - np.searchsorted(groups[by_group], groups[by_group])
    effective = count / np.sqrt((2 * earlier + 1).cumsum() / count)
    # The lower end of Wilson's interval.
    share, spread = hits / count, z**2 / effective
    cautious = (share + spread / 2 - np.sqrt(spread * (share * (1 - share) + spread / 4))) / (1 + spread)
    cuts = np.flatnonzero(np.diff(scores, append=-1))
    kept = (
        cuts[np.unique(np.geomspace(1, len(cuts), CUTS).round().astype(int)) - 1]
        if len(cuts) > CUTS
        else cuts
    )
    return np.column_stack([scores, count, hits, cautious])[kept]


def least_tracks(precision: float, task: Task, tags: int) -> int:
    """How many right tracks by different artists, with no wrong one, show a precision."""
    return math.ceil(caution(task, tags) ** 2 * precision / (1 - precision))


def best_thresholds(y: Array, proba: Array) -> Array:
    """For each tag, the threshold with the best F1.

    A tag with under three rows cannot show one, and takes 0.5.
    """
    thresholds = np.full(y.shape[1], 0.5)
    for tag in np.flatnonzero((y == 1).sum(axis=0) >= 3):
        order = np.argsort(-proba[:, tag])
        order = order[~np.isnan(y[order, tag])]
        falling, truth = proba[order, tag], y[order, tag]
        f1 = 2 * truth.cumsum() / (np.arange(1, len(truth) + 1) + truth.sum())
        below = np.append(falling[1:], 0)
        cut = np.where(falling > below, f1, -1).argmax()
        thresholds[tag] = max((falling[cut] + below[cut]) / 2, 1e-6)
    return thresholds


def half_widths(y: Array, predicted: Array) -> Array:
    """Each standardised target's conformal interval (Vovk et al., 2005): the error that few tracks exceed."""
    widths = []
    for errors in np.abs(predicted - y).T:
        errors = np.sort(errors[~np.isnan(errors)])
        rank = int(np.ceil(COVERAGE * (len(errors) + 1)))
        # With too few errors to rank, the targets' own spread is all there is to go by.
        blind = max([NormalDist().inv_cdf((1 + COVERAGE) / 2), *errors[-1:]])
        widths.append(errors[rank - 1] if rank <= len(errors) else blind)
    return np.array(widths)
