"""Where the weights come from: a path that the user names, the store, or else a download."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import linernotes as ln
from linernotes_plugins.extractors.concepts import release
from linernotes_plugins.extractors.concepts.weights import Weights, store, write

log = logging.getLogger("linernotes")

VARIABLE = "LINERNOTES_WEIGHTS"
# Give it a new name when the pruning changes.
PRUNED = "musicnn-pruned-1.npz"


def environment() -> tuple[str, ...]:
    """What decides, besides the setting, which weights are found."""
    return os.environ.get(VARIABLE, ""), os.environ.get("LINERNOTES_CACHE", "")


def at_hand(setting: str) -> Weights | None:
    """The weights that the setting or the environment names; or else those that were downloaded, if any."""
    if setting:
        return named(setting, "concepts.weights")
    if variable := os.environ.get(VARIABLE):
        return named(variable, VARIABLE)
    return stored()


def named(given: str | Path, by: str) -> Weights:
    """The weights in the wheel, in a pruned file, or in a folder with either or with the checkpoints."""
    try:
        return Weights.of(_read(Path(os.path.expanduser(given))))
    except (OSError, ValueError) as error:
        cause = f"{error.strerror} ({error.filename})" if isinstance(error, OSError) else error
        raise ln.LinernotesError(
            f"Cannot use {given}, which {by} names, as musicnn's weights: {cause}. Name {release.WHEEL}, the "
            f"folder that it unpacks to or a copy of {PRUNED}; or name nothing, and they are downloaded."
        ) from error


def stored() -> Weights | None:
    """The downloaded weights. A damaged file counts as none, and so is replaced."""
    with suppress(OSError, ValueError):
        return Weights.of(release.read_bounded(store() / PRUNED))
    return None


def download() -> Weights:
    """Fetch the weights into the store. Of several processes one does it, and the others wait."""
    with _turn():
        if weights := stored():
            return weights
        log.warning("Downloading musicnn's weights with pip (%s, 29 MB, once)...", release.REQUIREMENT)
        weights = Weights.of(release.fetch())
        try:
            write(store() / PRUNED, weights.data)
        except (OSError, ln.LinernotesError):
            log.warning("Cannot keep the weights in %s. Set LINERNOTES_CACHE to a writable folder.", store())
        return weights


@contextmanager
def _turn() -> Iterator[None]:
    from filelock import FileLock, Timeout

    with ExitStack() as held:
        # Writes are atomic, so where no lock can be had the only cost is a second download.
        with suppress(OSError, NotImplementedError):
            store().mkdir(parents=True, exist_ok=True)
            lock = FileLock(store() / "download.lock")
            try:
                held.enter_context(lock.acquire(timeout=0))
            except Timeout:
                log.warning("Waiting for another process, which is downloading musicnn's weights...")
                held.enter_context(lock.acquire(timeout=release.DOWNLOAD_SECONDS))
        yield


def _read(path: Path) -> bytes:
    if path.is_dir():
        for file in (path / PRUNED, path / release.WHEEL):
            if file.is_file():
                return _read(file)
        for folder in (path, path / "musicnn"):
            if (folder / "MSD_musicnn").is_dir():
                return release.from_checkpoints(folder)
        raise ValueError("the folder holds no weights")
    if not path.is_file():
        raise ValueError("there is no such file or folder")
    return release.from_wheel(path) if path.suffix.lower() == ".whl" else release.read_bounded(path)
