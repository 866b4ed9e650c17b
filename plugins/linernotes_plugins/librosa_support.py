"""Importing librosa safely from several workers."""

import hashlib
import os
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

LONGEST_WAIT = 300


def lock_file() -> Path:
    """One for each user, as the temporary folder may be shared."""
    user = hashlib.sha256(os.fsencode(os.path.expanduser("~"))).hexdigest()[:16]
    return Path(tempfile.gettempdir(), f"linernotes-librosa-{user}.lock")


@cache
def load_librosa() -> Any:
    """librosa, whose kernels are compiled by one process at a time.

    numba caches each of them as two files. Processes that compile together can leave one file each,
    and such a pair crashes every later use of librosa, in any program.
    """
    from filelock import FileLock

    # Slow, and safe to do side by side.
    for name in ("numba", "scipy.signal"):
        import_module(name)
    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):
            held.enter_context(FileLock(lock_file(), timeout=LONGEST_WAIT))
        import_module("librosa.core.pitch")
    return import_module("librosa")
