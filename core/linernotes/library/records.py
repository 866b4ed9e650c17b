"""Undo records: a line of JSON for each change, which reaches the disk before the file is touched."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import attrs
from attrs.validators import deep_iterable, in_, instance_of
from filelock import FileLock
from platformdirs import user_data_path

from linernotes.atomic import TEMPORARY
from linernotes.errors import LinernotesError, describe
from linernotes.library.settings import WRITABLE

_TEXTS = deep_iterable(instance_of(str), instance_of(list))


@attrs.frozen
class Change:
    """One field of one file. `path` is absolute."""

    path: str = attrs.field(validator=instance_of(str))
    field: str = attrs.field(validator=in_(WRITABLE))
    before: list[str] = attrs.field(validator=_TEXTS)
    after: list[str] = attrs.field(validator=_TEXTS)


def records_folder() -> Path:
    return Path(os.environ.get("LINERNOTES_UNDO") or user_data_path("linernotes") / "undo").expanduser()


def new_record() -> Path:
    """A name that sorts after those of the earlier records."""
    return records_folder() / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}.jsonl"


def latest_record() -> Path:
    if records := sorted(records_folder().glob("*.jsonl")):
        return records[-1]
    raise LinernotesError(f"There is nothing to undo: {records_folder()} holds no record of written tags.")


def append(record: Path, change: Change) -> None:
    with record.open("a", encoding="ascii") as file:
        file.write(json.dumps(attrs.asdict(change)) + "\n")
        file.flush()
        os.fsync(file.fileno())


def read(record: Path) -> list[Change]:
    try:
        # A last line without its end was cut short before its file was touched.
        *lines, _ = record.read_bytes().split(b"\n")
        return [Change(**json.loads(line)) for line in lines]
    except OSError as error:
        raise LinernotesError(f"Cannot read the undo record {record}: {describe(error)}.") from error
    except (ValueError, TypeError) as error:
        raise LinernotesError(f"{record} is damaged, or is not a record that tag --write made.") from error


def retire(record: Path) -> None:
    """Set one of our own records aside, so that the next undo goes one run further back."""
    if record.resolve().parent == records_folder().resolve():
        record.replace(record.with_suffix(".undone"))


@contextmanager
def turn() -> Iterator[Path]:
    """Wait for other runs' changes, and yield a file in which to note the path of this change's copy.

    A copy that is noted there already was left by a killed run, and is removed.
    """
    records_folder().mkdir(parents=True, exist_ok=True)
    note = records_folder() / "working-copy"
    with FileLock(records_folder() / "lock"):
        with suppress(OSError, ValueError):
            if (left := Path(os.fsdecode(note.read_bytes()))).name.startswith(TEMPORARY):
                left.unlink()
        yield note
