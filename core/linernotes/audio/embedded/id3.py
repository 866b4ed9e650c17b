"""ID3v2.2, 2.3 and 2.4, and the ID3v1 tag at a file's end."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import ClassVar

from linernotes.audio.embedded.tags import MARKER, Entry, Source, Splice, Tag, packed, text
from linernotes.base.errors import LinernotesError

KEYS = {
    "genre": ("TCON", "TXXX:GENRE"),
    "mood": ("TMOO", "TXXX:MOOD"),
    "grouping": ("TIT1", "GRP1", "TXXX:GROUPING", "TXXX:CONTENTGROUP"),
    "artist": ("TPE1",),
    "albumartist": ("TPE2", "TXXX:ALBUMARTIST", "TXXX:ALBUM ARTIST"),
    "album": ("TALB",),
    "composer": ("TCOM",),
    "label": ("TPUB", "TXXX:LABEL"),
    "title": ("TIT2",),
    "comment": ("COMM:",),
    MARKER: ("TXXX:LINERNOTES",),
}
# ID3v2.2's names for the frames that we use. It has no frame for a mood.
SHORT = {
    "TCON": "TCO", "TXXX": "TXX", "TIT1": "TT1", "GRP1": "GP1", "TPE1": "TP1", "TPE2": "TP2", "TALB": "TAL",
    "TCOM": "TCM", "TPUB": "TPB", "TIT2": "TT2", "COMM": "COM", "MVNM": "MVN", "MVIN": "MVI",
}  # fmt: skip
LONG = {short: long for long, short in SHORT.items()}
FRAME_NAME = re.compile(rb"[A-Z0-9]{3}[A-Z0-9 \0]?")
UNSYNCHRONISED, EXTENDED, FOOTER = 0x80, 0x40, 0x10
EMPTY_HEADER = b"ID3\4\0\0\0\0\0\0"
V1_FIELDS = {"TIT2": (3, 33), "TPE1": (33, 63), "TALB": (63, 93), "TDRC": (93, 97), "COMM:": (97, 127)}
NO_GENRE = 255


def syncsafe(raw: bytes) -> int:
    """A number in bytes of seven bits."""
    return sum((byte & 127) << 7 * place for place, byte in enumerate(reversed(raw)))


def _to_syncsafe(number: int, width: int = 4) -> bytes:
    return packed(sum((number >> 7 * place & 127) << 8 * place for place in range(width + 1)), width)


def _unsynchronised(data: bytes) -> bytes:
    return re.sub(rb"\xff(?=[\0\xe0-\xff]|\Z)", b"\xff\0", data)


def _restored(data: bytes) -> bytes:
    return data.replace(b"\xff\0", b"\xff")


def genre_names() -> list[str]:
    """The standard genres, by their ID3v1 numbers."""
    from mutagen.id3 import TCON

    return TCON.GENRES


def is_id3(header: bytes) -> bool:
    return len(header) >= 10 and header[:3] == b"ID3" and header[3] < 255 and max(header[6:10]) < 128


class Id3(Tag):
    """The ID3v2 tag at `start`, or a new one there. It keeps its version, flags and padding."""

    def __init__(self, source: Source, start: int, *, new: bool = False, limit: int | None = None) -> None:
        self.header = EMPTY_HEADER if new else source[start : start + 10]
        self.version, flags = self.header[3], self.header[5]
        if not is_id3(self.header) or self.version not in (2, 3, 4) or (self.version == 2 and flags & 0x40):
            raise LinernotesError("its ID3 tag is damaged, or of an unknown kind")
        self.footer = self.version == 4 and bool(flags & FOOTER)
        end = min(start + 10 + syncsafe(self.header[6:]), limit or source.size)
        self.start, self.end = start, start if new else end + 10 * self.footer
        self.keys = KEYS | {"mood": ("TXXX:MOOD",)} if self.version == 2 else KEYS
        # Before version 4, unsynchronisation covers the frames' headers too, and sizes do not count it.
        self.stuffed = self.version < 4 and bool(flags & UNSYNCHRONISED)
        self.frame_header = 6 if self.version == 2 else 10
        size, stuffing = 0 if new else end - start - 10, []
        read: Callable[[int, int], bytes] = lambda a, b: source[start + 10 + a : start + 10 + b]  # noqa: E731
        if self.stuffed:
            stored = read(0, size)
            stuffing = [found.start() - k for k, found in enumerate(re.finditer(b"\xff\0", stored))]
            plain = _restored(stored)
            size, read = len(plain), lambda a, b: plain[a:b]
        first = self._extension_size(read(0, 4)) if flags & EXTENDED and size else 0
        self.extension = read(0, first)
        # Old iTunes wrote version 4 with version 3's sizes. The right reading meets more frames.
        self.sevens = self.version == 4
        edges, fit = self._walk(read, first, size, self.sevens)
        if self.sevens and (other := self._walk(read, first, size, False))[1] > fit:
            edges, self.sevens = other[0], False
        self.kind = f"ID3v2.{self.version}" + "u" * bool(flags & UNSYNCHRONISED) + "s" * self.sevens
        places = [start + 10 + edge + bisect_left(stuffing, edge) for edge in edges]
        frames = (source.entry(a, b) for a, b in zip(places, places[1:]))  # noqa: RUF007
        super().__init__(Entry(self._key(raw), raw) for raw in frames)
        self.extra = b"" if new else source.entry(places[-1], end)

    def _extension_size(self, head: bytes) -> int:
        # Some taggers set the flag and write no extended header.
        if FRAME_NAME.fullmatch(head):
            return 0
        return syncsafe(head) if self.version == 4 else 4 + int.from_bytes(head)

    def _walk(
        self, read: Callable[[int, int], bytes], first: int, end: int, sevens: bool
    ) -> tuple[list[int], tuple[int, bool]]:
        """Where each frame begins and the last ends; and how many are sound, and whether padding follows."""
        edges, sound, width = [min(first, end)], 0, 3 if self.version == 2 else 4
        while (at := edges[-1]) + self.frame_header <= end and (head := read(at, at + self.frame_header))[0]:
            size = head[width : 2 * width]
            after = at + self.frame_header + (syncsafe(size) if sevens else int.from_bytes(size))
            sound += bool(FRAME_NAME.fullmatch(head[:width])) and after <= end
            edges.append(min(after, end))
        return edges, (sound, not any(read(edges[-1], min(end, edges[-1] + 256))))

    def _key(self, raw: bytes) -> str:
        name = raw[: 3 if self.version == 2 else 4].decode("latin-1").rstrip(" \0")
        name = LONG.get(name, name)
        return f"{name}:{self._strings(name, raw)[0]}" if name in ("TXXX", "COMM") else name

    def _content(self, raw: bytes) -> bytes:
        """A frame without its header, unpacked. An encrypted frame has none that we can read."""
        raw = _restored(raw) if self.stuffed else raw
        content, flags = raw[self.frame_header :], raw[9] if self.version > 2 and len(raw) > 9 else 0
        if self.version == 4:
            grouped, compressed, encrypted, counted = (bool(flags & bit) for bit in (0x40, 8, 4, 1))
            content = _restored(content) if flags & 2 or self.header[5] & UNSYNCHRONISED else content
        else:
            grouped, compressed, encrypted, counted = (bool(flags & bit) for bit in (0x20, 0x80, 0x40, 0x80))
        content = b"" if encrypted else content[grouped + 4 * counted :]
        try:
            return zlib.decompressobj().decompress(content, 2**16) if compressed else content
        except zlib.error:
            return b""

    def _strings(self, name: str, raw: bytes) -> list[str]:
        content = self._content(raw)
        encoding, data = content[:1], content[4 if name == "COMM" else 1 :]
        if encoding in (b"\1", b"\2"):
            codec = "utf-16-be" if encoding == b"\2" or data[:2] == b"\xfe\xff" else "utf-16-le"
            return data[: len(data) // 2 * 2].decode(codec, "replace").replace("\ufeff", "").split("\0")
        return text(data).split("\0")

    def values(self, entry: Entry) -> list[str]:
        name, described, _ = entry.key.partition(":")
        strings = self._strings(name, entry.raw)[len(described) :]
        if name == "TCON" and any(re.match(r"[\d(]|RX|CR", each) for each in strings):
            from mutagen.id3 import TCON

            return TCON(text=strings).genres
        return strings

    def make(self, key: str, values: Sequence[str]) -> list[Entry]:
        name, described, description = key.partition(":")
        strings = [description, *values] if described else values
        if self.version == 4:
            encoding, data = b"\3", "\0".join(strings).encode()
        elif all(each.isascii() for each in strings):
            encoding, data = b"\0", "\0".join(strings).encode()
        else:
            encoding, data = b"\1", "\0".join(f"\ufeff{each}" for each in strings).encode("utf-16-le")
        content = encoding + b"eng" * (name == "COMM") + data
        if self.version == 2:
            head = SHORT[name].encode() + packed(len(content), 3)
        else:
            size = _to_syncsafe(len(content)) if self.sevens else packed(len(content), 4)
            head = name.encode() + size + b"\0\0"
        return [Entry(key, _unsynchronised(head + content) if self.stuffed else head + content)]

    def _holds_work(self) -> bool:
        """iTunes keeps the grouping in GRP1, and a work's name in TIT1, where others keep the grouping."""
        work, grouping = ([self.values(entry) for entry in self.named(key)] for key in ("TIT1", "GRP1"))
        return bool(self.named("MVNM", "MVIN") or (grouping and work != grouping))

    def select(self, field: str) -> list[Entry]:
        work = field == "grouping" and self._holds_work()
        return [entry for entry in super().select(field) if not (work and entry.key == "TIT1")]

    def homes(self, field: str) -> list[str]:
        if field == "grouping":
            return ["GRP1"] if self._holds_work() else ["TIT1", "GRP1"]
        return super().homes(field)

    def free_place(self) -> int:
        """At the front, since readers stop at a frame that they cannot make sense of."""
        return 0

    def build(self) -> bytes:
        extension = bytearray(self.extension)
        if self.version == 3 and len(extension) >= 14 and extension[4] & 0x80:
            extension[10:14] = packed(zlib.crc32(_restored(self.body) if self.stuffed else self.body), 4)
        elif self.version == 4 and len(extension) >= 12 and extension[5] & 0x20:
            at = 7 + bool(extension[5] & 0x40)
            extension[at : at + 5] = _to_syncsafe(zlib.crc32(self.body + self.extra), 5)
        body = (_unsynchronised if self.stuffed else bytes)(bytes(extension)) + self.body + self.extra
        header = self.header[:6] + _to_syncsafe(len(body))
        return header + body + (b"3DI" + header[3:]) * self.footer

    def splices(self) -> list[Splice]:
        return [Splice(self.start, self.end, self.build())] if self.changed else []


class Id3v1(Tag):
    """The 128 bytes at `start`. Only its genre, a number, can change."""

    kind = "ID3v1"
    keys = KEYS
    derived: ClassVar[bool] = True

    def __init__(self, source: Source, start: int) -> None:
        self.start, raw = start, source[start : start + 128]
        entries = [Entry(key, raw[a:b]) for key, (a, b) in V1_FIELDS.items()]
        # Genre 0 is Blues, except in the tag of zeros that some encoders append.
        if raw[127] != NO_GENRE and (
            raw[127] not in b"\0 " or raw[3:127].strip(b"\0 ") or raw[127] != raw[3]
        ):
            entries.append(Entry("TCON", raw[127:]))
        self.track = raw[126] if not raw[125] else 0
        super().__init__(entries)

    def values(self, entry: Entry) -> list[str]:
        if entry.key == "TCON":
            return genre_names()[entry.raw[0] : entry.raw[0] + 1]
        return [text(entry.raw.partition(b"\0")[0]).strip()]

    def make(self, key: str, values: Sequence[str]) -> list[Entry]:
        numbers = {name.casefold(): number for number, name in enumerate(genre_names())}
        given = (part.strip().casefold() for value in values for part in value.split(";"))
        # Blues is left out, as it could turn the tag into a blank one.
        return [Entry(key, bytes([numbers[name]])) for name in given if numbers.get(name)][:1]

    def carry_into(self, tag: Id3) -> None:
        """Players pass over ID3v1 once there is an ID3v2 tag, so a new one starts with its values."""
        known = [(entry.key, self.values(entry)) for entry in self.entries]
        known += [("TRCK", [str(self.track)])] * bool(self.track)
        tag.original = tuple(made for key, values in known if any(values) for made in tag.make(key, values))
        tag.entries = list(tag.original)

    def splices(self) -> list[Splice]:
        genre = next((entry.raw for entry in self.named("TCON")), bytes([NO_GENRE]))
        return [Splice(self.start + 127, self.start + 128, genre)] if self.changed else []
