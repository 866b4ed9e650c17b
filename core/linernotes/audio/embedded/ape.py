"""APE tags, which stand at the end of Monkey's Audio, WavPack and Musepack files, and of some MP3s."""

import struct
from collections.abc import Sequence

from linernotes.audio.embedded import vorbis
from linernotes.audio.embedded.tags import Entry, Source, Splice, Tag, packed, text
from linernotes.base.errors import LinernotesError

MAGIC = b"APETAGEX"
FOOTER = struct.Struct("<8sIIII8s")
HAS_HEADER, IS_HEADER = 2**31, 2**29
KEYS = {field: tuple(key.title() for key in keys) for field, keys in vorbis.KEYS.items()}


class Ape(Tag):
    """The tag that ends at `end`, or a new one there."""

    kind = "APE"
    keys = KEYS

    def __init__(self, source: Source, end: int, *, new: bool = False) -> None:
        footer = FOOTER.pack(MAGIC, 2000, 32, 0, HAS_HEADER, b"") if new else source[end - 32 : end]
        _, self.version, size, self.count, self.flags, self.reserved = FOOTER.unpack(footer)
        if not new and not 32 <= size <= end:
            raise LinernotesError("its APE tag is damaged")
        at, stop = (end, end) if new else (end - size, end - 32)
        self.header = new or source[at - 32 : at - 24] == MAGIC
        self.start, self.end, entries = end if new else at - 32 * self.header, end, list[Entry]()
        while len(entries) < self.count:
            key, ended, _ = source[at + 8 : at + 264].partition(b"\0")
            if not ended or (after := at + 9 + len(key) + source.number(at, 4, "little")) > stop:
                break
            entries.append(Entry(key.decode("latin-1"), source.entry(at, after)))
            at = after
        self.extra = source.entry(at, stop)
        super().__init__(entries)

    def values(self, entry: Entry) -> list[str]:
        binary = entry.raw[4] & 6 == 2
        return [] if binary else text(entry.raw[9 + len(entry.key) :]).split("\0")

    def make(self, key: str, values: Sequence[str]) -> list[Entry]:
        data = "\0".join(values).encode()
        return [Entry(key, packed(len(data), 4, "little") + bytes(4) + key.encode() + b"\0" + data)]

    def splices(self) -> list[Splice]:
        body, count = self.body + self.extra, self.count + len(self.entries) - len(self.original)
        header, footer = (
            FOOTER.pack(MAGIC, self.version, len(body) + 32, count, flags, self.reserved)
            for flags in (self.flags | IS_HEADER, self.flags)
        )
        return [Splice(self.start, self.end, header * self.header + body + footer)] if self.changed else []
