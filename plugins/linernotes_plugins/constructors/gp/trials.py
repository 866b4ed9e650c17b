"""Trying columns with the real classifier, on rows that did not choose them."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np

import linernotes as ln

from ..composites import Composite, Composites
from ..expressions.trees import Tree
from .gradients import bounds
from .outcome import extended, next_name

Fold = tuple[ln.Array, ln.Array]
TRUST = np.geomspace(0.25, 1, 10)


@attrs.frozen(eq=False)
class Trial:
    """A table, and the out-of-fold probabilities that it gives; NaN for the folds not yet tried."""

    table: ln.Table
    proba: ln.Array


@attrs.frozen(eq=False)
class Judge:
    """`units` numbers each row's group: tracks of one group err together, and count as one witness."""

    context: ln.Context
    folds: Sequence[Fold]
    units: ln.Array

    @classmethod
    def of(cls, table: ln.Table, context: ln.Context, folds: int) -> Judge:
        units = np.unique(table.groups if np.ptp(table.groups) else table.tracks, return_inverse=True)[1]
        return cls(context, context.folds(table, folds), units)

    def tried(self, table: ln.Table, fold: Fold | None = None) -> Trial:
        """The table on one fold, or on all."""
        return self.completed(Trial(table, np.full(table.y.shape, np.nan)), fold)

    def completed(self, trial: Trial, fold: Fold | None = None) -> Trial:
        proba = trial.proba.copy()
        for fit, held in self.folds if fold is None else [fold]:
            if np.isnan(proba[held]).all():
                proba[held] = self.context.fit(trial.table.take(fit)).predict_proba(trial.table.x[held])
        return Trial(trial.table, proba)

    def savings(self, before: Trial, after: Trial) -> ln.Array:
        """The fall in log loss for each unit, over the rows that both were tried on."""
        rows = ~np.isnan(after.proba[:, 0])
        y, task = before.table.y[rows], before.table.task
        saved = _calibrated_loss(y, before.proba[rows], task) - _calibrated_loss(y, after.proba[rows], task)
        return np.bincount(self.units[rows], saved, self.units.max() + 1)

    def scores(self, before: Trial, after: Trial) -> list[ln.Score]:
        rows = np.flatnonzero(~np.isnan(after.proba[:, 0]))
        labels = ln.Rows(**before.table.labels()).take(rows)
        return [self.context.measure(labels, each.proba[rows]) for each in (before, after)]


def _calibrated_loss(y: ln.Array, proba: ln.Array, task: ln.Task) -> ln.Array:
    """Each row's log loss once overconfidence is taken off.

    A column that sorts the rows better also makes boosted trees surer, which can raise their plain loss.
    """
    margins = ln.log_odds(proba, task)
    usual = margins.mean(axis=0)
    losses = (ln.log_loss(y, ln.probabilities(usual + t * (margins - usual), task), task) for t in TRUST)
    return min(losses, key=np.sum)


def evidence(savings: ln.Array) -> float:
    """The total saving in standard errors. Not centring the error keeps it safe with few units."""
    return float(savings.sum() / max(float(np.linalg.norm(savings)), 1e-12))


def with_formula(table: ln.Table, tree: Tree) -> tuple[Composite, ln.Table]:
    """The formula, clipped to the middle of its values, and the table with its column."""
    composite = Composite(next_name(table), tree)
    low, high = bounds(np.nan_to_num(Composites.over(table, [composite]).apply(table.x)[:, 0]))
    composite = attrs.evolve(composite, bounds=(float(low[0]), float(high[0])))
    return composite, extended(composite, table)[0]
