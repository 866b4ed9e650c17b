"""MP4 and QuickTime files: iTunes' item list, the `mdta` list with its keys, and QuickTime's own text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from linernotes.audio.embedded import vorbis
from linernotes.audio.embedded.id3 import genre_names
from linernotes.audio.embedded.tags import Entry, Layout, Source, Splice, Tag, packed, resized, text
from linernotes.base.errors import LinernotesError

FREEFORM, QUICKTIME = "----:", "com.apple.quicktime."
ATOMS = {
    "genre": ("©gen", "gnre"),
    "grouping": ("©grp",),
    "artist": ("©ART",),
    "albumartist": ("aART",),
    "album": ("©alb",),
    "composer": ("©wrt",),
    "title": ("©nam",),
    "comment": ("©cmt",),
}
ITUNES_KEYS = {
    field: (*ATOMS.get(field, ()), *(FREEFORM + key for key in keys)) for field, keys in vorbis.KEYS.items()
}
MDTA_KEYS = {
    field: tuple(prefix + key.lower() for key in keys for prefix in ("", QUICKTIME))
    for field, keys in vorbis.KEYS.items()
}
PARENTS = (b"moov", b"udta", b"meta", b"trak", b"mdia", b"minf", b"stbl", b"moof", b"traf", b"mfra")
HANDLER = bytes(8) + b"mdirappl" + bytes(9)
UTF8, UTF16 = 1, 2


class Atom(NamedTuple):
    """`inside` is where its content starts. `parents` are the atoms around it, the outermost first."""

    name: bytes
    start: int
    inside: int
    end: int
    parents: "tuple[Atom, ...]" = ()

    @property
    def path(self) -> bytes:
        return b"/".join(atom.name for atom in (*self.parents, self))


def _children(source: Source, at: int, end: int, parents: tuple[Atom, ...] = ()) -> Iterator[Atom]:
    while at + 8 <= end:
        size, name, inside = source.number(at, 4), source[at + 4 : at + 8], at + 8
        if size == 1:
            size, inside = source.number(inside, 8), inside + 8
        size = size or (0 if parents else end - at)
        if size < inside - at or (at + size > end and name != b"mdat"):
            return
        # MP4's meta atom starts with a version, and QuickTime's does not.
        inside += 4 * (name == b"meta" and source[inside + 4 : inside + 8] != b"hdlr")
        yield Atom(name, at, inside, at + size, parents)
        at += size


def _tree(source: Source, start: int, end: int, parents: tuple[Atom, ...] = ()) -> Iterator[Atom]:
    for atom in _children(source, start, end, parents):
        yield atom
        if atom.name in PARENTS and len(parents) < len(PARENTS):
            yield from _tree(source, atom.inside, atom.end, (*parents, atom))


def _atom(name: bytes, *content: bytes) -> bytes:
    return packed(8 + sum(map(len, content)), 4) + name + b"".join(content)


def _parts(raw: bytes, name: bytes) -> Iterator[bytes]:
    """The content of an item's children of this name."""
    at = 8
    while (size := int.from_bytes(raw[at : at + 4])) >= 8:
        if raw[at + 4 : at + 8] == name:
            yield raw[at + 8 : at + size]
        at += size


def _data(values: Sequence[str]) -> list[bytes]:
    return [_atom(b"data", packed(UTF8, 4), bytes(4), value.encode()) for value in values]


class Items(Tag):
    """iTunes' list: the children of `home`. Where there is none, it is made there inside `wrappers`."""

    kind = "iTunes"
    keys = ITUNES_KEYS

    def __init__(self, source: Source, home: Atom, wrappers: Sequence[bytes] = ()) -> None:
        self.source, self.around, self.wrappers = source, (*home.parents, home), wrappers
        found = list(_children(source, home.inside, home.end, self.around))
        self.end = found[-1].end if found else home.inside
        self.start = self.end if wrappers else home.inside
        items = [] if wrappers else [source.entry(atom.start, atom.end) for atom in found]
        super().__init__(Entry(self._key(raw), raw) for raw in items)

    def _key(self, raw: bytes) -> str:
        if raw[4:8] == b"----":
            return FREEFORM + text(next(_parts(raw, b"name"), b"")[4:])
        return raw[4:8].decode("latin-1")

    def values(self, entry: Entry) -> list[str]:
        found = [(part[3], part[8:]) for part in _parts(entry.raw, b"data") if len(part) > 8]
        if entry.key == "gnre":
            return [
                name for _, data in found for name in ["", *genre_names()][int.from_bytes(data[:2]) :][:1]
            ]
        return [data.decode("utf-16-be", "replace") if kind == UTF16 else text(data) for kind, data in found]

    def make(self, key: str, values: Sequence[str]) -> list[Entry]:
        if key.startswith(FREEFORM):
            names = (b"mean", b"com.apple.iTunes"), (b"name", key.removeprefix(FREEFORM).encode())
            return [Entry(key, _atom(b"----", *(_atom(a, bytes(4), b) for a, b in names), *_data(values)))]
        # A genre's number gives way to its name.
        return [] if key == "gnre" else [Entry(key, _atom(key.encode("latin-1"), *_data(values)))]

    def splices(self) -> list[tuple[Splice, Sequence[Atom]]]:
        """Each splice, with the atoms that grow by it."""
        data = self.body
        for name in reversed(self.wrappers):
            data = _atom(name, (bytes(4) + _atom(b"hdlr", HANDLER)) * (name == b"meta"), data)
        return [(Splice(self.start, self.end, data), self.around)]


class KeyedItems(Items):
    """A list whose items are numbered, and named in a `keys` atom."""

    kind = "mdta"
    keys = MDTA_KEYS

    def __init__(self, source: Source, home: Atom, table: Atom) -> None:
        found = list(_children(source, table.inside + 8, table.end, (table,)))
        self.table, self.table_end = table, found[-1].end if found else table.inside + 8
        self.names = [text(source[atom.inside : atom.end]) for atom in found]
        super().__init__(source, home)

    def _key(self, raw: bytes) -> str:
        number = int.from_bytes(raw[4:8])
        return self.names[number - 1] if 0 < number <= len(self.names) else super()._key(raw)

    def select(self, field: str) -> list[Entry]:
        """iTunes' items too, which taggers add to such a list."""
        return self.named(*MDTA_KEYS[field], *ITUNES_KEYS[field])

    def make(self, key: str, values: Sequence[str]) -> list[Entry]:
        if key.startswith((FREEFORM, "©", "gnre")):
            return super().make(key, values)
        return [Entry(key, _atom(bytes(4), *_data(values)))]

    def splices(self) -> list[tuple[Splice, Sequence[Atom]]]:
        names = list(self.names)
        for place, (key, raw) in enumerate(self.entries):
            if self._key(raw) != key:
                names += [key] * (key not in names)
                self.entries[place] = Entry(key, raw[:4] + packed(names.index(key) + 1, 4) + raw[8:])
        added = [_atom(b"mdta", name.encode()) for name in names[len(self.names) :]]
        around = (*self.table.parents, self.table)
        return [
            (resized(self.source, self.table.inside + 4, 4, len(added)), ()),
            (Splice(self.table_end, self.table_end, b"".join(added)), around),
            *super().splices(),
        ]


class UserData(Items):
    """QuickTime's older text, which stands directly in `udta`: a length, a language and the text."""

    kind = "QuickTime"
    keys = {field: keys[:1] for field, keys in ATOMS.items()}  # noqa: RUF012

    def __init__(self, source: Source, atom: Atom) -> None:
        self.source, self.around, self.wrappers = source, atom.parents, ()
        self.start, self.end = atom.start, atom.end
        Tag.__init__(self, [Entry(atom.name.decode("latin-1"), source.entry(atom.start, atom.end))])

    def values(self, entry: Entry) -> list[str]:
        return super().values(entry) or [text(entry.raw[12 : 12 + int.from_bytes(entry.raw[8:10])])]

    def make(self, key: str, values: Sequence[str]) -> list[Entry]:
        data = "; ".join(values).encode()
        # The language is "und", which also says that the text is UTF-8.
        return [Entry(key, _atom(key.encode("latin-1"), packed(len(data), 2), b"\x55\xc4", data))]


def mp4(source: Source, start: int, end: int) -> Layout:
    atoms = list(_tree(source, start, end))
    first = {atom.path: atom for atom in reversed(atoms)}
    if b"moov" not in first or start:
        raise LinernotesError("its MP4 header is damaged or missing")
    tags: list[Items] = []
    for path in (b"moov/udta/meta/ilst", b"moov/meta/ilst"):
        for home in (atom for atom in atoms if atom.path == path):
            table = next((a for a in atoms if a.name == b"keys" and a.parents == home.parents), None)
            tags.append(KeyedItems(source, home, table) if table else Items(source, home))
    if b"moov/udta/meta/ilst" not in first:
        path = next(path for path in (b"moov/udta/meta", b"moov/udta", b"moov") if path in first)
        tags.insert(0, Items(source, first[path], (b"udta", b"meta", b"ilst")[path.count(b"/") :]))
    tags += [UserData(source, atom) for atom in atoms if atom.path.startswith(b"moov/udta/\xa9")]

    def splices() -> list[Splice]:
        edits = [edit for tag in tags if tag.changed for edit in tag.splices()]
        made = [splice for splice, _ in edits]
        growth = sum(splice.growth for splice in made)
        for atom in {atom for _, around in edits for atom in around}:
            own, size = sum(s.growth for s, around in edits if atom in around), source.number(atom.start, 4)
            made += [resized(source, *((atom.start + 8, 8) if size == 1 else (atom.start, 4)), own)] * bool(
                size
            )
        moved = (_moved(source, atom, first[b"moov"].end, growth) for atom in atoms if growth)
        return made + [splice for each in moved for splice in each]

    # Besides the samples: how they are coded and timed, and what is trimmed from them.
    spans = [(a.inside, a.end) for a in atoms if a.name in (b"mdat", b"stsd", b"stts", b"stsz", b"edts")]
    return Layout(tags, splices, lambda: source.blocks(*spans))


def _moved(source: Source, atom: Atom, beyond: int, growth: int) -> list[Splice]:
    """An atom's offsets into the file, once everything from `beyond` on has moved."""
    flags, at = source.number(atom.inside, 4), atom.inside + 8
    if atom.name in (b"stco", b"co64"):
        kind = np.dtype(">u4" if atom.name == b"stco" else ">u8")
        table = source[at : min(atom.end, at + kind.itemsize * source.number(at - 4, 4))]
        offsets = np.frombuffer(table, kind, len(table) // kind.itemsize).astype(np.int64)
        offsets[offsets >= beyond] += growth
        packed(int(offsets.max(initial=0)), kind.itemsize)
        data = offsets.astype(kind).tobytes()
        return [] if table.startswith(data) else [Splice(at, at + len(data), data)]
    places: list[tuple[int, int]] = []
    if atom.name == b"tfhd" and flags & 1:
        places = [(at, 8)]
    elif atom.name == b"tfra":
        width, widths = 8 if flags >> 24 else 4, source.number(at, 4)
        step = 2 * width + sum((widths >> shift & 3) + 1 for shift in (0, 2, 4))
        places = [(place + width, width) for place in range(at + 8, atom.end - step + 1, step)]
    elif atom.path.endswith((b"stbl/saio", b"meta/iloc")):
        raise LinernotesError("it is encrypted or holds other items, which a new tag would displace")
    return [resized(source, *place, growth) for place in places if source.number(*place) >= beyond]
