"""Ogg Vorbis, Opus, FLAC and Speex, whose comments are the second packet of a stream."""

import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from linernotes.audio.embedded.tags import Layout, Source, Splice, packed
from linernotes.audio.embedded.vorbis import COMMENT_BLOCK, Comments
from linernotes.base.errors import LinernotesError

# How each codec's first packet starts, and how many bytes come before the comments in its second.
CODECS = {b"\1vorbis": 7, b"OpusHead": 8, b"\x7fFLAC": 4, b"Speex   ": 0}
HEADER = struct.Struct("<4sBBqIIIB")
CONTINUED, FIRST, LAST = 1, 2, 4
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Page(NamedTuple):
    start: int
    flags: int
    position: int
    serial: int
    number: int
    checksum: int
    lacing: bytes

    @property
    def body(self) -> slice:
        start = self.start + HEADER.size + len(self.lacing)
        return slice(start, start + sum(self.lacing))

    def build(self, body: bytes) -> bytes:
        def with_checksum(checksum: int) -> bytes:
            fields = (self.flags, self.position, self.serial, self.number, checksum, len(self.lacing))
            return HEADER.pack(b"OggS", 0, *fields) + self.lacing + body

        # Ogg's CRC is zlib's with the bits of each byte reversed, and neither end inverted.
        mirrored = zlib.crc32(with_checksum(0).translate(_MIRRORED), 2**32 - 1) ^ (2**32 - 1)
        return with_checksum(int(f"{mirrored:032b}"[::-1], 2))


def pages(source: Source, start: int, end: int) -> Iterator[Page]:
    """The whole pages, passing over whatever lies between them."""
    while start + HEADER.size <= end:
        head = source[start : start + HEADER.size + 255]
        if not head.startswith(b"OggS\0"):
            found = source[start + 1 : start + 2**16].find(b"OggS\0")
            start += 2**16 - 4 if found < 0 else found + 1
            continue
        *_, flags, position, serial, number, checksum, count = HEADER.unpack_from(head)
        page = Page(start, flags, position, serial, number, checksum, head[HEADER.size :][:count])
        if page.body.stop <= end:
            yield page
        start = page.body.stop


def ogg(source: Source, start: int, end: int) -> Layout:
    """The comments of the first audio stream. Those of a chain's further songs stay as they are."""
    following, skipped, serial = pages(source, start, end), 0, None
    held: list[Page] = []
    for page in following:
        if serial is None:
            head = source[page.body][:8]
            if known := [size for magic, size in CODECS.items() if head.startswith(magic)]:
                skipped, serial = known[0], page.serial
            elif not page.flags & FIRST:
                break
        elif page.serial == serial:
            held.append(page)
            if min(page.lacing, default=255) < 255:
                break
    lacing, data = b"".join(page.lacing for page in held), b"".join(source[page.body] for page in held)
    count = len(lacing) - len(lacing.lstrip(b"\xff")) + 1
    size, is_flac = sum(lacing[:count]), skipped == CODECS[b"\x7fFLAC"]
    if count > len(lacing) or (is_flac and data[0] & 127 != COMMENT_BLOCK):
        raise LinernotesError("its Ogg header is damaged, or of an unknown codec")
    tag = Comments(data[skipped:size])

    def splices() -> list[Splice]:
        if not tag.changed:
            return []
        comments = tag.build()
        packet = (data[:1] + packed(len(comments), 3) if is_flac else data[:skipped]) + comments
        whole, rest = divmod(len(packet), 255)
        built = _paged(held, b"\xff" * whole + bytes([rest]) + lacing[count:], packet + data[size:])
        shares = [*built[: len(held) - 1], b"".join(built[len(held) - 1 :]), *[b""] * len(held)]
        made = [Splice(page.start, page.body.stop, share) for page, share in zip(held, shares)]
        if shift := len(built) - len(held):
            made += _renumbered(source, pages(source, held[-1].body.stop, end), held[0].serial, shift)
        return made

    def audio() -> Iterator[bytes]:
        yield data[size:]
        for page in pages(source, start, end):
            if page not in held:
                yield page.position.to_bytes(8, signed=True) + source[page.body]

    return Layout([tag], splices, audio)


def _paged(old: list[Page], lacing: bytes, data: bytes) -> list[bytes]:
    """As many pages as before where the data allows, so that the later ones keep their numbers."""
    count = min(max(len(old), -(-len(lacing) // 255)), len(lacing))
    built, at = [], 0
    for k in range(count):
        first, last = k * len(lacing) // count, k == count - 1
        own = lacing[first : (k + 1) * len(lacing) // count]
        flags = CONTINUED * bool(first and lacing[first - 1] == 255) | old[-1].flags & LAST * last
        position = -1 if min(own) == 255 else max(old[-1].position, 0) * last
        page = Page(0, flags, position, old[0].serial, old[0].number + k, 0, own)
        built.append(page.build(data[at : at + sum(own)]))
        at += sum(own)
    return built


def _renumbered(source: Source, following: Iterator[Page], serial: int, shift: int) -> Iterator[Splice]:
    for page in following:
        if page.flags & FIRST:
            return
        if page.serial == serial:
            moved = page._replace(number=(page.number + shift) % 2**32)
            old, new = (HEADER.unpack_from(each.build(source[page.body]))[6] for each in (page, moved))
            # A checksum that was wrong stays wrong, so that a damaged page is not played.
            numbers = struct.pack("<II", moved.number, page.checksum ^ old ^ new)
            yield Splice(page.start + 18, page.start + 26, numbers)
