"""Finding the audio files in folders."""

import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator

from linernotes.base.errors import counted, some

_SUFFIXES = """
3gp aac ac3 aif aifc aiff alac amr ape au avi bwf caf dff dsf dts flac flv m4a m4b m4v mka
mkv mov mp2 mp3 mp4 mpc mpg oga ogg ogv opus shn snd spx tak tta w64 wav wave webm wma wmv wv
"""
AUDIO_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())
# The recycle bins, snapshots, thumbnails and half-written copies of desktops, NAS boxes and sync tools.
SYSTEM = re.compile(
    r"\._.*|\.linernotes-.*|__MACOSX|@eaDir|[#@$.]?\$?recycle\.bin|[#@$.]recycle|recycle[rd]"
    r"|[#@~.]snapshots?|\.(zfs|git|stversions|sync)|lost\+found"
    r"|@(recently-snapshot|sharesnap|sharebin|transcode|GMT-[\d.-]+)|\.@__.*|\.trash(es|-\d+|ed-.*)?"
    r"|system volume information|network trash folder|temporary items|found\.\d{3}"
    r"|\.(apple(double|desktop|db)|spotlight-v100|fseventsd|temporaryitems|dropbox\.cache)",
    re.IGNORECASE,
)
# A program's hidden name is one word. ".38 Special" and "...And Justice for All" are not.
HIDDEN = re.compile(r"\.[^\s\d.]\S*")


def audio_files(
    folder: str, note: Callable[[str], None] = lambda _: None, *, apart: bool = False
) -> Iterator[str]:
    """Paths under a folder, in name order, less those that are hidden, a system's own, or not audio.

    Links are followed, except back up the tree. A folder that is linked twice is listed once; with
    `apart`, once under each of the first subfolders. A folder that cannot be listed is yielded itself, so
    that it is reported like an unreadable file. `note` is told of hidden music.
    """
    visited: set[str] = set()
    hidden, stack = [], [(folder, True, 0)]
    while stack:
        path, is_folder, depth = stack.pop()
        if not is_folder:
            yield path
            continue
        if apart and depth == 1:
            visited = {os.path.realpath(folder)}
        if (real := os.path.realpath(path)) in visited:
            continue
        visited.add(real)
        try:
            with os.scandir(path) as listing:
                entries = sorted(listing, key=lambda entry: entry.name, reverse=True)
        except OSError:
            yield path
            continue
        for entry in (each for each in entries if not SYSTEM.fullmatch(each.name)):
            inner = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
            if HIDDEN.fullmatch(entry.name):
                hidden += [entry.path] * (_holds_audio(entry.path) if inner else has_audio_suffix(entry.name))
            elif not (entry.is_symlink() and _circles(entry.path)) and (inner or is_audio(entry.path)):
                stack.append((entry.path, inner, depth + 1))
    if hidden:
        note(
            f"Passed over {counted(len(hidden), 'hidden name')} with audio: {some(hidden)}. Give one by name."
        )


def _holds_audio(folder: str) -> bool:
    """Judged by a program's folder and the two levels under it, which is as deep as artist and album go."""
    patterns = (os.path.join(glob.escape(folder), *["*"] * depth) for depth in (1, 2, 3))
    return any(has_audio_suffix(path) for pattern in patterns for path in glob.iglob(pattern))


def _circles(link: str) -> bool:
    """Whether a link leads to a folder that holds it, or round to itself."""
    target = os.path.realpath(link)
    home = os.path.join(os.path.realpath(os.path.dirname(link)), "")
    return home.startswith(os.path.join(target, "")) or os.path.islink(target)


def has_audio_suffix(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in AUDIO_SUFFIXES


def is_audio(path: str) -> bool:
    """Judged by the extension, or by the first bytes where the extension is not one of audio's."""
    if has_audio_suffix(path):
        return True
    import filetype

    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    kind = filetype.guess_mime(path) or ""
    return kind.startswith(("audio/", "video/")) and kind != "audio/midi"


def expanded(paths: Iterable[str]) -> Iterator[str]:
    """The paths with `*` and `?` filled in, which Windows' shells leave to the program. `[` is a letter."""
    for path in paths:
        wild = re.search(r"[*?]", path) and not os.path.lexists(path)
        yield from (wild and sorted(glob.glob(path.replace("[", "[[]")))) or [path]
