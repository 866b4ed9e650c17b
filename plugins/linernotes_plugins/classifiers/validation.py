"""Grouped inner folds, and the calibration and loss of scores that were made on them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.calibration import calibrate

# More held-out rows than this add time, and no certainty.
HELD_ROWS = 10_000
# Folds serve only if more than this share of the held-out labels are of tags that their fold can learn.
LEARNABLE_SHARE = 0.7


@attrs.frozen(eq=False)
class Calibrated:
    """Held-out scores as `margins`, the line that made them so, and each row's part in the loss."""

    margins: ln.Array
    slope: ln.Array
    offset: ln.Array
    losses: ln.Array

    @property
    def loss(self) -> float:
        return float(self.losses.mean())


@attrs.frozen(eq=False)
class InnerFolds:
    """Positions of (training, held-out) rows. `grouped` is false where the folds had to split groups."""

    train: ln.Table
    folds: Sequence[tuple[ln.Array, ln.Array]]
    grouped: bool = True

    @classmethod
    def of(cls, train: ln.Table, context: ln.Context, count: int) -> InnerFolds:
        """Folds by group; by track where most tags are one group's alone; none where even that fails."""
        labels = np.ones(train.y.shape) if train.task.numeric else train.y
        for groups in (train.groups, train.tracks):
            if len(np.unique(groups)) < 2:
                continue
            folds, offered, usable = [], 0, 0
            for fit, held in context.folds(attrs.evolve(train, groups=groups), count):
                known = np.ptp(train.y[fit], axis=0) > 0
                offered, usable = offered + labels[held].sum(), usable + labels[held][:, known].sum()
                # A row whose class the fold never saw says nothing about a model that has seen it.
                held = held[known[train.classes[held]]] if train.task.exclusive else held
                if len(held) and known.any():
                    folds.append((fit, held[:: -(-len(held) // HELD_ROWS)]))
            if folds and usable > LEARNABLE_SHARE * offered:
                return cls(train, folds, groups is train.groups)
        return cls(train, [], False)

    @cached_property
    def held(self) -> ln.Array:
        return np.concatenate([held for _, held in self.folds])

    @property
    def units(self) -> ln.Array:
        """The group of each row of `held`, or its track where the folds split groups."""
        return (self.train.groups if self.grouped else self.train.tracks)[self.held]

    def calibrated(self, scores: ln.Array) -> Calibrated:
        """For scores of the first rows of `held`."""
        slope, offset = calibrate(scores, self.train.y[self.held[: len(scores)]], self.train.task)
        margins = scores * slope + offset
        return Calibrated(margins, slope, offset, self.losses(margins))

    def losses(self, margins: ln.Array) -> ln.Array:
        """Each row's part in a loss that is 0 for a perfect model and 1 for a blind one.

        It is the task's own loss, which is steadier than accuracy. A multi-label task goes by macro ROC-AUC
        instead, since the common tags would decide its log loss.
        """
        y, task = self.train.y[self.held[: len(margins)]], self.train.task
        if not (task.exclusive or task.numeric):
            return _misranked(margins, y.astype(bool))
        blind = task.loss(y, self.train.y.mean(axis=0, keepdims=True)).mean()
        return task.loss(y, task.link(margins)) / max(blind, 1e-12)

    def gain(self, old: Calibrated, new: Calibrated) -> float:
        """By how many standard errors, counted over groups, the new scores are better."""
        change, unit = old.losses - new.losses, np.unique(self.units, return_inverse=True)[1]
        error = np.sqrt(np.square(np.bincount(unit, change - change.mean())).sum())
        return float(change.sum() / max(error, 1e-9))

    def predictions(self, margins: ln.Array) -> ln.Array:
        """What a predictor keeps as `held_out`."""
        result = np.full(self.train.y.shape, np.nan, np.float32)
        result[self.held] = self.train.task.link(margins)
        return result


def _misranked(margins: ln.Array, y: ln.Array) -> ln.Array:
    """Twice the share of misranked pairs, plus each row's influence on it (DeLong et al., 1988)."""
    parts = []
    for scores, truth in zip(margins.T, y.T):
        yes, no = scores[truth], scores[~truth]
        if len(yes) and len(no):
            above, below = 1 - _share_below(no, yes), _share_below(yes, no)
            part = np.empty(len(y))
            part[truth], part[~truth] = (above - above.mean()) / len(yes), (below - above.mean()) / len(no)
            parts.append(2 * (above.mean() + len(y) * part))
    return np.mean(parts, axis=0) if parts else np.ones(len(y))


def _share_below(others: ln.Array, values: ln.Array) -> ln.Array:
    others = np.sort(others)
    return (others.searchsorted(values, "left") + others.searchsorted(values, "right")) / (2 * len(others))
