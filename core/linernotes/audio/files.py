"""Finding the audio files in folders."""

import os
from collections.abc import Iterator

_SUFFIXES = """
3gp aac ac3 aif aifc aiff alac amr ape au avi bwf caf dff dsf dts flac flv m4a m4b m4v mka
mkv mov mp2 mp3 mp4 mpc mpg oga ogg ogv opus shn snd spx tak tta w64 wav wave webm wma wmv wv
"""
AUDIO_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())


def audio_files(folder: str, visited: set[str] | None = None) -> Iterator[str]:
    """Paths under a folder, in name order, less hidden files and those that are not audio.

    Links are followed, except back up the tree. A folder that cannot be listed is yielded itself, so
    that it is reported like an unreadable file.
    """
    visited = set() if visited is None else visited
    real = os.path.realpath(folder)
    if real in visited:
        return
    visited.add(real)
    try:
        names = sorted(name for name in os.listdir(folder) if not hidden(name))
    except OSError:
        yield folder
        return
    for name in names:
        path = os.path.join(folder, name)
        if not os.path.isdir(path):
            if is_audio(path) and not loops(path):
                yield path
        elif not leads_up(path):
            yield from audio_files(path, visited)


def hidden(name: str) -> bool:
    """Whether a name is a system's own. A title that starts with an ellipsis is not."""
    return (name.startswith(".") and not name.startswith("..")) or name in ("__MACOSX", "@eaDir")


def leads_up(path: str) -> bool:
    """Whether a path is a link to a folder that holds it."""
    target = os.path.join(os.path.realpath(path), "")
    return os.path.join(os.path.realpath(os.path.dirname(path)), "").startswith(target)


def loops(path: str) -> bool:
    """Whether a path is a link that leads round in a circle."""
    return os.path.islink(path) and os.path.islink(os.path.realpath(path))


def is_audio(path: str) -> bool:
    """Judged by the extension, or by the first bytes where the extension is not one of audio's."""
    if os.path.splitext(path)[1].lower() in AUDIO_SUFFIXES:
        return True
    import filetype

    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    kind = filetype.guess_mime(path) or ""
    return kind.startswith(("audio/", "video/")) and kind != "audio/midi"
