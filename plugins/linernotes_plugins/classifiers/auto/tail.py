"""Flattening the highest scores, where a track's likeness to one prolific artist makes a model too sure."""

from __future__ import annotations

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.calibration import calibrate
from linernotes_plugins.classifiers.margins import require

# The knee lies this far above a tag's usual log-odds.
KNEE = 1.0
# The gradients that are tried above it, in turn.
GRADIENTS = (0.6, 0.4, 0.25, 0.15)
# The log-likelihood that a flatter tail must gain.
EVIDENCE = 3.0
# Above its ceiling a margin rises this fast: enough to keep tracks in order.
CEILING_GRADIENT = 0.1
# On MTG-Jamendo's moods, lower ceilings made log loss worse.
LOWEST_CEILING = 0.25


@attrs.frozen(eq=False)
class Tail:
    """A margin rises `gradient` times as fast above its tag's `knee`, and hardly above its `ceiling`."""

    knee: ln.Array
    gradient: float = 1.0
    ceiling: ln.Array | float = np.inf

    def __attrs_post_init__(self) -> None:
        require(np.isfinite(self.knee).all() and 0 < self.gradient <= 1, "numbers")
        require(
            np.shape(self.ceiling) in ((), self.knee.shape) and np.all(self.ceiling > -np.inf), "ceilings"
        )

    def apply(self, margins: ln.Array) -> ln.Array:
        margins = margins - (1 - self.gradient) * np.maximum(margins - self.knee, 0)
        return margins - (1 - CEILING_GRADIENT) * np.maximum(margins - self.ceiling, 0)

    def shared(self, values: ln.Array, base: ln.Array) -> tuple[ln.Array, ln.Array]:
        """The contributions shrink in proportion, so that they add up to the flattened margin."""
        change = values.sum(axis=2)
        kept = self.apply(base + change) - self.apply(base)
        factor = np.divide(kept, change, out=np.ones(change.shape), where=np.abs(change) > 1e-9)
        return values * factor[:, :, None], self.apply(base)


def fit_tail(
    margins: ln.Array, y: ln.Array, groups: ln.Array, task: ln.Task
) -> tuple[ln.Array, ln.Array, Tail]:
    """Return a slope and an offset for calibrated held-out margins, and the tail to apply after them."""
    knee = task.prior(y) + KNEE
    best, slope, offset, tail = (
        task.objective(y, margins)[0],
        np.ones(len(knee)),
        np.zeros(len(knee)),
        Tail(knee),
    )
    if task.exclusive or task.numeric:
        return slope, offset, tail
    for gradient in GRADIENTS:
        bent = Tail(knee, gradient).apply(margins)
        line = calibrate(bent, y, task)
        if (total := task.objective(y, bent * line[0] + line[1])[0]) > best - EVIDENCE:
            break
        best, (slope, offset), tail = total, line, Tail(knee * line[0] + line[1], gradient)
    ceiling = np.array([best_precision(scores, truth, groups) for scores, truth in zip(margins.T, y.T)])
    return slope, offset, attrs.evolve(tail, ceiling=task.margins(np.maximum(ceiling, LOWEST_CEILING)))


def best_precision(scores: ln.Array, truth: ln.Array, groups: ln.Array) -> float:
    """Return the highest precision that a tag's held-out scores show above any threshold.

    A group counts once, by its highest-scoring row. The count starts with ln(1 / the tag's share) misses, so
    a rare tag needs more groups to be believed, and a few lucky ones at the top prove little.
    """
    order = np.argsort(-scores, kind="stable")
    hits = truth[order[np.sort(np.unique(groups[order], return_index=True)[1])]].cumsum()
    share = (truth.sum() + 0.5) / (len(truth) + 1)
    return float(max(share, (hits / (np.arange(1, len(hits) + 1) - np.log(share))).max()))
