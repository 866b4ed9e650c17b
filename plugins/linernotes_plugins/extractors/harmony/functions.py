"""The function of each chord in a progression, by the rules of the Functional Harmony Ontology.

The ontology needs no key. It asks which degree a chord would be, in any mode, if the next chord were
the tonic. Kantarelis et al., "Functional harmony ontology", Journal of Web Semantics 75 (2023).
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby, pairwise

from linernotes_plugins.extractors.harmony.chords import Chord

DOMINANT, MAJOR_DOMINANT, SUBDOMINANT, TONIC, OTHER = "dom", "glob", "sub", "tonic", "other"

_MAJOR = (0, 2, 4, 5, 7, 9, 11)
MODES = (
    *(tuple(sorted((note - first) % 12 for note in _MAJOR)) for first in _MAJOR),
    (0, 2, 3, 5, 7, 9, 11),  # melodic minor
    (0, 2, 3, 5, 7, 8, 11),  # harmonic minor
)
# These degrees lead to a tonic of any mode on that root.
FROM_MAJOR_MODES = {2: SUBDOMINANT, 3: DOMINANT, 4: SUBDOMINANT, 5: DOMINANT, 7: DOMINANT}
FROM_MINOR_MODES = {2: SUBDOMINANT, 4: SUBDOMINANT, 5: DOMINANT}
# These lead only to the tonic of their own mode.
WITHIN_MINOR_MODES = {6: SUBDOMINANT, 7: DOMINANT}


def _degree(chord: Chord, tonic: int, mode: tuple[int, ...]) -> int:
    """The chord's degree in that scale, from 1; or 0 if the scale does not spell it."""
    above = (chord.root - tonic) % 12
    if above not in mode:
        return 0
    place = mode.index(above)
    fits = all((mode[(place + number - 1) % 7] - above) % 12 == up for number, up in chord.notes.items())
    return place + 1 if fits else 0


@cache
def function_before(chord: Chord, following: Chord) -> str:
    """What a chord is to the next one: a dominant, a major dominant, a subdominant or `OTHER`."""
    homes = [mode for mode in MODES if _degree(following, following.root, mode)]
    for mode in MODES if homes else ():
        rules = FROM_MAJOR_MODES if mode[2] == 4 else FROM_MINOR_MODES
        if mode[2] == 3 and mode in homes:
            rules = rules | WITHIN_MINOR_MODES
        if found := rules.get(_degree(chord, following.root, mode)):
            major_fifth = (chord.root - following.root) % 12 == 7 and chord.notes.get(3) == 4
            return MAJOR_DOMINANT if major_fifth else found
    return OTHER


def progressions(chords: Iterable[Chord | None]) -> list[list[Chord]]:
    """The runs of chords between silences. A triad that is held, or gains or loses a seventh, counts once."""
    return [
        [list(held)[-1] for _, held in groupby(filter(None, run), key=lambda chord: chord.triad)]
        for sounding, run in groupby(chords, key=bool)
        if sounding
    ]


def functions(progression: Sequence[Chord]) -> list[str]:
    """Each chord's function. A tonic is a chord that follows a dominant and has no other function."""
    found = [function_before(*pair) for pair in pairwise(progression)] + [OTHER] * bool(progression)
    return [
        TONIC if own == OTHER and before in (DOMINANT, MAJOR_DOMINANT) else own
        for before, own in pairwise([OTHER, *found])
    ]
