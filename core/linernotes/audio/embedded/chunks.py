"""WAV, RF64, AIFF and DSF files, which hold an ID3 tag in a chunk. WAV may have an INFO list too."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from linernotes.audio.embedded.id3 import Id3, is_id3
from linernotes.audio.embedded.tags import Entry, Layout, Order, Source, Splice, Tag, packed, resized, text
from linernotes.base.errors import LinernotesError

INFO_KEYS = {
    "genre": ("IGNR", "GENR"),
    "artist": ("IART",),
    "album": ("IPRD",),
    "title": ("INAM",),
    "comment": ("ICMT",),
}
NAME = re.compile(rb"[!-~][ -~]{3}")
SAMPLES, FORMAT = (b"data", b"SSND"), (b"fmt ", b"COMM")
# What a recorder leaves where it did not know a size, and RF64 where the size is in its ds64 chunk.
UNSTATED = 2**32 - 1


class Chunk(NamedTuple):
    """`stop` is the end of its content, and `end` that of its padding. Both may lie past the file's end."""

    name: bytes
    start: int
    stop: int
    end: int


def _walk(source: Source, at: int, end: int, order: Order, long_size: int = UNSTATED) -> Iterator[Chunk]:
    while at + 8 <= end and NAME.fullmatch(name := source[at : at + 4]):
        size = source.number(at + 4, 4, order)
        size = long_size if size == UNSTATED else size
        stop = at + 8 + size
        # Some writers forget the byte that pads a chunk to an even size.
        unpadded = NAME.fullmatch(source[stop : stop + 4]) and not NAME.fullmatch(source[stop + 1 : stop + 5])
        chunk = Chunk(name, at, stop, stop + (size % 2 and not unpadded))
        yield chunk
        at = chunk.end


def _chunk(name: bytes, content: bytes, order: Order = "little") -> bytes:
    return name + packed(len(content), 4, order) + content + bytes(len(content) % 2)


class Info(Tag):
    """A WAV file's INFO list."""

    kind = "INFO"
    keys = INFO_KEYS

    def __init__(self, source: Source, chunk: Chunk) -> None:
        found = [
            each for each in _walk(source, chunk.start + 12, chunk.stop, "little") if each.stop <= chunk.stop
        ]
        super().__init__(Entry(c.name.decode(), source.entry(c.start, min(c.end, chunk.stop))) for c in found)
        self.extra = source.entry(found[-1].end if found else chunk.start + 12, chunk.stop)

    def values(self, entry: Entry) -> list[str]:
        return [text(entry.raw[8:].partition(b"\0")[0])]

    def make(self, key: str, values: Sequence[str]) -> list[Entry]:
        return [Entry(key, _chunk(key.encode(), "; ".join(values).encode() + b"\0"))]

    def free_place(self) -> int:
        """At the front, since the last entry may lack its padding."""
        return 0

    def build(self) -> bytes:
        return b"INFO" + self.body + self.extra


def chunked(source: Source, start: int, end: int) -> Layout:
    order: Order = "big" if source[start : start + 4] == b"FORM" else "little"
    long = source[start + 12 : start + 16] == b"ds64"
    size_at, size_width = (start + 20, 8) if long else (start + 4, 4)
    stated = source.number(size_at, size_width, order)
    found = list(
        _walk(source, start + 12, end, order, source.number(start + 28, 8, order) if long else UNSTATED)
    )
    samples = next((chunk for chunk in found if chunk.name in SAMPLES), None)
    if samples is None:
        raise LinernotesError("its header is damaged")
    whole = [chunk for chunk in found if chunk.stop <= end]
    tags: list[tuple[Id3 | Info, Chunk]] = [
        (Id3(source, chunk.start + 8, limit=chunk.stop), chunk)
        for chunk in whole
        if chunk.name.lower() == b"id3 "
        and is_id3(source[chunk.start + 8 : min(chunk.start + 18, chunk.stop)])
    ]
    # A new chunk goes last, unless the samples claim to go on or are followed by something unknown.
    last = whole[-1] if samples in whole and whole[-1].end >= min(start + 8 + stated, end) else None
    if not tags:
        at = min(last.end, end) if last else samples.start
        tags = [(Id3(source, at, new=True), Chunk(b"id3 " if order == "little" else b"ID3 ", at, at, at))]
    lists = (chunk for chunk in whole if chunk.name == b"LIST")
    tags += [(Info(source, c), c) for c in lists if source[c.start + 8 : c.start + 12] == b"INFO"]

    def splices() -> list[Splice]:
        made = []
        for tag, chunk in tags:
            if tag.changed:
                content = tag.build() + (source[tag.end : chunk.stop] if isinstance(tag, Id3) else b"")
                padding = bytes(bool(last and chunk.start == end < last.end))
                made.append(
                    Splice(chunk.start, min(chunk.end, end), padding + _chunk(chunk.name, content, order))
                )
        growth = sum(splice.growth for splice in made)
        if last:
            size = min(last.end, end) - start - 8 + growth
            return [*made, Splice(size_at, size_at + size_width, packed(size, size_width, order))]
        return (
            made if stated in (0, UNSTATED) else [*made, resized(source, size_at, size_width, growth, order)]
        )

    spans = [(chunk.start + 8, chunk.stop) for chunk in found if chunk.name in FORMAT]
    spans.append((samples.start + 8, samples.stop if last else end))
    # Where the samples' end is not known, a tag that follows them cannot be told from them.
    if not last and any(chunk.start > samples.start for _, chunk in tags):
        spans[-1] = samples.start + 8, samples.stop
    return Layout([tag for tag, _ in tags], splices, lambda: source.blocks(*spans))


def dsf(source: Source, start: int, end: int) -> Layout:
    """The header gives the file's size and the place of its ID3 tag, which is last."""
    pointer = source.number(start + 20, 8, "little")
    tag = Id3(source, pointer or end, new=not pointer)

    def splices() -> list[Splice]:
        made = tag.splices()
        size = end + sum(splice.growth for splice in made)
        return [
            *made,
            Splice(start + 12, start + 28, packed(size, 8, "little") + packed(tag.start, 8, "little")),
        ]

    return Layout([tag], splices, lambda: source.blocks((start + 28, tag.start)))
