"""Trying candidates on the inner folds, and keeping those that help."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.auto.ridge import Ridge, Smoothing
from linernotes_plugins.classifiers.margins import Scalable
from linernotes_plugins.classifiers.validation import Calibrated, InnerFolds

Fit: TypeAlias = Callable[["ln.Table"], Scalable]

# A candidate that brings in something new must gain this many standard errors.
EVIDENCE = 1.0
# A costly candidate is given up once it has under this share of the best one's skill.
PROMISE = 0.9
# The walk multiplies or divides the ridge penalty by this step, within these limits.
NOISE_STEP, NOISE_LIMITS = 4.0, (0.01, 70.0)


@attrs.frozen(eq=False)
class Candidate:
    """`scored` is None for one that was given up before its last fold."""

    name: str
    fit: Fit
    scored: Calibrated | None


@attrs.define
class Selection:
    """The candidates so far, each one's share of the average, and how that average does."""

    inner: InnerFolds
    candidates: list[Candidate] = attrs.field(factory=list)
    shares: dict[str, float] = attrs.field(factory=dict)
    average: Calibrated | None = None
    skipped: str = ""

    def scores(self, fit: Fit) -> Iterator[ln.Array]:
        train = self.inner.train
        return (fit(train.take(rows)).margins(train.x[held]) for rows, held in self.inner.folds)

    def measure(self, name: str, fit: Fit, *, costly: bool = False) -> Candidate:
        scores: list[ln.Array] = []
        for found in self.scores(fit):
            scores.append(found)
            so_far = np.vstack(scores)
            if costly and self.average and len(scores) < len(self.inner.folds):
                rival = self.inner.calibrated(self.average.margins[: len(so_far)]).loss
                if 1 - self.inner.calibrated(so_far).loss < PROMISE * (1 - rival):
                    return self.record(name, fit, None)
        return self.record(name, fit, self.inner.calibrated(np.vstack(scores)))

    def record(self, name: str, fit: Fit, scored: Calibrated | None) -> Candidate:
        self.candidates.append(Candidate(name, fit, scored))
        return self.candidates[-1]

    def offer(self, candidate: Candidate, evidence: float = EVIDENCE) -> None:
        """Give the candidate an equal share if that helps, and more while more helps beyond doubt."""
        if candidate.scored is None:
            return
        if self.average is None:
            self.shares, self.average = {candidate.name: 1.0}, candidate.scored
            return
        others, equal = self.shares, 1 / (len(self.shares) + 1)
        for share in sorted({equal, 0.5, 0.8, 1.0}):
            shares = {name: own * (1 - share) for name, own in others.items() if share < 1}
            scored = self._averaged(shares := shares | {candidate.name: share})
            if self.inner.gain(self.average, scored) > (evidence if share == equal else EVIDENCE):
                self.shares, self.average = shares, scored

    def _averaged(self, shares: dict[str, float]) -> Calibrated:
        parts = [shares[c.name] * c.scored.margins for c in self.candidates if c.scored and c.name in shares]
        return self.inner.calibrated(np.sum(parts, axis=0))

    def table(self) -> list[dict[str, Any]]:
        return [
            {"name": c.name, "skill": c.scored and 1 - c.scored.loss, "share": self.shares.get(c.name, 0.0)}
            for c in self.candidates
        ]


def tune_smoothing(
    inner: InnerFolds, ridge: Callable[[ln.Table], Ridge], start: Smoothing
) -> tuple[Smoothing, Calibrated]:
    """The best smoothing that a walk from `start` finds, one setting at a time."""
    ridges = [ridge(inner.train.take(rows)) for rows, _ in inner.folds]
    kernels = [each.kernel(inner.train.x[held]) for each, (_, held) in zip(ridges, inner.folds)]
    known: dict[Smoothing, Calibrated] = {}

    def scored(smoothing: Smoothing) -> Calibrated:
        if smoothing not in known:
            known[smoothing] = inner.calibrated(
                np.vstack([k @ r.weights(smoothing) for k, r in zip(kernels, ridges)])
            )
        return known[smoothing]

    def better(old: Smoothing, evidence: float, **change: float) -> Smoothing:
        new = attrs.evolve(old, **change)
        return new if inner.gain(scored(old), scored(new)) > evidence else old

    def walk(best: Smoothing) -> Smoothing:
        for step in (NOISE_STEP, 1 / NOISE_STEP):
            while NOISE_LIMITS[0] <= (noise := best.noise * step) <= NOISE_LIMITS[1]:
                if better(best, EVIDENCE / 2, noise=noise) is best:
                    break
                best = attrs.evolve(best, noise=noise)
        return best

    best = walk(start)
    best = better(best, EVIDENCE, group_variance=0.0)
    for sharing in (0.0, 4.0) if best.sharing else ():
        best = better(best, EVIDENCE, sharing=sharing)
    best = walk(best)
    return best, scored(best)
