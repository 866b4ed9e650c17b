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


@attrs.frozen(eq=False)
class Judged:
    """Held-out scores as `margins`, the line that made them so, and each row's part in the loss."""

    margins: ln.Array
    slope: ln.Array
    offset: ln.Array
    losses: ln.Array

    @property
    def loss(self) -> float:
        return float(self.losses.mean())


@attrs.frozen(eq=False)
class Inner:
    """Positions of (training, held-out) rows. `grouped` is false where the folds had to split groups."""

    train: ln.Table
    folds: Sequence[tuple[ln.Array, ln.Array]]
    grouped: bool = True

    @classmethod
    def of(cls, train: ln.Table, context: ln.Context, count: int) -> Inner:
        """Folds by group; by track where most tags are one group's alone; none where even that fails."""
        for groups in (train.groups, train.tracks):
            if len(np.unique(groups)) < 2:
                continue
            folds, offered, usable = [], 0, 0
            for fit, held in context.folds(attrs.evolve(train, groups=groups), count):
                known = np.asarray(train.y[fit].any(axis=0) & ~train.y[fit].all(axis=0))
                offered, usable = offered + train.y[held].sum(), usable + train.y[held][:, known].sum()
                # A row whose class the fold never saw says nothing about a model that has seen it.
                held = held[known[train.classes[held]]] if train.task == "multiclass" else held
                if len(held) and known.any():
                    folds.append((fit, held[:: -(-len(held) // HELD_ROWS)]))
            if folds and usable > 0.7 * offered:
                return cls(train, folds, groups is train.groups)
        return cls(train, [], False)

    @cached_property
    def held(self) -> ln.Array:
        return np.concatenate([held for _, held in self.folds])

    def judge(self, scores: ln.Array) -> Judged:
        """For scores of the first rows of `held`."""
        slope, offset = calibrate(scores, self.train.y[self.held[: len(scores)]], self.train.task)
        margins = scores * slope + offset
        return Judged(margins, slope, offset, self.losses(margins))

    def losses(self, margins: ln.Array) -> ln.Array:
        """Each row's part in a loss that is 0 for a perfect model and 1 for a blind one.

        A single-label task goes by log loss, which is steadier than accuracy. A multi-label task goes by
        macro ROC-AUC, since log loss would hear only the common tags.
        """
        y = self.train.y[self.held[: len(margins)]]
        if self.train.task == "multilabel":
            return _misranked(margins, y.astype(bool))
        blind = -(y @ np.log(self.train.y.mean(axis=0))).mean()
        return -np.log(np.maximum((ln.probabilities(margins, "multiclass") * y).sum(axis=1), 1e-12)) / blind

    def gain(self, old: Judged, new: Judged) -> float:
        """By how many standard errors, counted over groups, the new scores are better."""
        units = (self.train.groups if self.grouped else self.train.tracks)[self.held]
        change, unit = old.losses - new.losses, np.unique(units, return_inverse=True)[1]
        error = np.sqrt(np.square(np.bincount(unit, change - change.mean())).sum())
        return float(change.sum() / max(error, 1e-9))

    def probabilities(self, margins: ln.Array) -> ln.Array:
        """What a predictor keeps as `held_out`."""
        result = np.full(self.train.y.shape, np.nan, np.float32)
        result[self.held] = ln.probabilities(margins, self.train.task)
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
