"""Trying candidates on the inner folds, and keeping those that help."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.auto.ridge import Ridge, Smoothing
from linernotes_plugins.classifiers.margins import Margins
from linernotes_plugins.classifiers.validation import Inner, Judged

Fit: TypeAlias = Callable[["ln.Table"], Margins]

# A candidate that brings in something new must gain this many standard errors.
EVIDENCE = 1.0
# A costly candidate is given up once it has under this share of the best one's skill.
PROMISE = 0.9
NOISE_STEP, NOISE_LIMITS = 4.0, (0.01, 70.0)


@attrs.frozen(eq=False)
class Candidate:
    """`judged` is None for one that was given up before its last fold."""

    name: str
    fit: Fit
    judged: Judged | None


@attrs.define
class Selection:
    """The candidates so far, each one's share of the average, and how that average does."""

    inner: Inner
    candidates: list[Candidate] = attrs.field(factory=list)
    shares: dict[str, float] = attrs.field(factory=dict)
    average: Judged | None = None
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
                rival = self.inner.judge(self.average.margins[: len(so_far)]).loss
                if 1 - self.inner.judge(so_far).loss < PROMISE * (1 - rival):
                    return self.record(name, fit, None)
        return self.record(name, fit, self.inner.judge(np.vstack(scores)))

    def record(self, name: str, fit: Fit, judged: Judged | None) -> Candidate:
        self.candidates.append(Candidate(name, fit, judged))
        return self.candidates[-1]

    def offer(self, candidate: Candidate, evidence: float = EVIDENCE) -> None:
        """Give the candidate an equal share if that helps, and more while more helps beyond doubt."""
        if candidate.judged is None:
            return
        if self.average is None:
            self.shares, self.average = {candidate.name: 1.0}, candidate.judged
            return
        others, equal = self.shares, 1 / (len(self.shares) + 1)
        for share in sorted({equal, 0.5, 0.8, 1.0}):
            shares = {name: own * (1 - share) for name, own in others.items() if share < 1}
            judged = self._averaged(shares := shares | {candidate.name: share})
            if self.inner.gain(self.average, judged) > (evidence if share == equal else EVIDENCE):
                self.shares, self.average = shares, judged

    def _averaged(self, shares: dict[str, float]) -> Judged:
        parts = [shares[c.name] * c.judged.margins for c in self.candidates if c.judged and c.name in shares]
        return self.inner.judge(np.sum(parts, axis=0))

    def table(self) -> list[dict[str, Any]]:
        return [
            {"name": c.name, "skill": c.judged and 1 - c.judged.loss, "share": self.shares.get(c.name, 0.0)}
            for c in self.candidates
        ]


def smoothest(inner: Inner, ridge: Callable[[ln.Table], Ridge], start: Smoothing) -> tuple[Smoothing, Judged]:
    """The best smoothing that a walk from `start` finds, one setting at a time."""
    ridges = [ridge(inner.train.take(rows)) for rows, _ in inner.folds]
    kernels = [each.kernel(inner.train.x[held]) for each, (_, held) in zip(ridges, inner.folds)]
    known: dict[Smoothing, Judged] = {}

    def judged(smoothing: Smoothing) -> Judged:
        if smoothing not in known:
            known[smoothing] = inner.judge(
                np.vstack([k @ r.weights(smoothing) for k, r in zip(kernels, ridges)])
            )
        return known[smoothing]

    def better(old: Smoothing, evidence: float, **change: float) -> Smoothing:
        new = attrs.evolve(old, **change)
        return new if inner.gain(judged(old), judged(new)) > evidence else old

    def walk(best: Smoothing) -> Smoothing:
        for step in (NOISE_STEP, 1 / NOISE_STEP):
            while NOISE_LIMITS[0] <= (noise := best.noise * step) <= NOISE_LIMITS[1]:
                if better(best, EVIDENCE / 2, noise=noise) is best:
                    break
                best = attrs.evolve(best, noise=noise)
        return best

    best = walk(start)
    best = better(best, EVIDENCE, kinship=0.0)
    for sharing in (0.0, 4.0) if best.sharing else ():
        best = better(best, EVIDENCE, sharing=sharing)
    best = walk(best)
    return best, judged(best)
