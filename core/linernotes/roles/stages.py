"""Constructors and Weighters: the stages that change the table before the classifier sees it."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import attrs

from linernotes.base.arrays import Array
from linernotes.roles.component import Component, Fitted
from linernotes.roles.context import Context
from linernotes.roles.rows import Feature, Table


class Transform(Fitted):
    """A fitted constructor."""

    @abstractmethod
    def features(self) -> Sequence[Feature]:
        """The columns that it adds, which may be none."""

    @abstractmethod
    def apply(self, x: Array) -> Array:
        """The new columns alone, from a matrix with the columns of the table that it was fitted on."""


@attrs.frozen(kw_only=True)
class Constructor(Component):
    """Builds new columns from the existing ones. The core scales them and appends them."""

    role: ClassVar[str] = "constructor"

    @abstractmethod
    def fit(self, train: Table, context: Context) -> Transform:
        """Find the new columns from the training rows."""

    @abstractmethod
    def load(self, folder: Path) -> Transform:
        """The transform that was saved in the folder."""


@attrs.frozen(eq=False)
class Weights:
    """A weight for each column, 0 to drop it, and JSON values for `model.analysis[name]`."""

    values: Array
    analysis: Mapping[str, Any] = attrs.field(factory=dict)


@attrs.frozen(kw_only=True)
class Weighter(Component):
    """Weights the scaled columns. Nothing rescales them afterwards."""

    role: ClassVar[str] = "weighter"

    @abstractmethod
    def fit(self, train: Table, context: Context) -> Weights:
        """Find a weight for each column from the training rows."""
