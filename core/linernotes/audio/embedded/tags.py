"""What the tag formats share: a tag is a list of raw entries, and an edit is a list of splices."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import BinaryIO, ClassVar, Literal, NamedTuple, TypeAlias

import attrs

from linernotes.base import limits
from linernotes.base.errors import LinernotesError

Order: TypeAlias = Literal["little", "big"]

# The field that lists the values which linernotes wrote.
MARKER = "linernotes"
# No text that we read is longer. Pictures are, and a scan of a library should not read them.
SKIMMED_BYTES = 2**14


class Entry(NamedTuple):
    """One frame, atom or comment: its name, and its bytes as the file has them."""

    key: str
    raw: bytes


class Splice(NamedTuple):
    """The bytes from `start` to `end` give way to `data`."""

    start: int
    end: int
    data: bytes

    @property
    def growth(self) -> int:
        return len(self.data) - (self.end - self.start)


class Source:
    """An open file whose bytes are read by slicing. With `skim`, long entries are cut short."""

    def __init__(self, file: BinaryIO, *, skim: bool = False) -> None:
        self.file, self.skim, self.size = file, skim, file.seek(0, os.SEEK_END)

    def __getitem__(self, part: slice) -> bytes:
        start, end = max(part.start, 0), min(part.stop, self.size)
        if end - start > limits.MAX_EMBEDDED_BYTES:
            raise LinernotesError(f"its tags are over the limit of {limits.MAX_EMBEDDED_BYTES >> 20} MiB")
        self.file.seek(start)
        return self.file.read(max(end - start, 0))

    def number(self, start: int, width: int, order: Order = "big") -> int:
        return int.from_bytes(self[start : start + width], order)

    def entry(self, start: int, end: int) -> bytes:
        return self[start : min(end, start + SKIMMED_BYTES) if self.skim else end]

    def blocks(self, *spans: tuple[int, int]) -> Iterator[bytes]:
        for start, end in spans:
            yield from (self[at : min(at + 2**20, end)] for at in range(start, min(end, self.size), 2**20))


class Tag(ABC):
    """One block of entries. Changing `entries` changes nothing on disk.

    `keys` gives the names under which players keep each field, the usual one first. `kind` names the
    format in which an entry's bytes make sense. `extra` is what the block holds besides entries.
    """

    keys: Mapping[str, tuple[str, ...]]
    kind: str
    extra = b""
    # Whether taggers fill it in from the main tag, as well as its format allows.
    derived: ClassVar[bool] = False

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.original = tuple(entries)
        self.entries = list(self.original)

    @abstractmethod
    def values(self, entry: Entry) -> list[str]:
        """The entry's text."""

    @abstractmethod
    def make(self, key: str, values: Sequence[str]) -> list[Entry]:
        """Entries that hold these values under this name."""

    @property
    def changed(self) -> bool:
        return tuple(self.entries) != self.original

    @property
    def body(self) -> bytes:
        return b"".join(entry.raw for entry in self.entries)

    def select(self, field: str) -> list[Entry]:
        """The entries of a field."""
        return self.named(*self.keys.get(field, ()))

    def named(self, *keys: str) -> list[Entry]:
        """The entries with these names in any letter case, in the order of the names."""
        return [entry for key in keys for entry in self.entries if entry.key.upper() == key.upper()]

    def homes(self, field: str) -> list[str]:
        """The names under which a new value is stored."""
        return list(self.keys.get(field, ())[:1])

    def replace(self, old: Sequence[Entry], new: Sequence[Entry]) -> None:
        """Put new entries in the place of the first old one."""
        place = next((i for i, entry in enumerate(self.entries) if entry in old), self.free_place())
        self.entries[place:] = [*new, *(entry for entry in self.entries[place:] if entry not in old)]

    def free_place(self) -> int:
        return len(self.entries)


@attrs.frozen
class Layout:
    """A file's tags, the main one first; the splices that store their changes; and its audio's bytes.

    With `merged`, a field's values are spread over the tags, where otherwise each tag repeats them.
    `end` is where the tags begin that are stuck on the file.
    """

    tags: Sequence[Tag]
    splices: Callable[[], list[Splice]]
    audio: Callable[[], Iterable[bytes]]
    merged: bool = False
    end: int = 0


def text(raw: bytes) -> str:
    """Text that declares no encoding, or declares UTF-8 wrongly."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")


def packed(number: int, width: int, order: Order = "big") -> bytes:
    if not 0 <= number < 256**width:
        raise LinernotesError("its format has no room for the new tag")
    return number.to_bytes(width, order)


def sized(data: bytes, width: int = 4) -> bytes:
    """The data behind its length, in little-endian order."""
    return packed(len(data), width, "little") + data


def resized(source: Source, start: int, width: int, growth: int, order: Order = "big") -> Splice:
    """The splice that adds to a number in the file."""
    return Splice(start, start + width, packed(source.number(start, width, order) + growth, width, order))
