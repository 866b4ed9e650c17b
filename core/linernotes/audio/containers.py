"""Opening audio files with FFmpeg: local files only, and each song of a chained Ogg by itself."""

import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, BinaryIO

import av

from linernotes.base.errors import AudioError, describe

# No playlist, script or device demuxer is on this list, and no protocol is allowed at all.
OPEN_OPTIONS = {
    "protocol_whitelist": "none",
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,iff,matroska,mov,mp3,"
    "mpc,mpc8,mpeg,mpegts,ogg,rm,shn,tak,tta,voc,w64,wav,wv",
}
# The demuxer may fail this many times in a row without reading on before the rest is given up.
STALLS = 20


class Part(io.RawIOBase):
    """Some of a file's bytes, as a file."""

    def __init__(self, file: BinaryIO, start: int, end: int) -> None:
        self.file, self.start, self.end = file, start, end
        file.seek(start)

    def read(self, size: int = -1) -> bytes:
        left = max(self.end - self.file.tell(), 0)
        return self.file.read(left if size < 0 else min(size, left))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self.file.seek((self.start, self.file.tell(), self.end)[whence] + offset) - self.start

    def readable(self) -> bool:
        return True

    seekable = readable


@contextmanager
def songs(path: str | os.PathLike[str]) -> Iterator[Iterator[Any]]:
    """The file as one object for `opened`, or as several. FFmpeg gives up where a chain changes its rate."""
    try:
        status = os.stat(path)
        # Reading a pipe or a device could last for ever.
        if not stat.S_ISREG(status.st_mode):
            raise AudioError("not a regular file")
        if not status.st_size:
            raise AudioError("the file is empty")
        with open(path, "rb") as file:
            starts = _chain(file) if file.read(4) == b"OggS" else []
            file.seek(0)
            spans = pairwise([*starts, status.st_size])
            yield (Part(file, *span) for span in spans) if len(starts) > 1 else iter([file])
    except av.FFmpegError as error:
        raise AudioError(f"not audio in a known format, or damaged ({error.strerror})") from error
    except OSError as error:
        raise AudioError(describe(error)) from error


def _chain(file: BinaryIO) -> list[int]:
    """Where each song of an Ogg file starts: at a stream's first page that follows no other such page."""
    starts, next_page = [], -1
    for block in range(0, file.seek(0, os.SEEK_END), 2**20):
        file.seek(block)
        data = file.read(2**20 + 282)
        for at in (found.start() for found in re.finditer(b"OggS\0\2", data) if found.start() < 2**20):
            lacing = data[at + 27 :][: sum(data[at + 26 : at + 27])]
            starts += [block + at] * (block + at != next_page)
            next_page = block + at + 27 + len(lacing) + sum(lacing)
    return starts


@contextmanager
def opened(file: Any) -> Iterator[Any]:
    with av.open(file, "r", container_options=OPEN_OPTIONS) as container:
        if not container.streams.audio:
            raise AudioError("has no audio stream")
        yield container


def demuxed(container: Any, file: Any, *streams: Any) -> Iterator[Any]:
    """The packets, going on past any stretch that the demuxer cannot read."""
    stalls, furthest = 0, -1
    while stalls < STALLS:
        try:
            yield from container.demux(*streams)
            return
        except (av.InvalidDataError, av.EOFError, av.PatchWelcomeError, av.ArgumentError):
            stalls, furthest = 0 if file.tell() > furthest else stalls + 1, max(furthest, file.tell())


def packets(file: BinaryIO, end: int) -> Iterator[bytes]:
    """The packets of all streams in a file up to `end`, as they are stored; of a chain, its first song's."""
    with opened(part := Part(file, 0, end)) as container:
        yield from map(bytes, demuxed(container, part))


def format_name(file: BinaryIO) -> str:
    """FFmpeg's name for a file's format; empty if it knows none."""
    file.seek(0)
    try:
        with opened(file) as container:
            return container.format.name
    except (av.FFmpegError, AudioError):
        return ""


def metadata(path: str) -> dict[str, str]:
    """The tags that FFmpeg finds."""
    with songs(path) as files, opened(next(files)) as container:
        return {**container.streams.audio[0].metadata, **container.metadata}
