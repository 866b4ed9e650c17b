"""What a table's column names mean."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from linernotes.base.errors import LinernotesError, unknown
from linernotes.data.labels import folded

# What players' exports and research sets call the columns that have a role here.
_ALIASES = {
    "path": "filepath file_path full_path fullpath audio_path mp3_path wav_path",
    "file": "filename file_name fname audio_file audio_filename audio_file_name slice_file_name",
    "id": "song_id songid clip_id clipid music_id musicid trackid recording_id audio_id ytid video_id "
    "track_uri spotify_id spotify_uri",
    "artist": "artists artist_name artistname artist_names track_artist performer",
    "albumartist": "album_artist album_artists album_artist_name",
    "album": "album_name album_title albumname",
}
ROLES = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}
PATHS = ("path", "file")
NAMES = (*PATHS, "track", "id")
RESERVED = frozenset((*NAMES, "artist", "albumartist", "album", "group", "fold", "split"))
LABELS = frozenset(
    f"{word}{end}" for word in ("label", "tag", "genre", "mood", "target") for end in ("", "s")
) | {"class"}


@lru_cache(2**16)
def plain(name: str) -> str:
    """A column's name without its letter case and padding."""
    return folded(name).replace(" ", "_")


def role(name: str) -> str:
    """`plain`, without `_id`, and under our name if it is another program's."""
    key = plain(name).removesuffix("(s)")
    return ROLES.get(key) or key.removesuffix("_id")


def with_role(columns: Sequence[str], *roles: str) -> str | None:
    """The column of the first of these roles that the table has."""
    return next((column for wanted in roles for column in columns if role(column) == wanted), None)


def find(columns: Sequence[str], name: str) -> str | None:
    return find_all(columns, [name])[0]


def find_all(columns: Sequence[str], names: Iterable[str]) -> list[str | None]:
    """For each name, the column that has it exactly, or else but for letter case and padding."""
    exact, loose = set(columns), {plain(column): column for column in reversed(columns)}
    return [name if name in exact else loose.get(plain(name)) for name in names]


def select(columns: Sequence[str], patterns: str | Sequence[str]) -> list[str]:
    """The columns named by names, globs and `first..last` ranges, which commas may separate."""
    patterns = [patterns] if isinstance(patterns, str) else patterns
    chosen: list[str] = []
    for pattern, found in zip(patterns, find_all(columns, patterns)):
        chosen += (
            [found] if found else [c for part in pattern.split(",") for c in _match(columns, part.strip())]
        )
    return list(dict.fromkeys(chosen))


def _match(columns: Sequence[str], pattern: str) -> Sequence[str]:
    if found := find(columns, pattern):
        return [found]
    if ".." in pattern:
        first, last = (columns.index(_match(columns, end)[0]) for end in pattern.split("..", 1))
        if first > last:
            raise LinernotesError(f"In the range {pattern}, {columns[last]} comes before {columns[first]}.")
        return columns[first : last + 1]
    if matches := [column for column in columns if fnmatchcase(plain(column), plain(pattern))]:
        return matches
    raise unknown("column", pattern, columns)


def written_by_extract(columns: Sequence[str]) -> bool:
    """Whether a table has `path`, then `<extractor>.<feature>` columns."""
    dotted = [column for column in columns if re.fullmatch(r"\w+\.\w+", column)]
    return bool(dotted) and with_role(columns, "path") is not None
