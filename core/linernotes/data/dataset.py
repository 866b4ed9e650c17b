"""Labelled tracks, as audio files or as rows of features."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from linernotes.errors import LinernotesError
from linernotes.interfaces.rows import Array, Task


@attrs.frozen(kw_only=True, eq=False)
class Dataset:
    """`y` is 0/1, tracks by tags. There are either audio `paths`, or a matrix `x` with its `columns`.

    `names` are the tracks as the user wrote them. `groups` names each track's artist or the like, and
    `grouping` says where those names came from. `folds` or `split` fixes the partition. `missing` holds
    the causes for files that were not found, `set_aside` the columns of numbers that are not features,
    and `notes` what the user was told while the data loaded.
    """

    names: tuple[str, ...]
    y: Array
    tags: tuple[str, ...]
    task: Task
    paths: tuple[str, ...] = ()
    x: Array | None = None
    columns: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    grouping: str = ""
    folds: tuple[str, ...] = ()
    split: tuple[str, ...] = ()
    unlabelled: int = 0
    missing: Mapping[str, str] = attrs.field(factory=dict)
    set_aside: Mapping[str, Array] = attrs.field(factory=dict)
    notes: tuple[str, ...] = ()

    @classmethod
    def load(
        cls,
        source: str | Path,
        *,
        target: str | Sequence[str] | None = None,
        features: str | Sequence[str] | None = None,
        labels: str | Path | None = None,
        audio: str | Path | None = None,
        group: str | None = None,
        keep_untagged: bool = False,
        encoding: str | None = None,
        cache: bool = True,
    ) -> "Dataset":
        """Read a folder, a label file or a feature table. The keywords are the command line's options."""
        from linernotes.data.loading import Request, load

        return load(
            Request(Path(source), target, features, labels, audio, group, keep_untagged, encoding, cache)
        )

    @classmethod
    def from_arrays(
        cls,
        x: Any,
        labels: Sequence[Any],
        *,
        columns: Sequence[str] | None = None,
        groups: Sequence[Any] | None = None,
    ) -> "Dataset":
        """From a matrix or a data frame, and for each row a tag or a list of tags."""
        from linernotes.data.labels import folded, tag_matrix

        matrix = np.asarray(x, np.float64)
        if matrix.ndim != 2 or {len(labels), len(labels if groups is None else groups)} != {len(matrix)}:
            raise LinernotesError("x must be a matrix, with a row for each label and each group.")
        names = (
            getattr(x, "columns", [f"x{j}" for j in range(matrix.shape[1])]) if columns is None else columns
        )
        if len(names) != matrix.shape[1]:
            raise LinernotesError(f"x has {matrix.shape[1]} columns, but {len(names)} names were given.")
        rows = [list(map(str, row)) if isinstance(row, list | tuple | set) else [str(row)] for row in labels]
        y, tags = tag_matrix(rows, lambda _: None)
        return cls(
            names=tuple(f"row {i + 1}" for i in range(len(y))),
            y=y,
            tags=tags,
            task=task_of(y),
            x=matrix,
            columns=tuple(map(str, names)),
            groups=() if groups is None else tuple(folded(str(group)) for group in groups),
            grouping="" if groups is None else "the given groups",
        )

    def __len__(self) -> int:
        return len(self.y)

    def take(self, index: Sequence[int] | Array) -> "Dataset":
        """The tracks at these positions."""
        index = np.asarray(index, np.intp)
        fields = ("names", "paths", "groups", "folds", "split")
        parts: dict[str, Any] = {
            f: tuple(getattr(self, f)[i] for i in index) for f in fields if getattr(self, f)
        }
        set_aside = {name: values[index] for name, values in self.set_aside.items()}
        x = None if self.x is None else self.x[index]
        return attrs.evolve(self, y=self.y[index], x=x, set_aside=set_aside, **parts)

    def __repr__(self) -> str:
        return f"Dataset({len(self)} tracks, {len(self.tags)} tags, {self.task})"


def task_of(y: Array) -> Task:
    return "multiclass" if y.shape[1] > 1 and (y.sum(axis=1) == 1).all() else "multilabel"
