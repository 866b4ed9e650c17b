"""The zip around a model: written atomically, and checked before anything in it is read."""

import os
import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory

from linernotes.base import limits
from linernotes.base.errors import ModelFileError
from linernotes.base.guard import writing

MANIFEST = "manifest.json"
SAFE_NAME = re.compile(r"[\w-][\w.-]*(/[\w-][\w.-]*)*")

# A model may hold models. They share one allowance of unpacked bytes, and of depth.
_outer: ContextVar[tuple[dict[str, int], int] | None] = ContextVar("outer", default=None)


def is_model(path: Path) -> bool:
    """Whether a file is a model with nothing added at its end."""
    with suppress(Exception), path.open("rb") as file, zipfile.ZipFile(file) as archive:
        start = archive.open(MANIFEST).read(100)
        file.seek(-22, os.SEEK_END)
        return file.read(4) == b"PK\5\6" and b'"linernotes-model"' in start
    return False


@contextmanager
def packing(path: str | os.PathLike[str], force: bool) -> Iterator[Path]:
    """Yield a folder, which becomes the file when the block succeeds."""
    with writing(path, force=force, ours=is_model) as temporary, TemporaryDirectory() as name:
        yield Path(name)
        with zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in sorted(filter(Path.is_file, Path(name).rglob("*"))):
                # Weights hardly shrink, and would be slow to unpack.
                method = zipfile.ZIP_DEFLATED if file.stat().st_size < 2**22 else zipfile.ZIP_STORED
                archive.write(file, file.relative_to(name).as_posix(), method)
        with zipfile.ZipFile(temporary) as archive:
            _check(archive, _allowance(temporary))


@contextmanager
def unpacked(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary folder with the file's content."""
    allowance, depth = _outer.get() or (_allowance(path), 0)
    if depth >= limits.MAX_MODEL_NESTING:
        raise ModelFileError(f"it holds models more than {limits.MAX_MODEL_NESTING} deep")
    token = _outer.set((allowance, depth + 1))
    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory() as name:
            _check(archive, allowance)
            if MANIFEST not in archive.namelist():
                raise ModelFileError("it is not a linernotes model")
            for entry in archive.infolist():
                target = Path(name, entry.filename)
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(entry) as source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
                if target.suffix in (".npz", ".skops"):
                    with zipfile.ZipFile(target) as inner:
                        allowance["bytes"] += entry.file_size
                        _check(inner, allowance)
            yield Path(name)
    finally:
        _outer.reset(token)


def _allowance(path: str | os.PathLike[str]) -> dict[str, int]:
    """What a file may unpack to. JSON takes up to 25 times its size in memory, so it gets far less."""
    most = limits.unpacked(os.path.getsize(path))
    return {"bytes": min(limits.MAX_MODEL_BYTES, most), "JSON": min(limits.MAX_MODEL_JSON_BYTES, most // 6)}


def _check(archive: zipfile.ZipFile, allowance: dict[str, int]) -> None:
    entries = archive.infolist()
    allowance["bytes"] -= sum(entry.file_size for entry in entries)
    allowance["JSON"] -= sum(entry.file_size for entry in entries if entry.filename.endswith(".json"))
    if allowance["bytes"] < 0:
        raise ModelFileError(
            f"it unpacks to more than the limit of {limits.MAX_MODEL_BYTES / 2**30:g} GiB, or of "
            f"{limits.MAX_GROWTH} times its size"
        )
    if len(entries) > limits.MAX_MODEL_ENTRIES:
        raise ModelFileError(f"it has more than the limit of {limits.MAX_MODEL_ENTRIES:,} entries")
    if allowance["JSON"] < 0:
        raise ModelFileError("its JSON is over the limit for a file of its size")
    for entry in entries:
        # Python unpacks other methods without bounding each step by the declared size.
        if not SAFE_NAME.fullmatch(entry.filename) or entry.compress_type not in (
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        ):
            raise ModelFileError(f"it has an entry that a model may not have: {entry.filename!r}")
