"""Replacing a file so that a failed or killed run leaves the earlier one as it was."""

import ctypes
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from linernotes.base.errors import LinernotesError, describe

# Folder scans pass over this, in case a killed run leaves a temporary file behind.
TEMPORARY = ".linernotes-"
# From macOS's copyfile.h: the access list and the extended attributes, which hold Finder's tags.
COPYFILE_ACL, COPYFILE_XATTR = 1, 4
# From Windows' winbase.h: a share that cannot merge the attributes still takes the file.
REPLACEFILE_IGNORE_MERGE_ERRORS = 2


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path that cannot be written before the work starts, not after."""
    target = Path(path).resolve()
    if target.is_dir():
        raise LinernotesError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not target.parent.is_dir():
        raise LinernotesError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    if not os.access(target.parent, os.W_OK):
        raise LinernotesError(f"Cannot write {path}: no permission to write in {target.parent}.")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` when the block succeeds.

    The new file has the old one's owner, permissions and extended attributes, where the disk allows that.
    """
    check_writable(path)
    target = Path(path).resolve()
    temporary = target.with_name(f"{TEMPORARY}{secrets.token_hex(6)}{target.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if not (target.exists() and _take_over(temporary, target, sys.platform)):
            temporary.replace(target)
    except OSError as error:
        raise LinernotesError(f"Cannot write {path}: {describe(error)}.") from error
    finally:
        temporary.unlink(missing_ok=True)


def _take_over(new: Path, old: Path, system: str) -> bool:
    """Give the new file what the old one has besides its bytes. Returns whether it also took its name."""
    if system == "win32":
        # This keeps the access list, the creation time and other streams. Where it fails, a rename follows.
        kernel = ctypes.windll.kernel32  # type: ignore[attr-defined]
        return bool(
            kernel.ReplaceFileW(str(old), str(new), None, REPLACEFILE_IGNORE_MERGE_ERRORS, None, None)
        )
    status = old.stat()
    if system == "darwin":
        ctypes.CDLL(None).copyfile(os.fsencode(old), os.fsencode(new), None, COPYFILE_ACL | COPYFILE_XATTR)
    elif hasattr(os, "listxattr"):
        with suppress(OSError):
            for name in os.listxattr(old):
                with suppress(OSError):
                    os.setxattr(new, name, os.getxattr(old, name))
    # Only root may give a file away, but its group can often be kept. Shares may refuse all of this.
    for owner in (-1, status.st_uid):
        with suppress(OSError):
            os.chown(new, owner, status.st_gid)
    with suppress(OSError):
        shutil.copymode(old, new)
    return False
