"""The arguments that say how to read a source, and a folder as a table of paths and labels."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np
import pandas as pd

from linernotes.audio.embedded.fields import field_name, read_fields, was_written
from linernotes.audio.files import audio_files
from linernotes.base.errors import LinernotesError, counted
from linernotes.data import columns as names
from linernotes.data.cells import cells
from linernotes.data.labels import folded
from linernotes.data.tables import read_table
from linernotes.tasks.task import Task

log = logging.getLogger("linernotes")

# This many files, evenly spread, show whether a folder's subfolders are artists.
SAMPLED_FILES = 200


@attrs.frozen
class Request:
    """The arguments of `Dataset.load`, and what the user has been told so far."""

    source: Path
    target: str | Sequence[str] | None = None
    features: str | Sequence[str] | None = None
    labels: str | Path | None = None
    audio: str | Path | None = None
    group: str | None = None
    keep_untagged: bool = False
    encoding: str | None = None
    path: str | None = None
    separator: str | None = None
    task: Task | None = None
    notes: list[str] = attrs.field(factory=list)

    @property
    def targets(self) -> list[str]:
        return [self.target] if isinstance(self.target, str) else list(self.target or ())

    def note(self, text: str) -> None:
        self.notes.append(text)
        log.warning("%s", text)

    def read(self, path: str | Path) -> pd.DataFrame:
        text = [*self.targets, *filter(None, [self.group, self.path])]
        return read_table(path, text=text, encoding=self.encoding, note=self.note)

    def separator_of(self, frame: pd.DataFrame) -> str | None:
        """Exportify, whose header this is, puts commas between genres."""
        return self.separator or ("," if names.find(list(frame.columns), "Artist Name(s)") else None)


def row_names(frame: pd.DataFrame, written: Sequence[str] = ()) -> list[str]:
    """What to call each row: its file as written, or its id, or its number."""
    column = names.with_role(list(frame.columns), *names.NAMES)
    given = written or (cells(frame[column]) if column else [""] * len(frame))
    return [name or f"row {number}" for name, number in zip(given, frame.index)]


def folder_table(request: Request) -> pd.DataFrame:
    """A folder's files, labelled by their first subfolder or by the embedded tag that `target` names."""
    source = request.source
    by_folder = request.targets in ([], ["folder"])
    if not (found := list(audio_files(str(source), request.note, apart=True))):
        raise LinernotesError(f"There are no audio files in {source}.")
    relative = [Path(path).relative_to(source) for path in found]
    labels = [path.parts[0] if len(path.parts) > 1 else "" for path in relative]
    written = [False] * len(found)
    if not by_folder:
        field = field_name(request.targets[0])
        labels = [";".join(read_fields(path, guesses=False).get(field, ())) for path in found]
        written = [was_written(path, field) for path in found]
        if guessed := sum(ours and not label for ours, label in zip(written, labels)):
            request.note(f"linernotes wrote the {field} of {counted(guessed, 'file')}, so that is no label.")
        if guessed and not any(labels):
            raise LinernotesError(f"Every {field} in {source} is a model's guess. Correct or add some first.")
        if not any(labels):
            raise LinernotesError(f"No file in {source} has an embedded {field}.")
    elif not any(labels):
        raise LinernotesError(
            f"{source} has no subfolders to take labels from. Put each label's tracks in a "
            "subfolder, or train from embedded tags with --target genre or --target mood."
        )
    elif not request.target and _by_artist(found, labels):
        raise LinernotesError(
            f"The subfolders of {source} are artists, not labels. Train from the files' embedded genres with "
            "--target genre, or from their moods with --target mood. --target folder learns the artists."
        )
    frame = pd.DataFrame({"path": list(map(str, relative)), "label": labels}, dtype=object)
    # A person changes a guess because it is wrong, so such tracks are no fair sample.
    frame.attrs["fair"] = ~np.array(written)
    return frame


def _by_artist(paths: Sequence[str], folders: Sequence[str]) -> bool:
    """Whether most of the files that name an artist or album lie in a folder of that name."""

    def words(name: str) -> frozenset[str]:
        return frozenset(re.findall(r"[^\W_]+", folded(name))) - {"the", "and"}

    votes = []
    for path, folder in list(zip(paths, folders))[:: 1 + len(paths) // SAMPLED_FILES]:
        fields = read_fields(path) if folder and os.path.isfile(path) else {}
        if credits := [words(name) for key in ("albumartist", "artist") for name in fields.get(key, ())]:
            # "Artist - Album" is such a folder too, and "Rock" is none for the Rock Band.
            album = words(" ".join(fields.get("album", ())))
            named = {word for word in words(folder) if not re.fullmatch(r"\d{4}", word)}
            votes.append(any(name and name <= words(folder) and named <= name | album for name in credits))
    return 2 * sum(votes) > len(votes)
