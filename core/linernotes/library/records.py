"""Undo records: a line of JSON for each change, which reaches the disk before the file is replaced.

A record ends in .jsonl until it is undone, and then in .undone. What could not be undone waits in .partly.
"""

import json
import os
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import attrs
from attrs.validators import deep_iterable, in_, instance_of
from filelock import FileLock

from linernotes.base.atomic import TEMPORARY, replacing
from linernotes.base.errors import LinernotesError, describe
from linernotes.base.places import records_folder
from linernotes.library.patches import Patch
from linernotes.library.settings import WRITABLE

_TEXTS = deep_iterable(instance_of(str), instance_of(list))
# Quotes inside a JSON string are escaped, so this is found only at the start of a change.
START = b'{"path":'
PENDING, PARTLY, UNDONE = ".jsonl", ".partly", ".undone"


@attrs.frozen
class Original:
    """A file before a change. `patch` makes it again from the written file, if that still has its digest.

    For a file that does not, `entries` are the field's own, each as its tag's kind, its name and its bytes
    in Base64, and `marked` are the values that the marker listed.
    """

    digest: str
    written_digest: str
    mtime_ns: int
    patch: Patch
    entries: list[list[str]]
    marked: list[str]


@attrs.frozen
class Change:
    """One field of one file. `path` is absolute. One that `undoes` another has that one's `original`."""

    path: str = attrs.field(validator=instance_of(str))
    field: str = attrs.field(validator=in_(WRITABLE))
    before: list[str] = attrs.field(validator=_TEXTS)
    after: list[str] = attrs.field(validator=_TEXTS)
    original: Original | None = attrs.field(default=None, eq=False, repr=False)
    undoes: bool = attrs.field(default=False, eq=False, repr=False)


def new_record() -> Path:
    """A name that sorts after those of the earlier records."""
    return records_folder() / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}{PENDING}"


def waiting() -> list[Path]:
    """The records that are not wholly undone, the latest first."""
    return sorted((p for p in records_folder().glob("*") if p.suffix in (PENDING, PARTLY)), reverse=True)


def find(record: str | os.PathLike[str]) -> Path:
    """The record that had this name when it was written."""
    names = (
        Path(record),
        *(Path(record).with_suffix(suffix) for suffix in (PARTLY, UNDONE) if Path(record).name),
    )
    return next((name for name in names if name.exists()), Path(record))


def append(record: Path, change: Change) -> None:
    with record.open("ab") as file:
        file.write(_line(change))
        file.flush()
        os.fsync(file.fileno())


def _line(change: Change) -> bytes:
    line = {"path": change.path, "field": change.field, "before": change.before, "after": change.after}
    original = {"original": attrs.asdict(change.original)} if change.original else {}
    return json.dumps(line | original).encode() + b"\n"


def read(record: Path) -> list[Change]:
    """A line that a full disk or a kill cut short is passed over: its file was never replaced."""
    try:
        head, *lines = re.split(b"(?=%s)" % re.escape(START), record.read_bytes())
    except OSError as error:
        raise LinernotesError(f"Cannot read the undo record {record}: {describe(error)}.") from error
    found: list[dict[str, Any]] = []
    for line in lines:
        with suppress(ValueError):
            found.append(json.JSONDecoder().raw_decode(line.decode("latin-1"))[0])
    try:
        # Before the first change there can be only the torn starts of others.
        if head.strip(START + b"\0"):
            raise TypeError
        for each in (each for each in found if "original" in each):
            each["original"] = Original(**each["original"])
        return [Change(**each) for each in found]
    except (ValueError, TypeError) as error:
        raise LinernotesError(f"{record} is damaged, or is not a record that tag --write made.") from error


def retire(record: Path, failed: Sequence[str]) -> None:
    """Set one of our own records aside, so that the next undo goes further back. Failed files wait on."""
    if record.resolve().parent != records_folder().resolve() or record.suffix == UNDONE:
        return
    paths = set(failed)
    if left := [change for change in read(record) if change.path in paths]:
        with replacing(record.with_suffix(PARTLY)) as temporary:
            temporary.write_bytes(b"".join(map(_line, left)))
    if record.suffix == PENDING:
        record.replace(record.with_suffix(UNDONE))
    elif not left:
        record.unlink()


@contextmanager
def turn() -> Iterator[Path]:
    """Wait for other runs' changes, and yield a file in which to note this change's copy and its target.

    A copy that is noted there already was left by a killed run. It is removed, unless it is all there is.
    """
    records_folder().mkdir(parents=True, exist_ok=True)
    note = records_folder() / "working-copy"
    with FileLock(records_folder() / "lock"):
        with suppress(OSError, ValueError):
            left, *targets = map(Path, os.fsdecode(note.read_bytes()).split("\0"))
            if left.name.startswith(TEMPORARY) and all(target.exists() for target in targets):
                left.unlink()
        yield note
