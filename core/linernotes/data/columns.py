"""What a table's column names mean."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from linernotes.errors import LinernotesError, unknown

PATHS = ("path", "file", "filename", "filepath", "file_path", "file_name")
NAMES = (*PATHS, "track", "id")
RESERVED = frozenset((*NAMES, "artist", "album", "group", "fold", "split"))
LABELS = frozenset(
    f"{word}{end}" for word in ("label", "tag", "genre", "mood", "target") for end in ("", "s")
) | {"class"}


def plain(name: str) -> str:
    """A column's name without its letter case and padding."""
    return re.sub(r"\s+", "_", name.strip().casefold())


def role(name: str) -> str:
    """`plain`, and without `_id`."""
    return plain(name).removesuffix("_id")


def with_role(columns: Sequence[str], *roles: str) -> str | None:
    """The column of the first of these roles that the table has."""
    return next((column for wanted in roles for column in columns if role(column) == wanted), None)


def find(columns: Sequence[str], name: str) -> str | None:
    return name if name in columns else next((c for c in columns if plain(c) == plain(name)), None)


def select(columns: Sequence[str], patterns: str | Sequence[str]) -> list[str]:
    """The columns named by names, globs and `first..last` ranges, which commas may separate."""
    chosen: list[str] = []
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        for part in [pattern] if find(columns, pattern) else pattern.split(","):
            chosen += _match(list(columns), part.strip())
    return list(dict.fromkeys(chosen))


def _match(columns: list[str], pattern: str) -> list[str]:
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
