"""Flattening the highest scores, where a track's likeness to one prolific artist makes a model too sure."""

from __future__ import annotations

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.calibration import calibrate, prior
from linernotes_plugins.classifiers.descent import logistic
from linernotes_plugins.classifiers.margins import require

# The knee lies this far above a tag's usual log-odds.
KNEE = 1.0
GRADIENTS = (0.6, 0.4, 0.25, 0.15)
# The log-likelihood that a flatter tail must gain.
EVIDENCE = 3.0


@attrs.frozen(eq=False)
class Tail:
    """Above its tag's `knee`, a margin rises only `gradient` times as fast. Tracks keep their order."""

    knee: ln.Array
    gradient: float = 1.0

    def __attrs_post_init__(self) -> None:
        require(np.isfinite(self.knee).all() and 0 < self.gradient <= 1, "numbers")

    def apply(self, margins: ln.Array) -> ln.Array:
        return margins - (1 - self.gradient) * np.maximum(margins - self.knee, 0)

    def shared(self, values: ln.Array, base: ln.Array) -> tuple[ln.Array, ln.Array]:
        """The contributions shrink in proportion, so that they add up to the flattened margin."""
        change = values.sum(axis=2)
        kept = self.apply(base + change) - self.apply(base)
        factor = np.divide(kept, change, out=np.ones(change.shape), where=np.abs(change) > 1e-9)
        return values * factor[:, :, None], self.apply(base)


def fit_tail(margins: ln.Array, y: ln.Array, task: ln.Task) -> tuple[ln.Array, ln.Array, Tail]:
    """A slope and an offset for calibrated held-out margins, and the tail to apply after them."""
    knee, loss = prior(y, task) + KNEE, logistic(y, task)
    best, found = loss(margins)[0], (np.ones(len(knee)), np.zeros(len(knee)), Tail(knee))
    for gradient in GRADIENTS if task == "multilabel" else ():
        bent = Tail(knee, gradient).apply(margins)
        slope, offset = calibrate(bent, y, task)
        if (total := loss(bent * slope + offset)[0]) > best - EVIDENCE:
            break
        best, found = total, (slope, offset, Tail(knee * slope + offset, gradient))
    return found
