"""Trying columns with the real classifier, on rows that did not choose them."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np
from scipy.special import ndtr, ndtri

import linernotes as ln

from ..composites import Composite, Composites
from ..expressions.trees import Tree
from .gradients import bounds
from .outcome import by_track, extended, next_name

Fold = tuple[ln.Array, ln.Array]
# The factors tried on the margins, as in temperature scaling (Guo et al., 2017).
MARGIN_SCALES = np.geomspace(0.25, 1, 10)


@attrs.frozen(eq=False)
class Trial:
    """A table, and the out-of-fold predictions that it gives; NaN for the folds not yet tried."""

    table: ln.Table
    proba: ln.Array


@attrs.frozen(eq=False)
class Validator:
    """Cross-validates tables on fixed folds. `units` numbers each row's group, whose tracks err together."""

    context: ln.Context
    folds: Sequence[Fold]
    units: ln.Array

    @classmethod
    def of(cls, table: ln.Table, context: ln.Context, folds: int) -> Validator:
        units = np.unique(table.groups if np.ptp(table.groups) else table.tracks, return_inverse=True)[1]
        return cls(context, context.folds(table, folds), units)

    def fit(self, table: ln.Table, fold: Fold | None = None) -> Trial:
        """The table on one fold, or on all."""
        return self.completed(Trial(table, np.full(table.y.shape, np.nan)), fold)

    def completed(self, trial: Trial, fold: Fold | None = None) -> Trial:
        proba = trial.proba.copy()
        for fit, held in self.folds if fold is None else [fold]:
            if np.isnan(proba[held]).all():
                proba[held] = self.context.fit(trial.table.take(fit)).predict_proba(trial.table.x[held])
        return Trial(trial.table, proba)

    def savings(self, before: Trial, after: Trial) -> ln.Array:
        """The fall in loss for each unit, over the rows that both were tried on."""
        rows = ~np.isnan(after.proba[:, 0])
        y, task = before.table.y[rows], before.table.task
        saved = _calibrated_loss(y, before.proba[rows], task) - _calibrated_loss(y, after.proba[rows], task)
        return np.bincount(self.units[rows], saved, self.units.max() + 1)

    def scores(self, before: Trial, after: Trial) -> list[ln.Score]:
        rows = np.flatnonzero(~np.isnan(after.proba[:, 0]))
        labels = ln.Rows(**before.table.labels()).take(rows)
        return [self.context.measure(labels, each.proba[rows]) for each in (before, after)]

    def held_out(self, trial: Trial) -> ln.HeldOut:
        labels, parts = ln.Rows(**trial.table.labels()), [held for _, held in self.folds]
        share = sum(map(len, parts)) / len(labels)
        return by_track([labels.take(held) for held in parts], [trial.proba[held] for held in parts], share)


def _calibrated_loss(y: ln.Array, proba: ln.Array, task: ln.Task) -> ln.Array:
    """Each row's loss once overconfidence is taken off.

    A column that sorts the rows better also makes boosted trees surer, which can raise their plain loss.
    """
    margins = task.margins(proba)
    usual = margins.mean(axis=0)
    losses = (task.loss(y, task.link(usual + t * (margins - usual))) for t in MARGIN_SCALES)
    return min(losses, key=np.sum)


def evidence(savings: ln.Array) -> float:
    """The total of the units' savings, in standard errors. A unit that was not tested has a saving of 0.

    The spread of the savings shows the luck of the tested rows only. That of the training rows adds the
    tested share of it again, so twice the variance for all folds, as in the core's intervals (after Nadeau
    and Bengio, 2003). The spread is taken around 0, so that a few units that agree by chance prove little.
    """
    variance = (1 + np.count_nonzero(savings) / len(savings)) * np.square(savings).sum()
    return float(savings.sum() / max(np.sqrt(variance), 1e-12))


def bonferroni(errors: float, tries: int) -> float:
    """The standard errors that the best of several `tries` needs, to be as rare as one try at `errors`."""
    return float(-ndtri(ndtr(-errors) / tries))


def with_formula(table: ln.Table, tree: Tree) -> tuple[Composite, ln.Table]:
    """The formula, clipped to the middle of its values, and the table with its column."""
    composite = Composite(next_name(table), tree)
    low, high = bounds(np.nan_to_num(Composites.over(table, [composite]).apply(table.x)[:, 0]))
    composite = attrs.evolve(composite, bounds=(float(low[0]), float(high[0])))
    return composite, extended(composite, table)[0]
