"""Vorbis comments, and FLAC files."""

import struct
from collections.abc import Sequence

from linernotes.audio.embedded.tags import MARKER, Entry, Layout, Source, Splice, Tag, packed, sized, text
from linernotes.base.errors import LinernotesError

KEYS = {
    "genre": ("GENRE",),
    "mood": ("MOOD",),
    "grouping": ("GROUPING", "CONTENTGROUP"),
    "artist": ("ARTIST",),
    "albumartist": ("ALBUMARTIST", "ALBUM ARTIST", "ALBUM_ARTIST"),
    "album": ("ALBUM",),
    "composer": ("COMPOSER",),
    "label": ("LABEL", "PUBLISHER"),
    "title": ("TITLE",),
    "comment": ("COMMENT", "DESCRIPTION"),
    MARKER: ("LINERNOTES",),
}
COMMENT_BLOCK, LAST_BLOCK = 4, 0x80


class Comments(Tag):
    """A vendor's name, a count, and that many `NAME=value` entries."""

    kind = "Vorbis"
    keys = KEYS

    def __init__(self, data: bytes = bytes(8)) -> None:
        at = 4 + int.from_bytes(data[:4], "little")
        if at + 4 > len(data):
            raise LinernotesError("its Vorbis comments are damaged")
        self.vendor, entries = data[:at], list[Entry]()
        (self.count,), at = struct.unpack_from("<I", data, at), at + 4
        while len(entries) < self.count:
            if (end := at + 4 + int.from_bytes(data[at : at + 4], "little")) > len(data):
                break
            raw, at = data[at:end], end
            entries.append(Entry(raw[4:68].partition(b"=")[0].decode("latin-1"), raw))
        self.tail = data[at:]
        self.extra = self.vendor + self.tail
        super().__init__(entries)

    def values(self, entry: Entry) -> list[str]:
        return [text(entry.raw[4:].partition(b"=")[2])]

    def make(self, key: str, values: Sequence[str]) -> list[Entry]:
        return [Entry(key, sized(f"{key}={value}".encode())) for value in values]

    def build(self) -> bytes:
        count = self.count + len(self.entries) - len(self.original)
        return self.vendor + packed(count, 4, "little") + self.body + self.tail


def flac(source: Source, start: int, end: int) -> Layout:
    blocks, at, last = [], start + 4, False
    while not last:
        head = source[at : at + 4]
        after = at + 4 + int.from_bytes(head[1:])
        if len(head) < 4 or after > end:
            raise LinernotesError("its FLAC header is damaged")
        blocks.append((head[0], at, after))
        at, last = after, bool(head[0] & LAST_BLOCK)
    found = [
        (Comments(source[a + 4 : b]), kind, a, b) for kind, a, b in blocks if kind & 127 == COMMENT_BLOCK
    ]
    first_kind, first, second = blocks[0]
    places = found or [(Comments(), COMMENT_BLOCK | first_kind & LAST_BLOCK, second, second)]

    def splices() -> list[Splice]:
        made = [
            Splice(a, b, bytes([kind]) + packed(len(data := tag.build()), 3) + data)
            for tag, kind, a, b in places
            if tag.changed
        ]
        return made + [Splice(first, first + 1, bytes([first_kind & 127]))] * bool(made and not found)

    return Layout([tag for tag, *_ in places], splices, lambda: source.blocks((first + 4, second), (at, end)))
