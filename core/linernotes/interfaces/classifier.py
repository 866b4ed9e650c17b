"""Classifiers, and the dimensions along which an optimizer may tune them."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import attrs
import numpy as np

from linernotes.interfaces.component import Component, Fitted
from linernotes.interfaces.rows import Array, Table, Task

if TYPE_CHECKING:
    from linernotes.pipeline.context import Context

LOG_ODDS = "log-odds"
PROBABILITY = "probability"


@attrs.frozen
class Range:
    """Numbers from `low` to `high`."""

    low: float
    high: float
    log: bool = False
    integer: bool = False

    def decode(self, unit: float) -> Any:
        low, high = (self.low - 0.5, self.high + 0.5) if self.integer else (self.low, self.high)
        value = low * (high / low) ** unit if self.log else low + (high - low) * unit
        return min(max(round(value), int(self.low)), int(self.high)) if self.integer else value

    @property
    def size(self) -> float:
        return self.high - self.low + 1 if self.integer else math.inf


@attrs.frozen
class Choice:
    """One of a few values."""

    options: tuple[Any, ...]

    def decode(self, unit: float) -> Any:
        return self.options[min(int(unit * len(self.options)), len(self.options) - 1)]

    @property
    def size(self) -> float:
        return len(set(self.options))


@attrs.frozen(eq=False)
class Attribution:
    """`base` (rows, tags) plus the sum of `values` (rows, tags, columns) over columns is the score.

    On the scale "log-odds", the score is the logit of a tag's probability for a multi-label task, and
    for a single-label task its log probability less the mean log probability of all tags.
    """

    values: Array
    base: Array
    scale: str = LOG_ODDS
    method: str = "exact"

    @classmethod
    def of_margins(cls, values: Array, base: Array, task: Task, method: str = "exact") -> "Attribution":
        """From contributions to the inputs of a softmax (single-label) or of sigmoids (multi-label)."""
        base = np.broadcast_to(base, values.shape[:2])
        if task == "multiclass":
            values = values - values.mean(axis=1, keepdims=True)
            base = base - base.mean(axis=1, keepdims=True)
        return cls(values, base, LOG_ODDS, method)


def probabilities(margins: Array, task: Task) -> Array:
    """The softmax of the margins for a single-label task; their sigmoids for a multi-label one."""
    margins = margins.astype(np.float64)
    if task == "multilabel":
        return np.exp(-np.logaddexp(0, -margins))
    odds = np.exp(margins - margins.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def log_odds(proba: Array, task: Task) -> Array:
    """Probabilities on the scale of an `Attribution`."""
    proba = np.clip(proba.astype(np.float64), 1e-15, 1 - 1e-15)
    if task == "multilabel":
        return np.log(proba) - np.log1p(-proba)
    return np.log(proba) - np.log(proba).mean(axis=-1, keepdims=True)


class Predictor(Fitted):
    """A fitted classifier.

    One that has scored its training rows out of fold keeps those probabilities in `held_out` (NaN for
    a row that it never held out), which spares the core further fits when it chooses thresholds.
    """

    held_out: Array | None = None

    @abstractmethod
    def predict_proba(self, x: Array) -> Array:
        """Probabilities of shape (rows, tags). Each row sums to 1 for a single-label task."""

    def attribute(self, x: Array) -> Attribution | None:
        """Each column's part in each score. With None, the core estimates Shapley values."""
        return None


@attrs.frozen(kw_only=True)
class Classifier(Component):
    """Learns tags from a table. Every tag that it is given has rows with and rows without it.

    `kind` tells the earlier stages what can help: trees, for one, gain nothing from column weights.
    A tuning trial is scored on the first `tuning_splits` of `tuning_folds` inner folds.
    """

    role: ClassVar[str] = "classifier"
    tuning_folds: ClassVar[int] = 3
    tuning_splits: ClassVar[int] = 3

    @property
    def kind(self) -> Literal["trees", "linear", "kernel", "neural", "other"]:
        return "other"

    @property
    def scale_sensitive(self) -> bool:
        """Whether multiplying a column by a positive weight can change what it learns."""
        return self.kind != "trees"

    def search_space(self) -> Mapping[str, Range | Choice]:
        """The settings that an optimizer may tune."""
        return {}

    @abstractmethod
    def fit(self, train: Table, context: "Context") -> Predictor:
        """`context.valid` holds rows for early stopping when the pipeline has some."""

    def fit_final(self, train: Table, context: "Context") -> Predictor:
        """The last fit, once every choice is made: on the training and validation rows together."""
        if context.valid is None:
            return self.fit(train, context)
        return self.fit(train.joined(context.valid), context.replace(valid=None))

    @abstractmethod
    def load(self, folder: Path) -> Predictor:
        """The predictor that was saved in the folder."""
