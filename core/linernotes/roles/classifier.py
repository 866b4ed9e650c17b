"""Classifiers, and the dimensions along which an optimizer may tune them."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import attrs

from linernotes.roles.component import Component
from linernotes.roles.context import Context
from linernotes.roles.predictor import Predictor
from linernotes.roles.rows import Table


@attrs.frozen
class Range:
    """A setting that an optimizer may tune from `low` to `high`, evenly or in its `log`."""

    low: float
    high: float
    log: bool = False
    integer: bool = False

    def decode(self, unit: float) -> Any:
        """Return the value for a number from 0 to 1."""
        low, high = (self.low - 0.5, self.high + 0.5) if self.integer else (self.low, self.high)
        value = low * (high / low) ** unit if self.log else low + (high - low) * unit
        return min(max(round(value), int(self.low)), int(self.high)) if self.integer else value

    @property
    def size(self) -> float:
        """How many different values it has; infinite unless they are whole."""
        return self.high - self.low + 1 if self.integer else math.inf


@attrs.frozen
class Choice:
    """A setting for which an optimizer picks one of the `options`."""

    options: tuple[Any, ...]

    def decode(self, unit: float) -> Any:
        """Return the option for a number from 0 to 1."""
        return self.options[min(int(unit * len(self.options)), len(self.options) - 1)]

    @property
    def size(self) -> float:
        """How many different values it has."""
        return len(set(self.options))


@attrs.frozen(kw_only=True)
class Classifier(Component):
    """Learns tags from a table. Every label that it is given is known, and every tag varies.

    `kind` tells the earlier stages what can help: trees, for one, gain nothing from column weights.
    A tuning trial is scored on the first `tuning_splits` of `tuning_folds` inner folds.
    """

    role: ClassVar[str] = "classifier"
    tuning_folds: ClassVar[int] = 3
    tuning_splits: ClassVar[int] = 3

    @property
    def kind(self) -> Literal["trees", "linear", "kernel", "neural", "other"]:
        """The family of models that it belongs to."""
        return "other"

    @property
    def scale_sensitive(self) -> bool:
        """Whether multiplying a column by a positive weight can change what it learns."""
        return self.kind != "trees"

    def search_space(self) -> Mapping[str, Range | Choice]:
        """The settings that an optimizer may tune."""
        return {}

    def for_trial(self, earlier: Sequence[Mapping[str, Any]]) -> Self:
        """Return the classifier as a tuning trial should fit it, such as with fewer epochs.

        `earlier` holds the `analysis` of each predictor of the earlier generations.
        """
        return self

    @abstractmethod
    def fit(self, train: Table, context: Context) -> Predictor:
        """Learn from the table. `context.valid` holds rows for early stopping when the pipeline has some."""

    def fit_final(self, train: Table, context: Context) -> Predictor:
        """The last fit, once every choice is made: on the training and validation rows together."""
        if context.valid is None:
            return self.fit(train, context)
        return self.fit(train.joined(context.valid), context.replace(valid=None))

    @abstractmethod
    def load(self, folder: Path) -> Predictor:
        """The predictor that was saved in the folder."""
