"""Windows Media files."""

import struct
from collections.abc import Iterator, Sequence
from uuid import UUID

from linernotes.audio.embedded.tags import MARKER, Entry, Layout, Source, Splice, Tag, packed, resized, sized
from linernotes.base.errors import LinernotesError

HEADER, PROPERTIES, EXTENSION, DESCRIPTION, EXTENDED, METADATA, LIBRARY = (
    UUID(name).bytes_le
    for name in (
        "75B22630-668E-11CF-A6D9-00AA0062CE6C",
        "8CABDCA1-A947-11CF-8EE4-00C00C205365",
        "5FBF03B5-A92E-11CF-8EE3-00C00C205365",
        "75B22633-668E-11CF-A6D9-00AA0062CE6C",
        "D2D0A440-E307-11D2-97F0-00A0C95EA850",
        "C5F8CBEA-5BAF-4877-8467-AA8C44FA4CCA",
        "44231C94-9498-49D1-A141-1D134E457054",
    )
)
KEYS = {
    "genre": ("WM/Genre", "Genre"),
    "mood": ("WM/Mood", "Mood"),
    "grouping": ("WM/ContentGroupDescription",),
    "artist": ("Author",),
    "albumartist": ("WM/AlbumArtist",),
    "album": ("WM/AlbumTitle",),
    "composer": ("WM/Composer",),
    "label": ("WM/Publisher",),
    "title": ("Title",),
    "comment": ("WM/Comments", "Description"),
    MARKER: ("LINERNOTES",),
}


def _wide(text: str) -> bytes:
    return f"{text}\0".encode("utf-16-le")


def _narrow(raw: bytes) -> str:
    return raw.decode("utf-16-le", "replace").partition("\0")[0]


def _objects(source: Source, at: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    while at + 24 <= end:
        if not 24 <= (size := source.number(at + 16, 8, "little")) <= end - at:
            raise LinernotesError("its Windows Media header is damaged")
        yield source[at : at + 16], at, at + size
        at += size


class Attributes(Tag):
    """A counted list of named values. The extended description and the two others order the parts apart."""

    keys = KEYS

    def __init__(self, name: bytes, start: int, end: int, data: bytes) -> None:
        self.name, self.start, self.end = name, start, end
        self.kind = "ASF" if name == EXTENDED else "ASF library"
        entries, at = [], 2
        for _ in range(int.from_bytes(data[:2], "little")):
            key, _, _, size = self._parts(data, at)
            entries.append(Entry(key, data[at : at + size]))
            at += size
        self.extra = data[at:]
        super().__init__(entries)

    def _parts(self, data: bytes, at: int = 0) -> tuple[str, int, bytes, int]:
        """The name, type and value of the attribute at a place, and its size."""
        if self.name == EXTENDED:
            name_at, (length,) = at + 2, struct.unpack_from("<H", data, at)
            value_at, (kind, size) = name_at + length + 4, struct.unpack_from("<HH", data, name_at + length)
        else:
            name_at, (length, kind, size) = at + 12, struct.unpack_from("<4xHHI", data, at)
            value_at = name_at + length
        return _narrow(data[name_at:][:length]), kind, data[value_at : value_at + size], value_at + size - at

    def values(self, entry: Entry) -> list[str]:
        _, kind, value, _ = self._parts(entry.raw)
        return [] if kind else [_narrow(value)]

    def make(self, key: str, values: Sequence[str]) -> list[Entry]:
        """All values go into the extended description, as the lists are read together."""
        raw = sized(_wide(key), 2) + bytes(2) + sized(_wide("; ".join(values)), 2)
        return [Entry(key, raw)] if self.name == EXTENDED else []

    def build(self) -> bytes:
        data = packed(len(self.entries), 2, "little") + self.body + self.extra
        return self.name + packed(24 + len(data), 8, "little") + data


class Description(Tag):
    """The five fixed texts, of which none is written."""

    kind = "ASF description"
    keys = KEYS

    def __init__(self, data: bytes) -> None:
        entries, at = [], 10
        for key, size in zip(
            ("Title", "Author", "Copyright", "Description"), struct.unpack_from("<4H", data)
        ):
            entries.append(Entry(key, data[at : at + size]))
            at += size
        super().__init__(entries)

    def values(self, entry: Entry) -> list[str]:
        return [_narrow(entry.raw)]

    def make(self, key: str, values: Sequence[str]) -> list[Entry]:
        raise LinernotesError(f"its {key} cannot be written")


def asf(source: Source, start: int, end: int) -> Layout:
    stop = start + source.number(start + 16, 8, "little")
    outer = {name: (a, b) for name, a, b in _objects(source, start + 30, stop)}
    extension, extension_end = outer.get(EXTENSION, (0, 0))
    inner = [
        each for each in _objects(source, extension + 46, extension_end) if each[0] in (METADATA, LIBRARY)
    ]
    places = [(EXTENDED, *outer.get(EXTENDED, (stop, stop))), *inner]
    lists = [Attributes(name, a, b, source[a + 24 : b]) for name, a, b in places]
    fixed = [Description(source[a + 24 : b]) for name, (a, b) in outer.items() if name == DESCRIPTION]

    def splices() -> list[Splice]:
        made = [Splice(tag.start, tag.end, tag.build()) for tag in lists if tag.changed]
        growth = sum(splice.growth for splice in made)
        if within := sum(splice.growth for splice in made if extension < splice.start < extension_end):
            made += [
                resized(source, extension + at, size, within, "little") for at, size in ((16, 8), (42, 4))
            ]
        if PROPERTIES in outer and source.number(outer[PROPERTIES][0] + 40, 8):
            made.append(resized(source, outer[PROPERTIES][0] + 40, 8, growth, "little"))
        added = lists[0].changed and EXTENDED not in outer
        return [
            *made,
            resized(source, start + 16, 8, growth, "little"),
            resized(source, start + 24, 4, added, "little"),
        ]

    return Layout([*lists, *fixed], splices, lambda: source.blocks((stop, end)), merged=True)
