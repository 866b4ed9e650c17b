"""What INPUT means: files and folders, feature tables, and the unlabelled rows of label files."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import attrs
import numpy as np

from linernotes.audio.files import audio_files, expanded
from linernotes.base.arrays import Array
from linernotes.base.errors import LinernotesError, some
from linernotes.data.columns import find_all
from linernotes.data.dataset import Dataset

Inputs: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | Dataset

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".parquet")


@attrs.frozen
class Reading:
    """How to read a table among the inputs. Without a `target`, the model's `tags` show which it is."""

    audio: str | Path | None = None
    target: str | Sequence[str] | None = None
    encoding: str | None = None
    path: str | None = None
    separator: str | None = None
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
        note = logging.getLogger("linernotes").warning
        for path in self.paths:
            found = audio_files(path, lambda text: note("%s", text)) if os.path.isdir(path) else [path]
            yield from ((file, file) for file in found)

    def count(self) -> int:
        folders = [] if self.names else [path for path in self.paths if os.path.isdir(path)]
        return len(self.paths) - len(folders) + sum(1 for folder in folders for _ in audio_files(folder))


def files_of(inputs: Inputs, reading: Reading) -> list[tuple[str, str]]:
    """The name and path of each audio file among the inputs. A label file means all its rows."""
    return [file for source in sources(inputs, reading) if isinstance(source, Files) for file in source]


def sources(
    inputs: Inputs, reading: Reading, columns: Sequence[str] = ()
) -> list[Files | tuple[Sequence[str], Array]]:
    """The inputs in order. A table with the model's `columns` is a feature table: its names and rows."""
    if isinstance(inputs, Dataset):
        if inputs.x is None:
            return [Files(inputs.paths, inputs.names)]
        places = {name: j for j, name in enumerate(inputs.columns)}
        return [
            (inputs.names, inputs.x[:, [places[c] for c in _found(inputs.columns, columns, "The dataset")]])
        ]
    found: list[Files | tuple[Sequence[str], Array]] = []
    run: list[str] = []
    given = [os.fspath(inputs)] if isinstance(inputs, str | os.PathLike) else [os.fspath(p) for p in inputs]
    for path in expanded(given):
        if path.lower().endswith(TABLE_SUFFIXES) and os.path.isfile(path):
            found.append(_table(path, reading, columns))
            run = []
        else:
            if not run:
                found.append(Files(run))
            run.append(path)
    if (reading.audio or reading.path) and not any(isinstance(each, Files) and each.names for each in found):
        raise LinernotesError(
            "--audio and --path are for a table that lists audio files, and no input is one."
        )
    return found


def _found(present: Sequence[str], wanted: Sequence[str], what: str) -> list[str]:
    found = find_all(present, wanted)
    if lacking := [name for name, column in zip(wanted, found) if not column]:
        raise LinernotesError(
            f"{what} lacks {len(lacking)} of the model's {len(wanted)} features: {some(lacking)}."
        )
    return list(filter(None, found))


def _table(path: str, reading: Reading, wanted: Sequence[str]) -> Files | tuple[Sequence[str], Array]:
    from linernotes.data import targets
    from linernotes.data.cells import numbers
    from linernotes.data.locating import locate
    from linernotes.data.reviewed import answer_columns, model_columns, reviewed
    from linernotes.data.sources import Request, row_names

    request = Request(
        Path(path), reading.target, encoding=reading.encoding, path=reading.path, separator=reading.separator
    )
    frame = request.read(path)
    present, located = list(frame.columns), locate(frame, Path(path).parent, reading.audio, reading.path)
    if wanted and not (located and (reading.audio or reading.path or not any(find_all(present, wanted)))):
        values = numbers(frame, _found(present, wanted, path))
        return (row_names(frame, located.written if located else ()), np.column_stack(list(values.values())))
    if not located:
        raise LinernotesError(
            f"{path} names no audio files. If one of its columns does, give it with --path."
        )
    frame, separator = frame.drop(columns=located.column), request.separator_of(frame)
    if reading.target:
        columns = targets.target_columns(frame, reading.target)
    else:
        columns = targets.columns_holding(frame, reading.tags, separator) if wanted else []
    known = targets.read_labels(frame, columns, separator=separator).labelled if columns else np.zeros(0)
    if model_columns(frame):
        known = reviewed(frame, answer_columns(frame), separator)[0]
    labelled = {name for name, has in zip(located.written, known) if has}
    files = {
        name: file for name, file in zip(located.written, located.paths) if name and name not in labelled
    }
    if not files:
        raise LinernotesError(
            f"Every row of {path} has a label already. To tag those files, give their folder."
        )
    return Files(list(files.values()), list(files))
