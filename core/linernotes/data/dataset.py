"""Labelled tracks, as audio files or as rows of features."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from linernotes.interfaces.rows import Array, Task


@attrs.frozen(kw_only=True, eq=False)
class Dataset:
    """`y` is 0/1, tracks by tags. There are either audio `paths`, or a matrix `x` with its `columns`.

    `names` are the tracks as the user wrote them. `groups` names each track's artist or the like, and
    `grouping` says where those names came from. `folds` or `split` fixes the partition. `missing` holds
    the causes for files that were not found, `set_aside` the columns of numbers that are not features,
    and `notes` what the user was told while the data loaded. `target` is what the labels are called.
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
    target: tuple[str, ...] = ()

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
        path: str | None = None,
        separator: str | None = None,
    ) -> "Dataset":
        """Read a folder, a label file or a feature table. The keywords are the command line's options.

        Embedded tags are read from the files every time, whatever `cache` says.
        """
        from linernotes.data.loading import load
        from linernotes.data.sources import Request

        return load(
            Request(
                Path(source), target, features, labels, audio, group, keep_untagged, encoding, path, separator
            )
        )

    @classmethod
    def from_arrays(
        cls,
        x: Any,
        labels: Any,
        *,
        columns: Sequence[str] | None = None,
        groups: Sequence[Any] | None = None,
    ) -> "Dataset":
        """From a matrix or a data frame, and labels as a file would hold them.

        `labels` has a tag or a list of tags for each row, or is a 0/1 matrix with a column for each tag.
        A row whose label is None, NaN or empty text is not labelled yet, and is left out.
        """
        from linernotes.data.arrays import from_arrays

        return from_arrays(x, labels, columns, groups)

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
