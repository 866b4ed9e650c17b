"""The notes and the harmony."""

import attrs

import linernotes as ln
from linernotes_plugins.extractors.measures import Measured
from linernotes_plugins.extractors.tonality import chords, melody, pitch


@attrs.frozen(kw_only=True)
class Tonality(Measured):
    """Key, chords, harmonic change, register, intonation, melody and vibrato."""

    name = "tonality"
    version = "1"
    measures = (
        chords.key,
        chords.chords,
        chords.qualities,
        chords.change,
        pitch.register,
        pitch.dissonance,
        melody.glides,
        melody.line,
    )


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Tonality)
