"""Changing one tag of one audio file, and nothing else in it."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from linernotes.audio.chunks import chunks
from linernotes.data.embedded import FIELDS, media_class, read_fields
from linernotes.errors import LinernotesError, describe


def current(path: str, field: str) -> list[str]:
    """A field's values, in a file that can take new ones."""
    from mediafile import UnreadableFileError

    try:
        status = os.stat(path)
        values = read_fields(path).get(field, [])
    except UnreadableFileError as error:
        raise LinernotesError("its format holds no tags that can be written, or they are damaged") from error
    except Exception as error:
        raise LinernotesError(describe(error)) from error
    if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise LinernotesError("the file is read-only")
    return values


def copy_with(original: str, copy: Path, field: str, values: Sequence[str], *, restoring: bool) -> None:
    """Copy a file with new values in one field. Raises unless the copy is sound."""
    shutil.copy2(original, copy)
    if hasattr(os, "chown"):
        status = os.stat(original)
        # Only root may give a file away, but its group can often be kept.
        for owner in (-1, status.st_uid):
            with suppress(OSError):
                os.chown(copy, owner, status.st_gid)
    # The earlier values may have shown through from an older kind of tag, which is still there.
    for attempt in [[], values] if restoring and values else [values]:
        _store(str(copy), field, attempt)
        if (stored := read_fields(str(copy)).get(field, [])) == list(values):
            break
    else:
        raise LinernotesError(f"its format would read {'; '.join(values)} back as {'; '.join(stored)}")
    if _essence(str(copy)) != _essence(original):
        raise LinernotesError("it is malformed, and a new tag would disturb its audio or other metadata")


def _store(path: str, field: str, values: Sequence[str]) -> None:
    from mutagen.id3 import ID3

    file, options, tail = media_class()(path), {}, b""
    if isinstance(tags := file.mgfile.tags, ID3):
        # By default the whole tag would become ID3v2.4, and lose the frames that cannot be converted.
        # Players ignore ID3v1 once there is an ID3v2 tag, so a new one starts from its values.
        file.mgfile = type(file.mgfile)(path, translate=False, load_v1=tags.version < (2, 2))
        if file.mgfile.tags is None:
            file.mgfile.add_tags()
        if tags.version[:2] == (2, 2) and tags.unknown_frames:
            raise LinernotesError("its ID3v2.2 tag has frames that would be lost")
        options = {"v2_version": 3 if (2, 2) <= tags.version < (2, 4) else 4, "v23_sep": None}
        tail = _cut_id3v1(path) if file.type == "mp3" else b""
    elif file.type in ("flac", "ogg", "opus") and any("\ufffd" in value for _, value in tags):
        raise LinernotesError("its tags are not all UTF-8, and would be altered")
    setattr(file, FIELDS[field], list(values) or None)
    file.save(**options)
    with open(path, "ab") as end:
        end.write(tail)


def _cut_id3v1(path: str) -> bytes:
    """Take off the old kind of tag at an MP3's end, which saving would rewrite from the new one."""
    from mutagen.id3 import delete

    size = os.path.getsize(path)
    with open(path, "rb") as file:
        file.seek(max(0, size - 128))
        end = file.read()
    delete(path, delete_v1=True, delete_v2=False)
    cut = size - os.path.getsize(path)
    return _cut_id3v1(path) + end[-cut:] if cut else b""


def _essence(path: str) -> tuple[bytes, list[bytes]]:
    """Digests of what must not change: every stream's packets, and every chunk but the ID3 tag."""
    from linernotes.audio.decode import packets

    streams, others = hashlib.sha256(), []
    for packet in packets(path):
        streams.update(packet)
    with open(path, "rb") as file:
        for name, size in chunks(file):
            if name.lower() != b"id3 ":
                digest = hashlib.sha256(name)
                while size and (piece := file.read(min(size, 2**20))):
                    digest.update(piece)
                    size -= len(piece)
                others.append(digest.digest())
    return streams.digest(), others
