"""Chords, their names in Harte's notation, and `.lab` files of them."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

import linernotes as ln

ROOTS = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
# Each note above the root: its number in the scale, and its distance in semitones.
QUALITIES = {
    "maj": {3: 4, 5: 7},
    "min": {3: 3, 5: 7},
    "dim": {3: 3, 5: 6},
    "aug": {3: 4, 5: 8},
    "7": {3: 4, 5: 7, 7: 10},
    "maj7": {3: 4, 5: 7, 7: 11},
    "min7": {3: 3, 5: 7, 7: 10},
    "minmaj7": {3: 3, 5: 7, 7: 11},
    "hdim7": {3: 3, 5: 6, 7: 10},
    "dim7": {3: 3, 5: 6, 7: 9},
    "sus2": {2: 2, 5: 7},
    "sus4": {4: 5, 5: 7},
    "5": {5: 7},
    "1": {},
}
SPELLINGS = {name: name for name in QUALITIES} | {
    spelling: quality
    for quality, spellings in {
        "maj": ("", "6", "maj6", "add9"),
        "min": ("m", "m6", "min6"),
        "7": ("9", "11", "13"),
        "maj7": ("M7", "maj9", "maj11", "maj13"),
        "min7": ("m7", "m9", "min9", "min11", "min13"),
        "hdim7": ("hdim", "m7b5", "min7b5"),
        "aug": ("aug7",),
        "sus4": ("sus", "7sus4"),
    }.items()
    for spelling in spellings
}
LABEL = re.compile(r"([A-G])([#b]*):?(\w*)(?:\(([^()]*)\))?(?:/\S+)?")
MAX_LAB_BYTES = 2**23


class Chord(NamedTuple):
    """`root` is a pitch class counted from C, and `quality` a key of `QUALITIES`."""

    root: int
    quality: str

    @property
    def notes(self) -> dict[int, int]:
        return QUALITIES[self.quality]

    @property
    def triad(self) -> tuple[int, ...]:
        """The pitch classes of the chord without its seventh, root first."""
        return self.root, *((self.root + up) % 12 for number, up in self.notes.items() if number < 7)

    def __str__(self) -> str:
        return f"{ROOTS[self.root]}:{self.quality}"


class Span(NamedTuple):
    """A chord, or None for no chord, from `start` to `end` in seconds."""

    start: float
    end: float
    chord: Chord | None


def parse_chord(label: str) -> Chord | None:
    """The chord of a label such as `F#:min7/b3` or `Am`, less its bass and any note beyond the seventh."""
    if label in ("N", "X"):
        return None
    if match := LABEL.fullmatch(label):
        letter, signs, spelling, listed = match.groups()
        root = (ROOTS.index(letter) + signs.count("#") - signs.count("b")) % 12
        if listed and not spelling:
            return Chord(root, _fullest_quality(listed.split(",")))
        if spelling in SPELLINGS:
            return Chord(root, SPELLINGS[spelling])
    raise ValueError(f"{label[:40]!r} is not a chord such as C:maj, F#:min7 or N")


def _fullest_quality(intervals: list[str]) -> str:
    """For a chord that is given as a list of intervals alone, such as `C:(b3,5,b7)`."""
    natural = {2: 2, 3: 4, 4: 5, 5: 7, 7: 11}
    signs = {0: "", 1: "#", -1: "b", -2: "bb"}
    fitting = (
        quality
        for quality, notes in QUALITIES.items()
        if all(f"{signs[up - natural[number]]}{number}" in intervals for number, up in notes.items())
    )
    return max(fitting, key=lambda quality: len(QUALITIES[quality]))


def read_lab(path: str | Path) -> list[Span]:
    """The chords of a file whose lines are `start end label`, in order of time."""
    path = Path(path)
    with path.open("rb") as file:
        content = file.read(MAX_LAB_BYTES + 1)
    if len(content) > MAX_LAB_BYTES:
        raise ln.AudioError(f"{path.name} is over the limit of {MAX_LAB_BYTES // 2**20} MiB for chords")
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    spans = []
    for number, line in enumerate(map(str.strip, content.decode(encoding, "replace").splitlines()), 1):
        if line and not line.startswith("#"):
            try:
                spans.append(_parse_line(line))
            except ValueError as error:
                raise ln.AudioError(
                    f"{path.name}, line {number}: {error}. Correct it, or set harmony.source=audio"
                ) from error
    if not spans:
        raise ln.AudioError(f"{path.name} holds no chords. Remove it, or set harmony.source=audio")
    return sorted(spans, key=lambda span: span.start)


def _parse_line(line: str) -> Span:
    try:
        first, second, label = line.split()
        start, end = float(first), float(second)
    except ValueError:
        raise ValueError("expected a start and an end in seconds, then a chord") from None
    if not 0 <= start <= end:
        raise ValueError(f"a chord cannot last from {start:g} s to {end:g} s")
    return Span(start, end, parse_chord(label))
