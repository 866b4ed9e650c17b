"""Replacing a file so that a failed or killed run leaves the earlier one as it was."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from linernotes.errors import LinernotesError, describe

# Hidden, so that folder scans pass over a temporary file that a killed run leaves behind.
TEMPORARY = ".linernotes-"


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse an output path before the work starts, not after."""
    target = Path(path).resolve()
    if target.is_dir():
        raise LinernotesError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not target.parent.is_dir():
        raise LinernotesError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    if not os.access(target.parent, os.W_OK):
        raise LinernotesError(f"Cannot write {path}: no permission to write in {target.parent}.")


def refuse_input(output: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse a command's output path that is one of its inputs."""
    if output.exists() and any(os.path.exists(each) and output.samefile(each) for each in inputs):
        raise LinernotesError(f"{output} is also an input, and would be lost. Give another name to -o.")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` when the block succeeds."""
    check_writable(path)
    target = Path(path).resolve()
    temporary = target.with_name(f"{TEMPORARY}{secrets.token_hex(6)}{target.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise LinernotesError(f"Cannot write {path}: {describe(error)}.") from error
    finally:
        temporary.unlink(missing_ok=True)
