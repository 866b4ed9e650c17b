"""Pruned weights in memory, and how they reach a worker."""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

import linernotes as ln
from linernotes_plugins.extractors.concepts import schema
from linernotes_plugins.extractors.concepts.network import Network

# A process keeps so many sets of weights ready, of about 6 MB each. Nearly always there is only one.
KEPT = 4
_ready: dict[str, "Weights"] = {}


def store() -> Path:
    """The folder of weights in linernotes' cache."""
    cache = Path(os.environ.get("LINERNOTES_CACHE") or user_cache_path("linernotes"))
    return cache.expanduser().absolute() / "weights"


def write(path: Path, data: bytes) -> None:
    """Write a file of the store, so that no reader sees a part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with ln.replacing(path) as temporary:
        temporary.write_bytes(data)


class Weights:
    """A checked file of pruned weights: its bytes, their digest, and the networks.

    An extractor is pickled again for every track. So this pickles as the path of a copy in the store, which
    a worker reads once. The bytes themselves travel only where that copy cannot be written, or where Dask
    is in use, whose workers may be on other machines.
    """

    def __init__(self, data: bytes, digest: str) -> None:
        self.data, self.digest = data, digest
        self.networks = [Network(arrays) for arrays in schema.decode(data).values()]
        self._copy: Path | None = None

    @staticmethod
    def of(data: bytes) -> "Weights":
        """The weights in a file's bytes, decoded once in a process. Raises `ValueError` for bad ones."""
        digest = hashlib.sha256(data).hexdigest()
        weights = _ready.get(digest) or Weights(data, digest)
        _ready[digest] = weights
        for old in list(_ready)[:-KEPT]:
            _ready.pop(old, None)
        return weights

    def __deepcopy__(self, memo: Any) -> "Weights":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        if "distributed" not in sys.modules:
            with suppress(OSError, ln.LinernotesError):
                return _restored, (self.digest, str(self._stored()))
        return Weights.of, (self.data,)

    def _stored(self) -> Path:
        path = store() / f"{self.digest}.npz"
        if not (path.is_file() and (path == self._copy or ln.file_digest(path) == self.digest)):
            write(path, self.data)
        self._copy = path
        return path


def _restored(digest: str, path: str) -> Weights | str:
    """The weights; or only their digest if the copy is gone, as for a pickle that a user has kept."""
    if known := _ready.get(digest):
        return known
    with suppress(OSError, ValueError):
        if (found := Weights.of(Path(path).read_bytes())).digest == digest:
            return found
    return digest
