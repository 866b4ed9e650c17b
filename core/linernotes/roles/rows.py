"""Labelled rows, as the stages of a pipeline receive them."""

from collections.abc import Callable
from typing import Any, Self

import attrs
import numpy as np

from linernotes.base.arrays import Array, Item
from linernotes.tasks.folds import assign_folds
from linernotes.tasks.kinds import task_named
from linernotes.tasks.task import Task


@attrs.frozen
class Feature:
    """One column, and how to speak of it.

    Attributes:
        name: Its name within its extractor or constructor.
        description: What it measures, in a phrase.
        family: The group under which the report totals it; by default its extractor's name.
        unit: Its unit, such as "BPM".
        idea: Features that share an idea make one reason together.
        high: What a high value sounds like, as in "a driving beat".
        low: What a low value sounds like.
        formula: For a constructed feature, how it is computed from its `parents`.
        opaque: True for a latent dimension. Its effect goes to the named feature of its extractor that it
            follows most closely. If the extractor names none, its `family` is explained as a whole.
        neutral: The range of values of which neither `low` nor `high` is true, where they are claims such
            as "no piano" and "piano". Without it they only compare a track with the training tracks.
        salience: How readily it is given as a reason: 2 for what a listener names first, such as an
            instrument or the tempo, and 0.5 for a fine point.
        verdict: True for a judgement of the whole, such as a style. It is never the only reason.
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
    neutral: tuple[float, float] | None = None
    salience: float = 1.0
    verdict: bool = False


@attrs.frozen(kw_only=True, eq=False)
class Rows:
    """Labels for some rows. A row is a track, or one segment of a track.

    Attributes:
        y: Rows by tags: 0 or 1, or for a numeric task values with a mean of 0 and a deviation of 1. A stage
            never gets a label that is unknown.
        tags: The name of each column of `y`.
        task: What kind of labels they are.
        tracks: Each row's track, as a number.
        groups: Each row's group, as a number. A split must keep a group whole.
    """

    y: Array
    tags: tuple[str, ...]
    task: Task = attrs.field(converter=task_named)
    tracks: Array
    groups: Array

    def __len__(self) -> int:
        return len(self.y)

    @property
    def classes(self) -> Array:
        """Each row's tag as an index, for a single-label task."""
        return self.y.argmax(axis=1)

    def labels(self) -> dict[str, Any]:
        """Return the fields that all rows have, to make another kind: `Table(**rows.labels(), ...)`."""
        return {field.name: getattr(self, field.name) for field in attrs.fields(Rows)}

    def take(self, index: Array) -> Self:
        """Return the rows at these positions."""
        return attrs.evolve(self, y=self.y[index], tracks=self.tracks[index], groups=self.groups[index])

    def with_tags(self, tags: Array) -> Self:
        """Return the rows for which the tags at these positions are all known, with only those tags."""
        if len(tags) == len(self.tags) and self.y.dtype.kind != "f":
            return self
        y = self.y[:, tags]
        known = ~np.isnan(y).any(axis=1)
        y = y[known] if self.task.numeric else y[known].astype(np.int8)
        rows = self if known.all() else self.take(np.flatnonzero(known))
        return attrs.evolve(rows, y=y, tags=tuple(self.tags[j] for j in tags))

    def folds(self, count: int, seed: int) -> list[tuple[Array, Array]]:
        """Return positions of (training, held-out) rows in stratified folds that keep each group whole.

        There are fewer folds when there are fewer groups, and none for a single group.
        """
        fold = assign_folds(self.task.strata(self.y), self.groups, count, seed)
        used = np.unique(fold)
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in used if len(used) > 1]


@attrs.frozen(eq=False)
class Reference:
    """A learned extractor's own `head`, as a function of the scaled table in which its columns are `part`."""

    head: Callable[[Array], Array]
    part: slice
    centre: Array
    spread: Array

    def __call__(self, x: Array) -> Array:
        return self.head((x[:, self.part] * self.spread + self.centre).astype(np.float32))


@attrs.frozen(kw_only=True, eq=False)
class Table(Rows):
    """Labelled rows with their features: what a constructor, a weighter or a classifier learns from.

    Attributes:
        x: Rows by features: finite, scaled and in float32.
        features: The description of each column.
        centre: With `spread`, what gives a column its own unit again: `x * spread + centre`.
        reference: A learned extractor's own predictions from `x`, where it has a head and no weighter
            has changed the columns.
    """

    x: Array
    features: tuple[Feature, ...]
    centre: Array = attrs.Factory(lambda self: np.zeros(len(self.features)), takes_self=True)
    spread: Array = attrs.Factory(lambda self: np.ones(len(self.features)), takes_self=True)
    reference: Reference | None = None

    @property
    def names(self) -> list[str]:
        """The features' names."""
        return [feature.name for feature in self.features]

    def take(self, index: Array) -> Self:
        return attrs.evolve(super().take(index), x=self.x[index])

    def joined(self, other: "Table") -> Self:
        """Return the table with another's rows below its own."""
        parts = ("x", "y", "tracks", "groups")
        both: dict[str, Any] = {p: np.concatenate([getattr(self, p), getattr(other, p)]) for p in parts}
        return attrs.evolve(self, **both)

    def extended(
        self,
        columns: Array,
        features: tuple[Feature, ...],
        centre: Array | float = 0,
        spread: Array | float = 1,
    ) -> Self:
        """Return the table with more scaled columns on its right."""
        centre, spread = (
            np.append(old, np.broadcast_to(new, len(features)))
            for old, new in ((self.centre, centre), (self.spread, spread))
        )
        x = np.hstack([self.x, columns], dtype=np.float32)
        return attrs.evolve(self, x=x, features=self.features + features, centre=centre, spread=spread)

    def weighted(self, weights: Array) -> Self:
        """Return the table with each column multiplied by its weight, less those of weight 0."""
        kept = np.flatnonzero(weights)
        return attrs.evolve(
            self,
            x=self.x[:, kept] * weights[kept].astype(np.float32),
            features=tuple(self.features[j] for j in kept),
            centre=self.centre[kept],
            spread=self.spread[kept] / weights[kept],
            reference=None,
        )


@attrs.frozen(kw_only=True, eq=False)
class Prepared(Rows):
    """Labelled rows as a learned extractor prepared them.

    Attributes:
        items: Each row's arrays, from `prepare`.
        paths: Each row's file, as an absolute path.
        valid: Rows to stop training on, for a pipeline with `validation="holdout"`.
    """

    items: tuple[Item, ...]
    paths: tuple[str, ...]
    valid: "Prepared | None" = None

    def take(self, index: Array) -> Self:
        items, paths = tuple(self.items[i] for i in index), tuple(self.paths[i] for i in index)
        return attrs.evolve(super().take(index), items=items, paths=paths)
