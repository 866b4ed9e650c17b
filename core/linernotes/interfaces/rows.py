"""Labelled rows, as the stages of a pipeline receive them."""

from collections.abc import Mapping
from typing import Any, Literal, Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from linernotes.data.folds import assign_folds

Array: TypeAlias = NDArray[Any]
Item: TypeAlias = Mapping[str, Array]
Task: TypeAlias = Literal["multiclass", "multilabel"]


@attrs.frozen
class Feature:
    """One column, and how to speak of it.

    Features that share an `idea` make one reason together. `high` and `low` say what a high or a low
    value sounds like. An `opaque` feature is a latent dimension, and is explained by its `family`.
    """

    name: str
    description: str = ""
    family: str = ""
    unit: str = ""
    idea: str = ""
    high: str = ""
    low: str = ""
    formula: str = ""
    parents: tuple[str, ...] = ()
    opaque: bool = False


@attrs.frozen(kw_only=True, eq=False)
class Rows:
    """Labels for some rows: `y` is 0/1, rows by tags. A row is a track, or one segment of a track."""

    y: Array
    tags: tuple[str, ...]
    task: Task
    tracks: Array
    groups: Array

    def __len__(self) -> int:
        return len(self.y)

    @property
    def classes(self) -> Array:
        """Each row's tag as an index, for a single-label task."""
        return self.y.argmax(axis=1)

    def labels(self) -> dict[str, Any]:
        """The fields that every kind of rows has, for making another kind: `Table(**rows.labels(), ...)`."""
        return {field.name: getattr(self, field.name) for field in attrs.fields(Rows)}

    def take(self, index: Array) -> Self:
        """The rows at these positions."""
        return attrs.evolve(self, y=self.y[index], tracks=self.tracks[index], groups=self.groups[index])

    def folds(self, count: int, seed: int) -> list[tuple[Array, Array]]:
        """Positions of (training, held-out) rows in stratified folds that keep each group whole.

        There are fewer folds when there are fewer groups, and none for a single group.
        """
        fold = assign_folds(self.y, self.groups, count, seed)
        used = np.unique(fold)
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in used if len(used) > 1]


@attrs.frozen(kw_only=True, eq=False)
class Table(Rows):
    """Labelled rows with their features. Stages get `x` finite, scaled and in float32."""

    x: Array
    features: tuple[Feature, ...]

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def take(self, index: Array) -> Self:
        return attrs.evolve(super().take(index), x=self.x[index])

    def joined(self, other: "Table") -> Self:
        """The table with another's rows below its own."""
        parts = ("x", "y", "tracks", "groups")
        both: dict[str, Any] = {p: np.concatenate([getattr(self, p), getattr(other, p)]) for p in parts}
        return attrs.evolve(self, **both)

    def extended(self, columns: Array, features: tuple[Feature, ...]) -> Self:
        """The table with more columns on its right."""
        x = np.hstack([self.x, columns], dtype=np.float32)
        return attrs.evolve(self, x=x, features=self.features + features)

    def weighted(self, weights: Array) -> Self:
        """The table with each column multiplied by its weight, less those of weight 0."""
        kept = np.flatnonzero(weights)
        x = self.x[:, kept] * weights[kept].astype(np.float32)
        return attrs.evolve(self, x=x, features=tuple(self.features[j] for j in kept))


@attrs.frozen(kw_only=True, eq=False)
class Prepared(Rows):
    """Labelled rows as a learned extractor prepared them, with each row's absolute path."""

    items: tuple[Item, ...]
    paths: tuple[str, ...]

    def take(self, index: Array) -> Self:
        items, paths = tuple(self.items[i] for i in index), tuple(self.paths[i] for i in index)
        return attrs.evolve(super().take(index), items=items, paths=paths)
