"""What either search hands back, and the steps that they share."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

import attrs
import numpy as np

import linernotes as ln

from ..composites import Composite, Composites
from .candidates import Candidate, CandidatePool


@attrs.frozen
class Run:
    """A finished pool, without the rows that it was scored on."""

    scored: Sequence[Candidate]
    offered: int
    generations: int
    stopped: str

    @classmethod
    def of(cls, pool: CandidatePool) -> Run:
        return cls(pool.scored, pool.offered, pool.generations, pool.stopped)


@attrs.frozen
class Added:
    """A formula from the run of that number, if from any, and the held-out scores without it and with it."""

    composite: Composite
    run: int | None
    before: ln.Score
    after: ln.Score
    confirmed: bool


@attrs.frozen(eq=False)
class Search:
    """`held_out` has the predictions without and with everything added."""

    runs: Sequence[Run] = ()
    added: Sequence[Added] = ()
    held_out: Sequence[ln.HeldOut] = ()


def by_track(parts: Sequence[ln.Rows], predicted: Sequence[ln.Array], share: float) -> ln.HeldOut:
    """Pool the predictions for each held-out part by track. The parts are this `share` of all the rows."""
    tracks = np.concatenate([part.tracks for part in parts])
    first, task = np.unique(tracks, return_index=True)[1], parts[0].task
    y, pooled = (ln.pooled(np.vstack(each), tracks) for each in ([part.y for part in parts], predicted))
    groups = np.concatenate([part.groups for part in parts])[first]
    # Rows that are all of one group were split by track.
    groups = groups if np.ptp(groups) else tracks[first]
    folds = np.repeat(np.arange(len(parts)), [len(part) for part in parts])[first]
    return ln.HeldOut(
        task, y, pooled, task.decide(pooled), np.unique(groups, return_inverse=True)[1], folds, share
    )


def next_name(table: ln.Table) -> str:
    taken = set(table.names)
    return next(name for k in count(1) if (name := f"gp.f{k}") not in taken)


def extended(composite: Composite, train: ln.Table, *others: ln.Table) -> list[ln.Table]:
    """The tables with the formula's column, scaled with the figures of the first."""
    transform = Composites.over(train, [composite])
    scaler, features = ln.Scaler.fit(transform.apply(train.x)), tuple(transform.features())
    return [table.extended(scaler.apply(transform.apply(table.x)), features) for table in (train, *others)]
