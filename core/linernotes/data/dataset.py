"""Labelled tracks, as audio files or as rows of features."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.base.errors import LinernotesError
from linernotes.tasks.kinds import task_named
from linernotes.tasks.task import Task

BY_TRACK = ("names", "paths", "groups", "artists", "folds", "split", "fair")


@attrs.frozen(kw_only=True, eq=False)
class Dataset:
    """Labelled tracks: audio files, or the rows of a feature table.

    Attributes:
        names: The tracks as the user wrote them.
        y: Tracks by tags: 0 or 1, or a numeric task's values. NaN is a label that is not known.
        tags: The name of each tag, or of each numeric target.
        task: Single-label, multi-label or numeric.
        target: What the labels were called, such as `("mood",)`; empty if they came from folders.
        paths: The audio files, as absolute paths. A feature table has `x` and `columns` in their place.
        groups: A name for each track that it shares with those on its side of every split; may be empty.
        artists: Each track's credits, where they are known.
        grouping: Where the groups came from, in words.
        groups_given: Whether the user fixed the groups, so that only identical recordings join them.
        folds: Each track's fold, if the source fixes them. `split` fixes train, validation and test.
        fair: Whether each track is a fair sample, to be tested on; empty if all are.
        unlabelled: How many tracks were left out for having no label.
        missing: The cause for each file that was left out.
        set_aside: The table's columns of numbers that are not features.
        notes: What the user was told while the data loaded.
        extracted: The `FeatureSet` whose `labelled` made it, which spares the extraction.
    """

    names: tuple[str, ...]
    y: Array
    tags: tuple[str, ...]
    task: Task = attrs.field(converter=task_named)
    target: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    x: Array | None = None
    columns: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    artists: tuple[str, ...] = ()
    grouping: str = ""
    groups_given: bool = False
    folds: tuple[str, ...] = ()
    split: tuple[str, ...] = ()
    fair: tuple[bool, ...] = ()
    unlabelled: int = 0
    missing: Mapping[str, str] = attrs.field(factory=dict)
    set_aside: Mapping[str, Array] = attrs.field(factory=dict)
    notes: tuple[str, ...] = ()
    extracted: Any = None

    @classmethod
    def load(
        cls,
        source: str | Path,
        *,
        target: str | Sequence[str] | None = None,
        task: str | None = None,
        features: str | Sequence[str] | None = None,
        labels: str | Path | None = None,
        audio: str | Path | None = None,
        group: str | None = None,
        keep_untagged: bool = False,
        encoding: str | None = None,
        cache: bool = True,
        path: str | None = None,
        separator: str | None = None,
    ) -> "Dataset":
        """Read a folder, a label file or a feature table.

        Args:
            source: The folder or the file.
            target: The labels: a column, columns as "first..last", or an embedded tag. For a numeric task,
                "*" is every column of numbers.
            task: "multiclass", "multilabel" or "numeric". By default it follows from the labels.
            features: A table's feature columns, as names, globs or ranges.
            labels: A label file to join by path or id.
            audio: The folder that holds a table's audio files.
            group: What to keep on one side of a split: a column, "folder" or an embedded tag.
            keep_untagged: Whether an empty label means "none of the tags".
            encoding: The table's text encoding, if it is not Unicode.
            cache: As for a run. Embedded tags are read from the files every time all the same.
            path: The column that names the files.
            separator: What separates the tags in a cell, besides ";".

        Example:
            `ln.Dataset.load("labels.csv", target="genre")`
        """
        from linernotes.data.loading import load
        from linernotes.data.sources import Request

        options = (target, features, labels, audio, group, keep_untagged, encoding, path, separator)
        return cls(**load(Request(Path(source), *options, task_named(task) if task else None)))

    @classmethod
    def from_arrays(
        cls,
        x: Any,
        labels: Any,
        *,
        columns: Sequence[str] | None = None,
        groups: Sequence[Any] | None = None,
        task: str | None = None,
    ) -> "Dataset":
        """Make a feature table from arrays. The labels are read as a file's are.

        Args:
            x: A matrix or a data frame of rows by features.
            labels: For each row a tag, a list of tags or a number; or a matrix or a data frame with a column
                for each tag or numeric target. None and NaN are not known, and a row with nothing known is
                left out.
            columns: The features' names; by default a data frame's.
            groups: Each row's artist or the like.
            task: As for `load`.
        """
        from linernotes.data.arrays import label_fields

        if (matrix := np.asarray(x, np.float64)).ndim != 2:
            raise LinernotesError("x must be a matrix, with a row for each label and each group.")
        names = (
            getattr(x, "columns", [f"x{j}" for j in range(matrix.shape[1])]) if columns is None else columns
        )
        if len(names) != matrix.shape[1]:
            raise LinernotesError(f"x has {matrix.shape[1]} columns, but {len(names)} names were given.")
        kept, fields = label_fields(labels, [f"row {i + 1}" for i in range(len(matrix))], groups, task)
        return cls(
            x=matrix if len(kept) == len(matrix) else matrix[kept], columns=tuple(map(str, names)), **fields
        )

    def __len__(self) -> int:
        return len(self.y)

    def take(self, index: Sequence[int] | Array) -> "Dataset":
        """Return the tracks at these positions."""
        index = np.asarray(index, np.intp)
        parts: dict[str, Any] = {
            f: tuple(getattr(self, f)[i] for i in index) for f in BY_TRACK if getattr(self, f)
        }
        set_aside = {name: values[index] for name, values in self.set_aside.items()}
        x = None if self.x is None else self.x[index]
        return attrs.evolve(self, y=self.y[index], x=x, set_aside=set_aside, **parts)

    def __repr__(self) -> str:
        return f"Dataset({len(self)} tracks, {len(self.tags)} tags, {self.task})"
