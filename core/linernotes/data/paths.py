"""Finding the files that a table's paths mean, even if it was made on another machine."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from linernotes.audio.files import audio_files, has_audio_suffix
from linernotes.base.errors import LinernotesError, some
from linernotes.data.labels import INVISIBLE

ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")


def _local(written: str) -> str:
    """A path from the way that a player, or Windows' "Copy as path", writes it."""
    written = INVISIBLE.sub("", written).strip().strip('"')
    if address := re.match(r"file:(//localhost|//(?=/))?(/(?=[A-Za-z]:))?", written, re.IGNORECASE):
        return unquote(written[address.end() :])
    # iTunes on a Mac used to write Disk:Users:me:Music:song.mp3.
    if written.count(":") > 1 and not re.search(r"[/\\]", written):
        return "/" + written.partition(":")[2].replace(":", "/")
    return os.path.expanduser(written)


def _parts(written: str) -> list[str]:
    parts = unicodedata.normalize("NFC", _local(written)).replace("\\", "/").split("/")
    return [part for part in parts if part not in ("", ".")]


def _absolute(base: str, written: str) -> list[str]:
    return _parts(os.path.abspath(os.path.join(base, _local(written).replace("\\", "/"))))


def stem(written: str) -> str:
    """What a file's name has in common with an id: 000002.mp3 is track 2."""
    name = "".join(_parts(written)[-1:]).casefold()
    return re.sub(r"^0+(?=\d+$)", "", os.path.splitext(name)[0] if has_audio_suffix(name) else name)


class Resolver:
    """Paths relative to a folder, whatever their slashes, their Unicode form and their letter case."""

    def __init__(self, base: str | Path) -> None:
        self.base = os.path.abspath(base)
        self._listings: dict[str, dict[str, str]] = {}

    def __call__(self, written: str) -> str:
        """An absolute path, which names no file if there is none. An empty cell stays empty."""
        for form in (written, _local(written)):
            if os.path.exists(literal := os.path.normpath(os.path.join(self.base, form))):
                return written and literal
        parts, rooted = _parts(written), ABSOLUTE.match(_local(written))
        path = os.path.abspath(
            parts.pop(0) + os.sep if rooted and ":" in rooted[0] else os.sep if rooted else self.base
        )
        for part in parts:
            listing = self._listing(path)
            path = os.path.join(path, listing.get(part) or listing.get(part.casefold(), part))
        return os.path.normpath(path)

    def _listing(self, folder: str) -> dict[str, str]:
        if folder not in self._listings:
            names = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
            forms = {unicodedata.normalize("NFC", name): name for name in names}
            uses = Counter(form.casefold() for form in forms)
            self._listings[folder] = {
                f.casefold(): n for f, n in forms.items() if uses[f.casefold()] == 1
            } | forms
        return self._listings[folder]


def inside(path: str, folder: str | Path) -> bool:
    return any(
        form(path).startswith(os.path.join(form(folder), "")) for form in (os.path.abspath, os.path.realpath)
    )


def search(written: Sequence[str], folder: str | Path) -> list[str]:
    """Each path's file in a folder to which the music has moved; empty where it is not there, or not one."""
    rooted = [bool(ABSOLUTE.match(_local(cell))) for cell in written]
    found = [
        path if os.path.isfile(path) and (not absolute or inside(path, folder)) else ""
        for path, absolute in zip(map(Resolver(folder), written), rooted)
    ]
    if all(path or not cell for path, cell in zip(found, written)):
        return found
    by_stem = defaultdict(list)
    for file in audio_files(root := os.path.abspath(folder)):
        by_stem[stem(file)].append((file, [part.casefold() for part in _parts(file[len(root) :])]))
    # For each row: its file, and the start of its path, which stood for a place on the other machine.
    matches: dict[int, tuple[str, tuple[str, ...]]] = {}
    for i, cell in enumerate(written):
        parts = ["/"] * rooted[i] + [part.casefold() for part in _parts(cell)]
        if parts and not found[i]:
            ranked = sorted((_shared(parts, own), file) for file, own in by_stem[stem(cell)])[::-1]
            if ranked and ranked[0][0] and ranked[0][0] > max(ranked[1:2], default=(0, ""))[0]:
                matches[i] = ranked[0][1], tuple(parts[: -ranked[0][0]])
    starts = Counter(start for _, start in matches.values())
    starts[()] += sum(bool(path) and not absolute for path, absolute in zip(found, rooted))
    claims = defaultdict(set)
    for i, (file, start) in list(matches.items()):
        # Where the other rows agree on more of their folders, this is a missing track's namesake.
        if any(starts[start[:k]] >= starts[start] for k in range(rooted[i], len(start))):
            del matches[i]
        else:
            claims[file].add(start)
    for i, (file, _) in matches.items():
        found[i] = file if len(claims[file]) == 1 else ""
    return found


def _shared(written: list[str], real: list[str]) -> int:
    """How many parts two paths end in alike, if that is enough to make them one file. An id has no suffix."""
    count = int(written[-1] == real[-1] or not has_audio_suffix(written[-1]))
    while 0 < count < min(len(written), len(real)) and written[-count - 1] == real[-count - 1]:
        count += 1
    return count if count > 1 or count == min(len(written), len(real)) else 0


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
