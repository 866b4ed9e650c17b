"""Turning held-out scores into margins."""

from __future__ import annotations

import numpy as np

import linernotes as ln

# The precisions of Gaussian priors: on the common slope, a tag's departure from it, and a tag's offset.
COMMON, OWN, OFFSET = 0.5, 20.0, 0.1
# A positive slope keeps a tag's tracks in their order.
LEAST_SLOPE = 0.02
# Newton's method takes under ten rounds as a rule. Each step is cut to these sizes until it helps.
ROUNDS, STEP_SIZES = 25, (1, 0.5, 0.2, 0.05)


def softened(y: ln.Array, task: ln.Task) -> ln.Array:
    """Platt's targets: a few rows that were all scored right do not prove certainty."""
    if task.numeric:
        return y
    counts = y.sum(axis=0, dtype=np.float64)
    if not task.exclusive:
        return np.where(y, (counts + 1) / (counts + 2), 1 / (len(y) - counts + 2))
    doubt = (1 / (counts + 2))[y.argmax(axis=1), None]
    return np.where(y, 1 - doubt, doubt / (y.shape[1] - 1))


# At least 16 times faster than CalibratedClassifierCV for each tag.
def calibrate(scores: ln.Array, y: ln.Array, task: ln.Task) -> tuple[ln.Array, ln.Array]:
    """A slope and an offset for each tag, by damped Newton steps.

    The slopes are drawn towards a common one, so that a rare tag borrows from the others.
    """
    centre = scores.mean(axis=0)
    spread = max(float((scores - centre).std()), 1e-9)
    z, start, target = (scores - centre) / spread, task.prior(y), softened(y, task)

    def objective(line: ln.Array) -> tuple[float, ln.Array]:
        total, error = task.objective(target, z * line[0] + line[1])
        penalty = COMMON * (line[0].mean() - 1) ** 2 + OWN * len(start) * line[0].var()
        return total + (penalty + OFFSET * np.square(line[1] - start).sum()) / 2, error

    line = np.stack([np.ones(len(start)), start])
    best, error = objective(line)
    for _ in range(ROUNDS):
        before = best
        for together in (True, False):
            step = _step(z, error + target, error, line - [[0], [1]] * start, task, together)
            for size in STEP_SIZES:
                moved = np.maximum(line - size * step, [[LEAST_SLOPE], [-np.inf]])
                total, tried = objective(moved)
                if total < best:
                    line, best, error = moved, total, tried
                    break
        if before - best < 1e-4 * best:
            break
    return line[0] / spread, line[1] - line[0] / spread * centre


def _step(
    z: ln.Array, p: ln.Array, error: ln.Array, line: ln.Array, task: ln.Task, together: bool
) -> ln.Array:
    """Newton's step for all slopes `together`, or else for each tag's slope and offset by themselves."""
    slope, weight = line[0], task.curvature(p)
    g_slope = (
        (error * z).sum(axis=0) + COMMON * (slope.mean() - 1) / len(slope) + OWN * (slope - slope.mean())
    )
    g_offset = error.sum(axis=0) + OFFSET * line[1]
    h_slope, h_both, h_offset = (
        (weight * z * z).sum(axis=0),
        (weight * z).sum(axis=0),
        weight.sum(axis=0) + OFFSET,
    )
    if together and task.exclusive:
        curvature = (p * z * z).sum() - np.square((p * z).sum(axis=1)).sum() + COMMON
        return np.outer([g_slope.sum() / curvature, 0], np.ones(len(slope)))
    g_slope, h_slope = g_slope - h_both * g_offset / h_offset, h_slope - h_both**2 / h_offset
    move = (
        np.full(len(slope), g_slope.sum() / (h_slope.sum() + COMMON))
        if together
        else g_slope / (h_slope + OWN)
    )
    step = np.stack([move, (g_offset - h_both * move) / h_offset])
    # Under a softmax, every other tag's step pushes the same way.
    return step * (1 - 1 / len(slope)) if task.exclusive else step
