"""What either search hands back, and the steps that they share."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

import attrs

import linernotes as ln

from ..composites import Composite, Composites
from .ledger import Candidate, Ledger


@attrs.frozen
class Run:
    """A finished ledger, without the rows that it was scored on."""

    scored: Sequence[Candidate]
    offered: int
    generations: int
    stopped: str

    @classmethod
    def of(cls, ledger: Ledger) -> Run:
        return cls(ledger.scored, ledger.offered, ledger.generations, ledger.stopped)


@attrs.frozen
class Added:
    """A formula from the run of that number, if from any, and the held-out scores without it and with it."""

    composite: Composite
    run: int | None
    before: ln.Score
    after: ln.Score


@attrs.frozen(eq=False)
class Search:
    """`before` and `after` are held-out probabilities for `rows`, without and with everything added."""

    runs: Sequence[Run] = ()
    added: Sequence[Added] = ()
    rows: ln.Rows | None = None
    before: ln.Array | None = None
    after: ln.Array | None = None


def next_name(table: ln.Table) -> str:
    taken = set(table.names)
    return next(name for k in count(1) if (name := f"gp.f{k}") not in taken)


def extended(composite: Composite, train: ln.Table, *others: ln.Table) -> list[ln.Table]:
    """The tables with the formula's column, scaled with the figures of the first."""
    transform = Composites.over(train, [composite])
    scaler, features = ln.Scaler.fit(transform.apply(train.x)), tuple(transform.features())
    return [table.extended(scaler.apply(transform.apply(table.x)), features) for table in (train, *others)]
