"""Scoring candidate weights with the pipeline's classifier."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

import attrs
import numpy as np

import linernotes as ln


def _predict(context: ln.Context, task: tuple[ln.Table, ln.Table, list[ln.Array]]) -> list[ln.Array]:
    fit, held, candidates = task
    results = []
    for weights in candidates:
        weighted = held.weighted(weights)
        inner = context.replace(valid=None if context.valid is None else weighted)
        results.append(inner.fit(fit.weighted(weights)).predict_proba(weighted.x))
    return results


@attrs.define
class Trials:
    """A candidate has its own weights for each split, made without the labels that the split holds out."""

    splits: list[tuple[ln.Table, ln.Table]]
    context: ln.Context
    known: dict[tuple[int, bytes], ln.Array] = attrs.field(factory=dict)

    @property
    def held(self) -> ln.Table:
        """The held-out rows of all the splits."""
        return reduce(ln.Table.joined, (held for _, held in self.splits))

    def predict(self, candidates: Sequence[Sequence[ln.Array]]) -> list[ln.Array]:
        """Each candidate's predictions for `held`. Equal weights are fitted once."""
        tasks, keys = [], []
        for k, split in enumerate(self.splits):
            distinct = {(k, each[k].tobytes()): each[k] for each in candidates}
            fresh = [key for key in distinct if key not in self.known]
            # One share for each core, so that a table travels to a worker once.
            for share in filter(
                None, (fresh[i :: self.context.threads] for i in range(self.context.threads))
            ):
                keys += share
                tasks.append((*split, [distinct[key] for key in share]))
        done = self.context.map(partial(_predict, self.context), tasks)
        self.known.update(zip(keys, (proba for share in done for proba in share)))
        return [np.vstack([self.known[k, w.tobytes()] for k, w in enumerate(each)]) for each in candidates]

    def scores(self, candidates: Sequence[Sequence[ln.Array]]) -> list[ln.Score]:
        held = self.held
        return [self.context.measure(held, proba) for proba in self.predict(candidates)]
