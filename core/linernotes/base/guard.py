"""The one rule for outputs: they replace only what linernotes wrote and nobody has edited since."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from linernotes.base.atomic import check_writable, replacing
from linernotes.base.errors import LinernotesError
from linernotes.base.places import records_folder


def file_digest(path: str | os.PathLike[str]) -> str:
    """The SHA-256 of a file's content."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _receipt(path: Path) -> Path:
    """An empty file that shows that linernotes wrote this content."""
    return records_folder() / "outputs" / file_digest(path)


def check_suffix(path: str | os.PathLike[str], suffixes: Sequence[str]) -> str:
    """The suffix of an output. An unknown one is refused."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise LinernotesError(
            f"Cannot tell which format to write {path} in. End its name with one of {', '.join(suffixes)}."
        )
    return suffix


def refuse_input(output: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse a command's output path that is one of its inputs."""
    if output.exists() and any(os.path.exists(each) and output.samefile(each) for each in inputs):
        raise LinernotesError(f"{output} is also an input, and would be lost. Give another name to -o.")


def check_output(
    path: str | os.PathLike[str], *, force: bool = False, ours: Callable[[Path], bool] | None = None
) -> None:
    """Refuse an output path that cannot be written or, unless `force`, that holds someone's work.

    `ours` recognises the files of a kind that nobody edits. Others are known by their digests.
    """
    check_writable(path)
    target = Path(path)
    if target.exists() and not target.is_file():
        raise LinernotesError(f"Cannot write {path}: it is not a regular file.")
    if force or not (target.exists() and target.stat().st_size):
        return
    if not (ours(target) if ours else _receipt(target).exists()):
        raise LinernotesError(
            f"{path} would be lost: it is not an earlier output of this kind, or it has been edited since. "
            "Give another name, or replace it with --force."
        )


@contextmanager
def writing(
    path: str | os.PathLike[str], *, force: bool = False, ours: Callable[[Path], bool] | None = None
) -> Iterator[Path]:
    """`replacing` for an output, with `check_output` before the block and again after it."""
    check_output(path, force=force, ours=ours)
    with replacing(path) as temporary:
        yield temporary
        check_output(path, force=force, ours=ours)
        if not ours:
            # Without a receipt, the next run asks for --force, and nothing is lost.
            with suppress(OSError):
                (receipt := _receipt(temporary)).parent.mkdir(parents=True, exist_ok=True)
                receipt.touch()
