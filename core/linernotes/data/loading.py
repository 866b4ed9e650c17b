"""Turning each form of SOURCE into a dataset."""

import os
from collections.abc import Hashable, Sequence
from contextlib import suppress
from pathlib import Path

import attrs
import numpy as np
import pandas as pd

from linernotes.audio.files import has_audio_suffix
from linernotes.data import columns as names
from linernotes.data.cells import MISSING, cells, is_numeric
from linernotes.data.dataset import Dataset, task_of
from linernotes.data.grouping import choose_groups
from linernotes.data.joining import join
from linernotes.data.labels import check_separator, folded, not_known, tag_matrix
from linernotes.data.locating import Located, locate, measures_sound
from linernotes.data.sources import Request, folder_table, row_names
from linernotes.data.targets import feature_columns, row_tags, target_columns
from linernotes.errors import LinernotesError, some

PARTS = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("validation", "valid", "val", "dev"), "validation"
)


def load(request: Request) -> Dataset:
    request, frame, located = _opened(request)
    source, note = request.source, request.note
    audio = located is not None and _is_audio(frame, located, request)
    labels, rows = frame, [[i] for i in range(len(frame))]
    if request.labels:
        labels = request.read(request.labels)
        kept, rows = join(frame, labels, request)
        frame, located = kept, located and _of_rows(located, frame.index.get_indexer(kept.index))
    naming = [located.column] if located and labels is frame else []
    targets = ["label"] if source.is_dir() else target_columns(labels, request.target, naming)
    own = row_tags(labels, targets, request.separator_of(labels), request.keep_untagged)
    given = [[tags for i in row if (tags := own[i]) is not None] for row in rows]
    labelled = [i for i, row in enumerate(given) if row]
    y, tag_names = tag_matrix([[tag for tags in row for tag in tags] for row in given], note)
    if not (request.separator_of(labels) or (source.is_dir() and request.targets in ([], ["folder"]))):
        check_separator(tag_names, note)
    written, paths = row_names(frame, located.written if located else ()), located.paths if located else []
    data = Dataset(
        names=tuple(written),
        y=y,
        tags=tag_names,
        task="multilabel",
        paths=tuple(paths),
        target=_named(targets, request),
    )
    keys: Sequence[Hashable] = [_identity(path) or i for i, path in enumerate(paths)]
    if not audio:
        taken = [
            *targets,
            *naming,
            *filter(None, [request.group and names.find(list(frame.columns), request.group)]),
        ]
        features, aside = feature_columns(frame, request.features, taken, y, note)
        x = np.column_stack(list(features.values()))
        data = attrs.evolve(data, x=x, columns=tuple(features), set_aside=aside)
        keys = [(name, hash(row.tobytes())) for name, row in zip(written, x)]
    data = _partitioned(_grouped(data, frame, request), frame, labelled, request)
    if unlabelled := len(set(keys) - {keys[i] for i in labelled}):
        remedy = "" if request.keep_untagged else "; --keep-untagged keeps those with an empty cell"
        note(f"{unlabelled} of the tracks are not labelled yet, and are left out{remedy}.")
    data = _merged(data, keys, labelled)
    missing = {
        name: "no such file"
        for name, path in zip(data.names, data.paths)
        if audio and not os.path.exists(path)
    }
    if missing and len(missing) == len(set(data.names)):
        raise LinernotesError(
            f"None of the audio files is in {os.path.abspath(request.audio or source.parent)}: looked for "
            f"{some(missing, 3)}. Name their folder with --audio. If this is a "
            "feature table, name its columns "
            "with --features."
        )
    if missing:
        data = data.take([i for i, name in enumerate(data.names) if name not in missing])
    if not data.y.any():
        raise LinernotesError(f"No track in {source} has a label in {some(targets)}.")
    return attrs.evolve(
        data,
        task=task_of(data.y),
        paths=data.paths if audio else (),
        missing=missing,
        unlabelled=unlabelled,
        notes=tuple(request.notes),
    )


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
    if request.audio or request.path or kind in names.PATHS or not measures_sound(frame):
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


def _grouped(data: Dataset, frame: pd.DataFrame, request: Request) -> Dataset:
    asked = request.group and names.find(list(frame.columns), request.group)
    wanted = [c for c in frame.columns if c == asked or names.role(c) in ("group", "artist", "album")]
    if request.group and not (asked or data.paths):
        names.select(list(frame.columns), request.group)
    columns = {
        column: ["" if not_known(cell) else cell for cell in cells(frame[column])] for column in wanted
    }
    groups, grouping = choose_groups(request.group, columns, data.paths, request.note)
    if request.group and not any(groups):
        raise LinernotesError(f"--group names {grouping}, which is empty for every track.")
    return attrs.evolve(data, groups=tuple(groups), grouping=grouping)


def _partitioned(data: Dataset, frame: pd.DataFrame, labelled: Sequence[int], request: Request) -> Dataset:
    if not (column := names.with_role(list(frame.columns), "fold", "split")):
        return data
    values = ["" if not_known(cell) else folded(cell).removesuffix(".0") for cell in cells(frame[column])]
    values = ["" if value in MISSING else value for value in values]
    used, splits = {values[i] for i in labelled}, names.role(column) == "split"
    if not used - {""}:
        return data
    if splits and not used & PARTS.keys():
        request.note(
            f"The column '{column}' holds no train, validation or test, so it does not split the tracks."
        )
        return data
    if "" in used:
        row = frame.index[next(i for i in labelled if not values[i])]
        raise LinernotesError(f"Row {row} has a label but no {column}. Fill the column in, or remove it.")
    if used <= PARTS.keys() or splits:
        if wrong := used - PARTS.keys():
            raise LinernotesError(
                f"The column '{column}' takes train, validation and test, not {some(sorted(wrong))}."
            )
        return attrs.evolve(data, split=tuple(PARTS.get(value, "") for value in values))
    return attrs.evolve(data, folds=tuple(values))


def _merged(data: Dataset, keys: Sequence[Hashable], labelled: Sequence[int]) -> Dataset:
    """The labelled tracks, with the tags of a track's several rows together."""
    first: dict[Hashable, int] = {}
    y, parts = data.y.copy(), data.folds or data.split
    for i in labelled:
        if (own := first.setdefault(keys[i], i)) != i:
            y[own] |= y[i]
            if parts and parts[own] != parts[i]:
                raise LinernotesError(
                    f"{data.names[i]} is in two parts of the partition: {parts[own]} and {parts[i]}."
                )
    merged = attrs.evolve(data, y=y)
    return merged if len(first) == len(data) else merged.take(list(first.values()))
