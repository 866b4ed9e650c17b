"""Turning each form of SOURCE into a dataset."""

import logging
import os
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

import attrs
import numpy as np
import pandas as pd

from linernotes.audio.files import AUDIO_SUFFIXES, audio_files
from linernotes.data import columns as names
from linernotes.data.dataset import Dataset, task_of
from linernotes.data.embedded import field_name, read_embedded
from linernotes.data.grouping import choose_groups
from linernotes.data.labels import folded, tag_matrix
from linernotes.data.paths import match_paths, resolve_all
from linernotes.data.tables import MISSING, cells, read_table
from linernotes.data.targets import feature_columns, is_numeric, row_tags, target_columns
from linernotes.errors import LinernotesError, some

log = logging.getLogger("linernotes")

PARTS = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("validation", "valid", "val", "dev"), "validation"
)


@attrs.frozen
class Request:
    """The arguments of `Dataset.load`."""

    source: Path
    target: str | Sequence[str] | None = None
    features: str | Sequence[str] | None = None
    labels: str | Path | None = None
    audio: str | Path | None = None
    group: str | None = None
    keep_untagged: bool = False
    encoding: str | None = None
    cache: bool = True

    def read(self, path: str | Path) -> pd.DataFrame:
        targets = [self.target] if isinstance(self.target, str) else self.target or ()
        return read_table(path, text=[*targets, *filter(None, [self.group])], encoding=self.encoding)


def path_column(frame: pd.DataFrame) -> str | None:
    """`track` counts where its cells are the names of audio files and the table holds no features."""
    columns = list(frame.columns)
    if found := names.with_role(columns, *names.PATHS):
        return found
    track = names.with_role(columns, "track")
    if track and not any(pd.api.types.is_float_dtype(frame[c]) and frame[c].notna().any() for c in columns):
        return track if _names_files(frame[track]) else None
    return None


def _names_files(column: pd.Series) -> bool:
    return os.path.splitext(cells(column)[0])[1].lower() in AUDIO_SUFFIXES


def _extracted(frame: pd.DataFrame) -> bool:
    """Whether `extract` wrote the table. A column of words with a dot in its name is no sign of that."""
    path = [column for column in frame.columns if names.role(column) == "path"]
    return any(
        names.written_by_extract([*path, column]) and is_numeric(frame, column)
        for column in frame.columns
        if "." in column
    )


def row_names(frame: pd.DataFrame) -> list[str]:
    column = names.with_role(list(frame.columns), *names.NAMES)
    written = cells(frame[column]) if column else [""] * len(frame)
    return [name or f"row {number}" for name, number in zip(written, frame.index)]


def load(request: Request) -> Dataset:
    notes: list[str] = []

    def note(text: str) -> None:
        notes.append(text)
        log.warning("%s", text)

    source = request.source
    if not source.exists():
        raise LinernotesError(f"There is no folder or file called {source}.")
    if source.is_file() and source.suffix.lower() in AUDIO_SUFFIXES:
        raise LinernotesError(f"{source} is one audio file. Give a folder, a label file or a feature table.")
    bases = [request.audio or (source if source.is_dir() else source.parent)]
    if source.is_dir() and request.labels:
        source = Path(request.labels)
        request, bases = attrs.evolve(request, source=source, labels=None), [*bases, source.parent]
    frame = _folder(request) if source.is_dir() else request.read(source)
    located = path_column(frame)
    audio = bool(located) and not (request.features or _extracted(frame))
    if request.labels:
        frame, targets, tags = _joined(frame, request, Path(request.labels))
    else:
        targets = ["label"] if source.is_dir() else target_columns(frame, request.target)
        tags = row_tags(frame, targets)
    if request.keep_untagged:
        tags = [row or [] for row in tags]
    labelled = [i for i, row in enumerate(tags) if row is not None]
    y, tag_names = tag_matrix([row or [] for row in tags], note)
    written = row_names(frame)
    paths = resolve_all(cells(frame[located]), bases) if located else []
    data = Dataset(names=tuple(written), y=y, tags=tag_names, task="multilabel", paths=tuple(paths))
    keys: Sequence[Hashable] = [os.path.realpath(path) if path else i for i, path in enumerate(paths)]
    if not audio:
        taken = [*targets, *filter(None, [request.group and names.find(list(frame.columns), request.group)])]
        kept, aside = feature_columns(frame, request.features, taken, y, note)
        x = np.column_stack(list(kept.values()))
        data = attrs.evolve(data, x=x, columns=tuple(kept), set_aside=aside)
        keys = [(name, hash(row.tobytes())) for name, row in zip(written, x)]
    data = _partitioned(_grouped(data, frame, request, note), frame, labelled)
    unlabelled = len(set(keys) - {keys[i] for i in labelled})
    if unlabelled:
        note(
            f"{unlabelled} of the tracks are not labelled yet, and are left out; --keep-untagged keeps them."
        )
    data = _merged(data, keys, labelled)
    missing = {
        name: "no such file"
        for name, path in zip(data.names, data.paths)
        if audio and not os.path.exists(path)
    }
    if missing and len(missing) == len(set(data.names)):
        raise LinernotesError(
            f"None of the audio files is in {os.path.abspath(bases[0])}: looked for {some(missing, 3)}. "
            "Name their folder with --audio. If this is a feature table, name its columns with --features."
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
        notes=tuple(notes),
    )


def _folder(request: Request) -> pd.DataFrame:
    """A folder's files, labelled by their first subfolder or by the embedded tag that `target` names."""
    found = list(audio_files(str(request.source)))
    if not found:
        raise LinernotesError(f"There are no audio files in {request.source}.")
    relative = [Path(path).relative_to(request.source) for path in found]
    labels = [path.parts[0] if len(path.parts) > 1 else "" for path in relative]
    if request.target and request.target != "folder":
        field = field_name(request.target if isinstance(request.target, str) else request.target[0])
        labels = [tags.get(field, "") for tags in read_embedded(found, request.cache)]
        if not any(labels):
            raise LinernotesError(f"No file in {request.source} has an embedded {field}.")
    elif not any(labels):
        raise LinernotesError(
            f"{request.source} has no subfolders to take labels from. Put each label's tracks in a "
            "subfolder, or train from embedded tags with --target genre or --target mood."
        )
    return pd.DataFrame({"path": list(map(str, relative)), "label": labels}, dtype=object)


def _joined(
    frame: pd.DataFrame, request: Request, file: Path
) -> tuple[pd.DataFrame, list[str], list[list[str] | None]]:
    """A feature table with the labels, groups and folds of a label file."""
    labels = request.read(file)
    own_key = names.with_role(list(frame.columns), *names.NAMES)
    # A table that has only track ids joins by those, though the label file has paths too.
    same = [names.role(own_key)] if own_key and not _names_files(frame[own_key]) else []
    key = names.with_role(list(labels.columns), *same, *names.NAMES)
    if not (own_key and key):
        raise LinernotesError("To join --labels to a table, both need a path column.")
    wanted, offered = cells(frame[own_key]), cells(labels[key])
    matches = match_paths(wanted, str(request.source.parent), offered, str(request.audio or file.parent))
    if not any(matches):
        raise LinernotesError(
            f"No path in {file} (such as {offered[0]}) is in the table (such as {wanted[0]})."
        )
    targets = target_columns(labels, request.target)
    own = row_tags(labels, targets)
    found = [[row for i in match if (row := own[i]) is not None] for match in matches]
    # A track that the label file does not mention is unknown, whatever --keep-untagged says of empty cells.
    rows = [i for i, match in enumerate(matches) if match]
    if len(rows) < len(matches):
        log.warning("%d of the table's rows are not in %s, and are left out.", len(matches) - len(rows), file)
    extra = {
        column: np.array(cells(labels[column]), object)[[matches[i][0] for i in rows]]
        for column in labels.columns
        if names.role(column) in names.RESERVED - set(names.NAMES)
        or names.plain(column) == names.plain(request.group or "")
    }
    joined = frame.iloc[rows].drop(columns=list(extra), errors="ignore")
    joined = pd.concat([joined, pd.DataFrame(extra, index=joined.index)], axis=1)
    return joined, targets, [[tag for row in found[i] for tag in row] if found[i] else None for i in rows]


def _grouped(data: Dataset, frame: pd.DataFrame, request: Request, note: Callable[[str], None]) -> Dataset:
    asked = request.group and names.find(list(frame.columns), request.group)
    wanted = [c for c in frame.columns if c == asked or names.role(c) in ("group", "artist", "album")]
    if request.group and not (asked or data.paths):
        names.select(list(frame.columns), request.group)
    columns = {column: cells(frame[column]) for column in wanted}
    groups, grouping = choose_groups(request.group, columns, data.paths, note, request.cache)
    if request.group and not any(groups):
        raise LinernotesError(f"--group names {grouping}, which is empty for every track.")
    return attrs.evolve(data, groups=tuple(groups), grouping=grouping)


def _partitioned(data: Dataset, frame: pd.DataFrame, labelled: Sequence[int]) -> Dataset:
    column = names.with_role(list(frame.columns), "fold", "split")
    values = [folded(cell).removesuffix(".0") for cell in cells(frame[column])] if column else []
    values = ["" if value in MISSING else value for value in values]
    used = {values[i] for i in labelled} if column else set()
    if not used - {""}:
        return data
    if "" in used:
        row = frame.index[next(i for i in labelled if not values[i])]
        raise LinernotesError(f"Row {row} has a label but no {column}. Fill the column in, or remove it.")
    if used <= PARTS.keys() or (names.role(column or "") == "split" and used & PARTS.keys()):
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
