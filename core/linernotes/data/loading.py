"""Turning each form of SOURCE into the fields of a dataset."""

import os
from collections.abc import Hashable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from linernotes.audio.files import has_audio_suffix
from linernotes.base.arrays import Array
from linernotes.base.errors import LinernotesError, some
from linernotes.data import columns as names
from linernotes.data.cells import MISSING, cells, is_numeric
from linernotes.data.feature_columns import feature_columns
from linernotes.data.grouping import KINDS, group_fields
from linernotes.data.joining import join
from linernotes.data.labels import check_separator, folded, not_known
from linernotes.data.locating import Located, locate, measures_sound
from linernotes.data.reviewed import answer_columns, model_columns, reviewed
from linernotes.data.sources import Request, folder_table, row_names
from linernotes.data.targets import columns_of_numbers, read_labels, target_columns
from linernotes.tasks.kinds import MULTI_LABEL, NUMERIC

PARTS = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("validation", "valid", "val", "dev"), "validation"
)


def load(request: Request) -> dict[str, Any]:
    request, frame, located = _opened(request)
    source, note = request.source, request.note
    audio = located is not None and _is_audio(frame, located, request)
    sheet, rows = frame, None
    if request.labels:
        sheet = request.read(request.labels)
        joined, rows = join(frame, sheet, request)
        frame, located = joined, located and _of_rows(located, frame.index.get_indexer(joined.index))
    naming = [located.column] if located and sheet is frame else []
    results = model_columns(sheet)
    target = request.target or (results and answer_columns(sheet))
    targets = ["label"] if source.is_dir() else target_columns(sheet, target, naming)
    if request.task == NUMERIC and request.targets == ["*"]:
        targets = columns_of_numbers(sheet, targets, request.group)
    separator = request.separator_of(sheet)
    # Folders may be called 1.5 and 2.5, but are no numbers unless the user says so.
    kind = request.task or (MULTI_LABEL if source.is_dir() else None)
    kind = kind or (NUMERIC if any(names.find(results, f"guess: {name}") for name in targets) else None)
    labels = read_labels(
        sheet, targets, note, task=kind, separator=separator, keep_untagged=request.keep_untagged
    )
    fair = np.array(sheet.attrs.get("fair", [True] * len(sheet)), bool)
    if results and set(targets) & {*results, *answer_columns(sheet)}:
        given, fair = reviewed(sheet, targets, separator)
        if not given.any():
            raise LinernotesError(
                "This is a table of a model's results, and a guess is no label. Correct the rows that are "
                "wrong, and put an x in the column 'checked' of those that are right."
            )
        if not given.all():
            note("In a table of results, only the rows that were corrected or checked are labels.")
        labels = labels.only(given)
    if rows:
        labels, fair = labels.merged(rows), np.array([fair[each].any() for each in rows], bool)
    if len(targets) == 1 and not (separator or (source.is_dir() and request.targets in ([], ["folder"]))):
        check_separator(labels.tags, note)
    written, paths = row_names(frame, located.written if located else ()), located.paths if located else []
    fields: dict[str, Any] = {"target": _named(targets, request)}
    keys: Sequence[Hashable] = [_identity(path) or i for i, path in enumerate(paths)]
    if not audio:
        group = request.group and names.find(list(frame.columns), request.group)
        marks = (labels.y == 1) & (not labels.numeric)
        features, aside = feature_columns(
            frame, request.features, [*targets, *naming, *results, group or ""], marks, note
        )
        x = np.column_stack(list(features.values()))
        keys = [(name, hash(row.tobytes())) for name, row in zip(written, x)]
    kind_of_parts, parts = _partition(frame, labels.labelled, request)
    tracks = _tracks(keys, labels.labelled, parts, written)
    if unlabelled := len(set(keys)) - len(tracks):
        useless = request.keep_untagged or labels.numeric or results
        remedy = "" if useless else "; --keep-untagged keeps those with an empty cell"
        note(f"{unlabelled} of the tracks are not labelled yet, and are left out{remedy}.")
    missing = {written[i]: "no such file" for i, *_ in tracks if audio and not os.path.exists(paths[i])}
    tracks = [track for track in tracks if written[track[0]] not in missing]
    if missing and not tracks:
        raise LinernotesError(
            f"None of the audio files is in {os.path.abspath(request.audio or source.parent)}: looked for "
            f"{some(missing, 3)}. Name their folder with --audio. If this is a "
            "feature table, name its columns "
            "with --features."
        )
    if not (tracks and (labels.numeric or (labels.y == 1).any())):
        raise LinernotesError(f"No track in {source} has a label in {some(targets)}.")
    first = [track[0] for track in tracks]
    by_row = {"names": written, "paths": paths * audio, kind_of_parts: parts}
    fields |= {name: tuple(values[i] for i in first) for name, values in by_row.items() if values}
    if not audio:
        set_aside = {name: values[first] for name, values in aside.items()}
        fields |= {
            "x": x if len(first) == len(x) else x[first],
            "columns": tuple(features),
            "set_aside": set_aside,
        }
    fields |= labels.merged(tracks).fields(request.task, fields["names"])
    fields["fair"] = () if fair[labels.labelled].all() else tuple(bool(fair[t].any()) for t in tracks)
    known = _group_columns(frame, tracks, bool(paths), request)
    own = [paths[i] for i in first] if paths else []
    fields |= group_fields(request.group, known, fields["names"], own, labels.tags, note)
    return fields | {"missing": missing, "unlabelled": unlabelled, "notes": tuple(request.notes)}


def _opened(request: Request) -> tuple[Request, pd.DataFrame, Located | None]:
    """The source as a table, and its files. A folder with `labels` becomes that label file."""
    source = request.source
    if not source.exists():
        raise LinernotesError(f"There is no folder or file called {source}.")
    if source.is_file() and has_audio_suffix(source.name):
        raise LinernotesError(f"{source} is one audio file. Give a folder, a label file or a feature table.")
    if not source.is_dir():
        frame = request.read(source)
        path = request.path if not request.labels or names.find(list(frame), request.path or "") else None
        return request, frame, locate(frame, source.parent, request.audio, path)
    if request.labels:
        file = Path(request.labels)
        request = attrs.evolve(request, source=file, labels=None, audio=request.audio or source)
        frame = request.read(file)
        # The paths may lead from the label file itself.
        beside = locate(frame, file.parent, None, request.path) if request.audio == source else None
        with suppress(*[LinernotesError] * bool(beside and beside.found)):
            within = locate(frame, file.parent, request.audio, request.path)
            beside = within if not beside or (within and within.found >= beside.found) else beside
        return request, frame, beside
    if request.audio or request.path:
        raise LinernotesError(f"--audio and --path are for tables, and {source} is a folder of audio.")
    frame = folder_table(request)
    written = list(frame["path"])
    return request, frame, Located("path", written, [os.path.abspath(source / name) for name in written])


def _is_audio(frame: pd.DataFrame, located: Located, request: Request) -> bool:
    """Whether the model is to hear the files that a table names, and not to learn from its numbers."""
    columns, kind = list(frame.columns), names.role(located.column)
    if request.features or any(
        "." in c and names.written_by_extract(["path", c]) and is_numeric(frame, c) for c in columns
    ):
        if request.audio:
            request.note(
                "The features come from the table. The files in --audio only say who the artists are."
            )
        return False
    if (
        request.audio
        or request.path
        or model_columns(frame)
        or kind in names.PATHS
        or not measures_sound(frame)
    ):
        return True
    if located.found and kind not in names.NAMES:
        return True
    request.note(
        f"The features come from the table's numbers, not from the audio files in '{located.column}'. "
        "To listen to those instead, give their folder with --audio."
    )
    return False


def _of_rows(located: Located, rows: Sequence[int]) -> Located:
    return Located(located.column, [located.written[i] for i in rows], [located.paths[i] for i in rows])


def _named(targets: Sequence[str], request: Request) -> tuple[str, ...]:
    """What the labels are called. Subfolders are called nothing, nor is a column that only says "label"."""
    if request.source.is_dir():
        return tuple(name for name in request.targets[:1] if name != "folder")
    generic = not request.target and names.plain(targets[0]).removesuffix("s") in ("label", "clas", "target")
    return () if generic else tuple(targets)


def _identity(path: str) -> Hashable:
    """What the names of one file have in common, through links of either kind."""
    with suppress(OSError, ValueError):
        if (status := os.stat(path)).st_nlink > 1 and status.st_ino:
            return status.st_dev, status.st_ino
        return os.path.realpath(path)
    return path


def _group_columns(
    frame: pd.DataFrame, tracks: Sequence[Sequence[int]], files: bool, request: Request
) -> dict[str, list[str]]:
    """The columns that may group the tracks, with the first known cell among each track's rows."""
    asked = request.group and names.find(list(frame.columns), request.group)
    if request.group and not (asked or files):
        names.select(list(frame.columns), request.group)
    return {
        column: [next((own[i] for i in rows if own[i] and not not_known(own[i])), "") for rows in tracks]
        for column in frame.columns
        if column == asked or names.role(column) in KINDS
        for own in [cells(frame[column])]
    }


def _partition(frame: pd.DataFrame, has_label: Array, request: Request) -> tuple[str, list[str]]:
    """Each row's part of the partition that the table gives, and whether those are "folds" or a "split"."""
    labelled = np.flatnonzero(has_label)
    if not (column := names.with_role(list(frame.columns), "fold", "split")):
        return "folds", []
    values = ["" if not_known(cell) else folded(cell).removesuffix(".0") for cell in cells(frame[column])]
    values = ["" if value in MISSING else value for value in values]
    used, splits = {values[i] for i in labelled}, names.role(column) == "split"
    if not used - {""}:
        return "folds", []
    if splits and not used & PARTS.keys():
        request.note(
            f"The column '{column}' holds no train, validation or test, so it does not split the tracks."
        )
        return "folds", []
    if "" in used:
        row = frame.index[next(i for i in labelled if not values[i])]
        raise LinernotesError(f"Row {row} has a label but no {column}. Fill the column in, or remove it.")
    if used <= PARTS.keys() or splits:
        if wrong := used - PARTS.keys():
            raise LinernotesError(
                f"The column '{column}' takes train, validation and test, not {some(sorted(wrong))}."
            )
        return "split", [PARTS.get(value, "") for value in values]
    return "folds", values


def _tracks(
    keys: Sequence[Hashable], labelled: Array, parts: Sequence[str], written: Sequence[str]
) -> list[list[int]]:
    """The labelled rows of each track that has some."""
    tracks: dict[Hashable, list[int]] = {}
    for i in np.flatnonzero(labelled).tolist():
        (own := tracks.setdefault(keys[i], [])).append(i)
        if parts and parts[own[0]] != parts[i]:
            raise LinernotesError(
                f"{written[i]} is in two parts of the partition: {parts[own[0]]} and {parts[i]}."
            )
    return list(tracks.values())
