"""The tags embedded in audio files."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from linernotes.audio.chunks import info_list
from linernotes.errors import unknown
from linernotes.features.cache import Cache

# Our name for a tag, and mediafile's. Its list fields keep every value of a tag that has several.
FIELDS = {
    "genre": "genres",
    "mood": "moods",
    "grouping": "groupings",
    "artist": "artist",
    "albumartist": "albumartist",
    "album": "album",
    "composer": "composers",
    "label": "label",
    "title": "title",
    "comment": "comments",
}
INFO_KEYS = {"genre": b"IGNR", "artist": b"IART", "album": b"IPRD", "title": b"INAM", "comment": b"ICMT"}


@cache
def media_class() -> Any:
    """mediafile's class, with the list fields that it lacks, stored where other taggers store them."""
    import mediafile as mf

    class Media(mf.MediaFile):  # type: ignore[misc]
        moods = mf.ListMediaField(
            mf.MP3ListStorageStyle("TMOO"),
            mf.MP4ListStorageStyle("----:com.apple.iTunes:MOOD"),
            mf.ListStorageStyle("MOOD"),
            mf.ASFStorageStyle("WM/Mood"),
        )
        # ID3v2.3 has no mood frame, so some taggers use one of their own.
        other_moods = mf.ListMediaField(mf.MP3ListDescStorageStyle("MOOD"))
        groupings = mf.ListMediaField(
            mf.MP3ListStorageStyle("TIT1"),
            mf.MP4ListStorageStyle("\xa9grp"),
            mf.ListStorageStyle("GROUPING"),
            mf.ASFStorageStyle("WM/ContentGroupDescription"),
        )

    return Media


def field_name(name: str) -> str:
    """Our name for an embedded tag, from the singular or the plural."""
    key = name.strip().casefold().removesuffix("s")
    if key not in FIELDS:
        raise unknown("column or embedded tag", name, FIELDS)
    return key


def read_fields(path: str) -> dict[str, list[str]]:
    """The values of each tag that a file has. Raises what mediafile does for a file that it cannot read."""
    file, info = media_class()(path), info_list(path)
    found = {name: getattr(file, field, None) for name, field in FIELDS.items()}
    found["mood"] = found["mood"] or file.other_moods
    found |= {name: info.get(key) for name, key in INFO_KEYS.items() if not found[name]}
    lists = {name: value if isinstance(value, list) else [value] for name, value in found.items()}
    return {name: kept for name, values in lists.items() if (kept := [v for v in values if v and v.strip()])}


def read_embedded(paths: Sequence[str], use_cache: bool = True) -> list[dict[str, str]]:
    """Each file's tags, with several values joined by `;`. A file without readable tags has none."""
    with Cache(use_cache) as store:
        return [store.of_file(path, "tags", _joined) if os.path.isfile(path) else {} for path in paths]


def _joined(path: str) -> dict[str, str]:
    # Whether the file holds audio is for the decoder to say.
    with suppress(Exception):
        return {name: ";".join(values) for name, values in read_fields(path).items()}
    return {}
