"""The tags embedded in audio files."""

import os
from collections.abc import Sequence
from functools import cache
from typing import Any

from linernotes.errors import unknown
from linernotes.features.cache import Cache

# Our name for a tag, and mediafile's. Its list fields keep every value of a tag that has several.
FIELDS = {
    "genre": "genres",
    "mood": "moods",
    "artist": "artist",
    "albumartist": "albumartist",
    "album": "album",
    "composer": "composer",
    "grouping": "grouping",
    "label": "label",
    "title": "title",
    "comment": "comments",
}


@cache
def media_class() -> Any:
    """mediafile's class, with the mood field that it lacks, stored where Picard and Mp3tag store it."""
    import mediafile

    class MoodFile(mediafile.MediaFile):  # type: ignore[misc]
        moods = mediafile.ListMediaField(
            mediafile.MP3ListStorageStyle("TMOO"),
            mediafile.MP4ListStorageStyle("----:com.apple.iTunes:MOOD"),
            mediafile.ListStorageStyle("MOOD"),
            mediafile.ASFStorageStyle("WM/Mood"),
        )

    return MoodFile


def field_name(name: str) -> str:
    """Our name for an embedded tag, from the singular or the plural."""
    key = name.strip().casefold().removesuffix("s")
    if key not in FIELDS:
        raise unknown("column or embedded tag", name, FIELDS)
    return key


def read_embedded(paths: Sequence[str], use_cache: bool = True) -> list[dict[str, str]]:
    """Each file's tags, with several values joined by `;`. A file without readable tags has none."""
    with Cache(use_cache) as store:
        return [store.of_file(path, "tags", _read) if os.path.isfile(path) else {} for path in paths]


def _read(path: str) -> dict[str, str]:
    try:
        file = media_class()(path)
        values = {name: getattr(file, field) for name, field in FIELDS.items()}
    except Exception:
        # Whether the file holds audio is for the decoder to say.
        return {}
    return {name: ";".join(v) if isinstance(v, list) else str(v) for name, v in values.items() if v}
