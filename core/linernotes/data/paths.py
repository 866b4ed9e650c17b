"""Finding the files that a table's paths mean."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from linernotes.errors import LinernotesError, some


def _parts(written: str) -> list[str]:
    return [
        part
        for part in unicodedata.normalize("NFC", written).replace("\\", "/").split("/")
        if part not in ("", ".")
    ]


def _absolute(base: str, written: str) -> list[str]:
    return _parts(os.path.abspath(os.path.join(base, written.replace("\\", "/"))))


class Resolver:
    """Paths relative to a folder, whatever their slashes and their Unicode form."""

    def __init__(self, base: str | Path) -> None:
        self.base = os.path.abspath(base)
        self._listings: dict[str, dict[str, str]] = {}

    def __call__(self, written: str) -> str:
        """An absolute path, which names no file if there is none."""
        literal = os.path.normpath(os.path.join(self.base, written))
        if os.path.exists(literal):
            return literal
        path = os.sep if written.startswith(("/", "\\")) else self.base
        for part in _parts(written):
            path = os.path.join(path, self._listing(path).get(part, part))
        return os.path.normpath(path)

    def _listing(self, folder: str) -> dict[str, str]:
        if folder not in self._listings:
            names = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
            self._listings[folder] = {unicodedata.normalize("NFC", name): name for name in names}
        return self._listings[folder]


def resolve_all(written: Sequence[str], bases: Sequence[str | Path]) -> list[str]:
    """The paths from that one of the folders which holds most of them. An empty cell stays empty."""
    options = [[resolve(cell) if cell else "" for cell in written] for resolve in map(Resolver, bases)]
    return max(options, key=lambda paths: sum(map(os.path.exists, paths)))


def match_paths(wanted: Sequence[str], home: str, offered: Sequence[str], base: str) -> list[list[int]]:
    """For each wanted path (from `home`), the offered ones (from `base`) that mean the same file.

    Two tables are often relative to different folders, so one path may be the end of the other.
    """
    by_name, by_place = defaultdict(list), defaultdict(list)
    for position, path in enumerate(offered):
        if parts := _parts(path):
            by_name[parts[-1]].append((position, parts))
            by_place[tuple(_absolute(base, path))].append(position)
    matches, owners = [], defaultdict(set)
    for path in wanted:
        parts, whole = _parts(path), _absolute(home, path)
        candidates = by_name.get(parts[-1], []) if parts else []
        found = (
            by_place.get(tuple(whole))
            or [i for i, own in candidates if own == parts]
            or [i for i, own in candidates if all(a == b for a, b in zip(reversed(own), reversed(parts)))]
        )
        if len(spellings := {"/".join(_absolute(base, offered[i])) for i in found}) > 1:
            raise LinernotesError(
                f"The path {path} could be any of {some(sorted(spellings))}. Give full paths."
            )
        for i in found:
            owners[i].add("/".join(whole))
            if len(owners[i]) > 1:
                raise LinernotesError(
                    f"The label for {offered[i]} fits {some(sorted(owners[i]))}. Give full paths."
                )
        matches.append(found)
    return matches
