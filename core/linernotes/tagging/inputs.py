"""What INPUT means: files and folders, feature tables, and the unlabelled rows of label files."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs
import numpy as np

from linernotes.audio.files import audio_files
from linernotes.data.columns import find
from linernotes.data.dataset import Dataset
from linernotes.errors import LinernotesError, some
from linernotes.interfaces.rows import Array

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".parquet")


@attrs.frozen
class Reading:
    """How to read a table among the inputs. Without a `target`, the model's `tags` show which it is."""

    audio: str | Path | None = None
    target: str | Sequence[str] | None = None
    encoding: str | None = None
    tags: Sequence[str] = ()


@attrs.frozen
class Files:
    """Audio files and folders, with the names to show where they differ from the paths."""

    paths: Sequence[str]
    names: Sequence[str] = ()

    def __iter__(self) -> Iterator[tuple[str, str]]:
        """Each file's name and path."""
        if self.names:
            yield from zip(self.names, self.paths)
            return
        for path in self.paths:
            yield from ((file, file) for file in (audio_files(path) if os.path.isdir(path) else [path]))


@attrs.frozen(eq=False)
class FeatureRows:
    names: Sequence[str]
    x: Array


def sources(inputs: object, reading: Reading, columns: Sequence[str] = ()) -> list[Files | FeatureRows]:
    """The inputs in order. A table with the model's `columns` is a feature table."""
    if isinstance(inputs, Dataset):
        if inputs.x is None:
            return [Files(inputs.paths, inputs.names)]
        _check_columns(inputs.columns, columns, "The dataset")
        return [
            FeatureRows(
                inputs.names,
                inputs.x[:, [inputs.columns.index(find(inputs.columns, c) or c) for c in columns]],
            )
        ]
    found: list[Files | FeatureRows] = []
    run: list[str] = []
    for path in map(os.fspath, [inputs] if isinstance(inputs, str | os.PathLike) else inputs):  # type: ignore[call-overload]
        if path.lower().endswith(TABLE_SUFFIXES) and os.path.isfile(path):
            found.append(_table(path, reading, columns))
            run = []
        else:
            if not run:
                found.append(Files(run))
            run.append(path)
    return found


def _check_columns(present: Sequence[str], wanted: Sequence[str], what: str) -> None:
    if lacking := [name for name in wanted if not find(present, name)]:
        raise LinernotesError(
            f"{what} lacks {len(lacking)} of the model's {len(wanted)} features: {some(lacking)}."
        )


def _table(path: str, reading: Reading, wanted: Sequence[str]) -> Files | FeatureRows:
    from linernotes.data import loading, targets
    from linernotes.data.paths import Resolver
    from linernotes.data.tables import cells, numbers

    frame = loading.Request(Path(path), reading.target, encoding=reading.encoding).read(path)
    present, located = list(frame.columns), loading.path_column(frame)
    if wanted and (not located or any(find(present, name) for name in wanted)):
        _check_columns(present, wanted, path)
        values = numbers(frame, [find(present, name) or name for name in wanted])
        return FeatureRows(loading.row_names(frame), np.column_stack(list(values.values())))
    if not located:
        raise LinernotesError(f"{path} has no path column, so it names no audio files.")
    names = cells(frame[located])
    labelled = set()
    if reading.target:
        columns = targets.target_columns(frame, reading.target)
    else:
        columns = targets.columns_holding(frame, reading.tags) if wanted else []
    if columns:
        tags = targets.row_tags(frame, columns)
        labelled = {name for name, row in zip(names, tags) if row is not None}
    names = [name for name in dict.fromkeys(names) if name and name not in labelled]
    if not names:
        raise LinernotesError(
            f"Every row of {path} has a label already. To tag those files, give their folder."
        )
    return Files(list(map(Resolver(str(reading.audio or Path(path).parent)), names)), names)
