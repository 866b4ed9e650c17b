"""The three tasks."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from linernotes.base.arrays import Array, known_mean
from linernotes.base.errors import unknown
from linernotes.tasks.metrics import agreement, areas, f1_scores
from linernotes.tasks.task import Task

# Probabilities are kept this far from 0 and 1 for a loss, and for a logarithm that must add up.
LOSS_CLIP, MARGIN_CLIP = 1e-7, 1e-15
# Numbers are stratified by quartile, for this many of the targets.
STRATIFIED_TARGETS = 3


class _Tags(Task):
    __slots__ = ()

    def curvature(self, predicted: Array) -> Array:
        return predicted * (1 - predicted)

    def prior(self, y: Array) -> Array:
        return self.margins((y.sum(axis=0) + 0.5) / (len(y) + 1))

    def by_tag(self, y: Array, predicted: Array, chosen: Array, weights: Array) -> Mapping[str, Array]:
        roc, precision = areas(y, predicted, weights)
        return {"f1": f1_scores(y, chosen, weights), "roc_auc": roc, "pr_auc": precision}


class SingleLabel(_Tags):
    """Each track has exactly one tag."""

    __slots__ = ()
    name, description, headline, tag_metric = "multiclass", "one tag each", "accuracy", "f1"
    exclusive: ClassVar[bool] = True

    def link(self, margins: Array) -> Array:
        odds = np.exp(margins.astype(np.float64) - margins.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    def margins(self, predicted: Array) -> Array:
        logs = np.log(np.clip(predicted.astype(np.float64), MARGIN_CLIP, 1 - MARGIN_CLIP))
        return logs - logs.mean(axis=-1, keepdims=True)

    def loss(self, y: Array, predicted: Array) -> Array:
        return -(y * np.log(np.clip(predicted.astype(np.float64), LOSS_CLIP, 1 - LOSS_CLIP))).sum(axis=1)

    def objective(self, y: Array, margins: Array) -> tuple[float, Array]:
        margins = margins - margins.max(axis=1, keepdims=True)
        odds = np.exp(margins)
        total = odds.sum(axis=1, keepdims=True)
        return float(
            np.log(total).sum(dtype=np.float64) - (margins * y).sum(dtype=np.float64)
        ), odds / total - y

    def decide(self, predicted: Array, thresholds: Array | float = 0.5) -> Array:
        return predicted.argmax(axis=1)[:, None] == np.arange(predicted.shape[1])

    def measures(
        self, y: Array, predicted: Array, chosen: Array, weights: Array | None = None
    ) -> dict[str, Array]:
        weights = np.ones((1, len(y))) if weights is None else weights
        accuracy = weights @ (y * chosen).any(axis=1) / weights.sum(axis=1)
        return {"accuracy": accuracy, **super().measures(y, predicted, chosen, weights)}


class MultiLabel(_Tags):
    """Each tag is decided by itself."""

    __slots__ = ()
    name, description, headline, tag_metric = "multilabel", "any number of tags each", "roc_auc", "roc_auc"

    def link(self, margins: Array) -> Array:
        return np.exp(-np.logaddexp(0, -margins.astype(np.float64)))

    def margins(self, predicted: Array) -> Array:
        predicted = np.clip(predicted.astype(np.float64), MARGIN_CLIP, 1 - MARGIN_CLIP)
        return np.log(predicted) - np.log1p(-predicted)

    def loss(self, y: Array, predicted: Array) -> Array:
        predicted = np.clip(predicted.astype(np.float64), LOSS_CLIP, 1 - LOSS_CLIP)
        return known_mean(-y * np.log(predicted) - (1 - y) * np.log1p(-predicted), 1)

    def objective(self, y: Array, margins: Array) -> tuple[float, Array]:
        small = np.exp(-np.abs(margins))
        total = (np.maximum(margins, 0) + np.log1p(small) - margins * y).sum(dtype=np.float64)
        return float(total), np.where(margins > 0, 1, small) / (1 + small) - y

    def decide(self, predicted: Array, thresholds: Array | float = 0.5) -> Array:
        return predicted >= thresholds


class Numeric(Task):
    """Each track has a number for each target, such as a rating."""

    __slots__ = ()
    name, description, headline, tag_metric, scale = "numeric", "a number for each", "r2", "r2", "value"
    numeric: ClassVar[bool] = True

    def link(self, margins: Array) -> Array:
        return margins.astype(np.float64)

    def margins(self, predicted: Array) -> Array:
        return predicted.astype(np.float64)

    def loss(self, y: Array, predicted: Array) -> Array:
        return known_mean(np.square(predicted - y) / 2, 1)

    def objective(self, y: Array, margins: Array) -> tuple[float, Array]:
        return float(np.square(margins - y).sum(dtype=np.float64) / 2), margins - y

    def curvature(self, predicted: Array) -> Array:
        return np.ones_like(predicted)

    def prior(self, y: Array) -> Array:
        return y.mean(axis=0, dtype=np.float64)

    def decide(self, predicted: Array, thresholds: Array | float = 0.5) -> Array:
        return np.ones(predicted.shape, bool)

    def by_tag(self, y: Array, predicted: Array, chosen: Array, weights: Array) -> Mapping[str, Array]:
        return agreement(y, predicted, weights)

    def strata(self, y: Array) -> Array:
        quartiles = [
            (np.searchsorted(np.nanquantile(column, [0.25, 0.5, 0.75]), column)[:, None] == np.arange(4))
            & ~np.isnan(column)[:, None]
            for column in y.T[:STRATIFIED_TARGETS]
            if not np.isnan(column).all()
        ]
        return np.hstack([np.zeros((len(y), 0)), *quartiles]).astype(np.int8)

    def members(self, y: Array) -> Array:
        return y >= np.nanquantile(y, 0.75, axis=0)

    def standardise(self, y: Array) -> tuple[Array, Array]:
        centre = np.nan_to_num(known_mean(y, 0))
        spread = np.sqrt(known_mean(np.square(y - centre), 0))
        return centre, np.where(spread > 0, spread, 1)


SINGLE_LABEL, MULTI_LABEL, NUMERIC = SingleLabel(), MultiLabel(), Numeric()
TASKS: tuple[Task, ...] = (SINGLE_LABEL, MULTI_LABEL, NUMERIC)


def task_named(name: str) -> Task:
    """Return the task called "multiclass", "multilabel" or "numeric", as when a saved name is loaded."""
    if name not in TASKS:
        raise unknown("task", str(name), TASKS)
    return TASKS[TASKS.index(name)]


def probabilities(margins: Array, task: str) -> Array:
    """Turn margins (rows, tags) into predictions, for a task or its name. See `Task.link`."""
    return task_named(task).link(margins)


def log_odds(proba: Array, task: str) -> Array:
    """Put predictions (rows, tags) on the scale of an `Attribution`. See `Task.margins`."""
    return task_named(task).margins(proba)


def log_loss(y: Array, proba: Array, task: str) -> Array:
    """Return each row's loss, for a task or its name. See `Task.loss`."""
    return task_named(task).loss(y, proba)
