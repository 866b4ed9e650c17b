"""Which of a table's columns names the audio, and where those files are."""

import os
import re
from pathlib import Path

import attrs
import numpy as np
import pandas as pd

from linernotes.audio.files import has_audio_suffix
from linernotes.base.errors import LinernotesError, some
from linernotes.data import columns as names
from linernotes.data.cells import cells
from linernotes.data.paths import Resolver, search

FOLDERS = ("path", "folder", "folderpath", "folder_path", "directory", "dir", "location")
# Numbers that a player's catalogue holds about a file. They are no measurements of its sound.
CATALOGUE = re.compile(r"bpm|tempo|rating|time|duration|length|size|year|play|gain|peak|rate|date|volume")
SAMPLED_ROWS = 200


@attrs.frozen
class Located:
    """Each row's file as the table writes it, and as an absolute path, which may name no file."""

    column: str
    written: list[str]
    paths: list[str]

    @property
    def found(self) -> int:
        return sum(map(os.path.isfile, self.paths))


def names_files(column: pd.Series) -> bool:
    """Whether most of a column's cells are the names of audio files."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    filled = list(filter(None, cells(column.dropna()[:SAMPLED_ROWS])))
    return 2 * sum(has_audio_suffix(cell.strip('"')) for cell in filled) > len(filled)


def measures_sound(frame: pd.DataFrame) -> bool:
    """Whether a table has columns of fractions other than a player's."""
    fractions = (c for c in frame.select_dtypes("floating") if not CATALOGUE.search(names.plain(c)))
    return any(np.nansum(frame[column] % 1) for column in fractions)


def locate(frame: pd.DataFrame, home: Path, audio: str | Path | None, path: str | None) -> Located | None:
    """The table's files, from its own folder `home`, or in `audio`. `path` names their column."""
    if audio and not os.path.isdir(audio):
        raise LinernotesError(f"--audio names {audio}, which is no folder.")
    columns = list(frame.columns)
    by_name = [column for column in columns if names.role(column) in names.PATHS]
    candidates = names.select(columns, path)[:1] if path else [c for c in columns if names_files(frame[c])]
    candidates = sorted(candidates or by_name, key=lambda column: column not in by_name)
    if audio and not candidates:
        # Research sets name each file after an id.
        ids = [column for column in columns if names.role(column) in names.NAMES]
        candidates = ids + [
            c for c in frame.select_dtypes(exclude=["number", "bool"]) if c not in ids and _unique(frame[c])
        ]
    options = []
    for column in candidates:
        own = cells(frame[column])
        folders = [c for c in columns if names.plain(c) in FOLDERS and c not in candidates]
        for written in (*(list(map(_joined, cells(frame[c]), own)) for c in folders), own):
            options.append(
                Located(
                    column, written, search(written, audio) if audio else list(map(Resolver(home), written))
                )
            )
    best = max(options, key=lambda option: option.found, default=None)
    if not audio:
        return best
    if not (best and best.found):
        looked = f"looked for {some(filter(None, best.written), 3)}" if best else "the table names none"
        raise LinernotesError(
            f"None of the audio files is in {os.path.abspath(audio)}: {looked}. Check --audio, or name the "
            "column of the files with --path."
        )
    # A table may also have absolute paths to music that is somewhere else.
    return attrs.evolve(
        best, paths=[path or other for path, other in zip(best.paths, map(Resolver(audio), best.written))]
    )


def _unique(column: pd.Series) -> bool:
    return 2 * len(set(cells(column))) > len(column)


def _joined(folder: str, name: str) -> str:
    return folder.rstrip("/\\") + "/" + name if folder and name else name
