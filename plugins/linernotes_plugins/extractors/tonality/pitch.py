"""Register, intonation and dissonance."""

from __future__ import annotations

from typing import Any

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.measures import feature, measure, per_band
from linernotes_plugins.extractors.passage import TINY, Passage
from linernotes_plugins.extractors.series import decibels
from linernotes_plugins.extractors.tonality.notes import HOP, WINDOW

OCTAVE_EDGES = (48, 60, 72, 84, 96)
OCTAVES = tuple(
    {"band": band, "where": where}
    for band, where in (
        ("bass", "below C3"),
        ("tenor", "from C3 to C4"),
        ("alto", "from C4 to C5"),
        ("soprano", "from C5 to C6"),
        ("high", "from C6 to C7"),
        ("top", "above C7"),
    )
)
VOICE_EDGES = (55, 72, 88)
VOICES = (
    {"band": "middle", "where": "from G3 to C5"},
    {"band": "upper", "where": "from C5 to E6"},
    {"band": "top", "where": "above E6"},
)


def _ranges(values: ln.Array, edges: tuple[float, ...]) -> ln.Array:
    """As `np.digitize`, which is slower for so few edges."""
    return sum((values >= edge for edge in edges), np.zeros(len(values), np.int8))


@measure(
    feature(
        "mean pitch",
        "Average pitch of the partials; middle C is 60",
        "register",
        "a high register",
        "a low register",
        "MIDI",
    ),
    feature(
        "pitch range",
        "How far the partials lie from their average pitch",
        "register",
        "parts spread over a wide range",
        "parts within a narrow range",
        "semitones",
    ),
    feature(
        "partials",
        "Number of prominent partials at a time (log)",
        "texture",
        "many notes and overtones at once",
        "few notes and overtones at once",
    ),
    feature(
        "in tune",
        "How closely the partials keep to the semitones of one tuning",
        "texture",
        "notes played exactly in tune",
        "bent or unpitched sounds",
    ),
    *per_band(
        "{band} register",
        "Weight of the partials {where}",
        "register",
        "many notes in the {band} register",
        "few notes in the {band} register",
        bands=OCTAVES,
    ),
    *per_band(
        "{band} in tune",
        "How closely the partials {where} keep to the semitones",
        "texture",
        "exact pitches in the {band} register",
        "bent or unpitched sound in the {band} register",
        bands=OCTAVES,
    ),
)
def register(passage: Passage) -> list[Any]:
    _, pitches, weights, tuning = passage.scratch.peaks(WINDOW, HOP)
    octaves, total = _ranges(pitches, OCTAVE_EDGES), weights.sum() + TINY
    weight = np.bincount(octaves, weights, len(OCTAVES))
    tuned = np.bincount(octaves, weights * np.cos(2 * np.pi * (pitches - tuning)), len(OCTAVES))
    mean = weights @ pitches / total
    return [
        mean,
        weights @ np.abs(pitches - mean) / total,
        np.log1p(len(pitches) / len(passage.scratch.spectrogram(WINDOW, HOP))),
        tuned.sum() / total,
        np.sqrt(weight / total),
        tuned / (weight + 0.003 * total),
    ]


@measure(
    *per_band(
        "{band} dissonance",
        "How much neighbouring partials {where} beat against one another",
        "harmony",
        "rough, clashing notes in the {band} register",
        "smooth, consonant notes in the {band} register",
        "dB",
        bands=VOICES,
    ),
)
def dissonance(passage: Passage) -> list[Any]:
    frames, pitches, weights, _ = passage.scratch.peaks(WINDOW, HOP)
    hertz, voices = 440 * np.exp2((pitches - 69) / 12), _ranges(pitches, VOICE_EDGES)
    clash = np.zeros_like(weights)
    for k in (1, 2, 3):
        # Sethares's (1993) fit to Plomp and Levelt's curve, for each partial and the next three above it.
        gap = np.abs(hertz[k:] - hertz[:-k]) * 0.24 / (0.021 * hertz[:-k] + 19)
        gap = np.minimum(gap, 5) * (frames[k:] == frames[:-k])
        clash[:-k] += weights[k:] * weights[:-k] * (np.exp(-3.5 * gap) - np.exp(-5.75 * gap))
    power = np.bincount(voices, weights * weights, 4)
    return [decibels(np.bincount(voices, clash, 4) / (power + 1e-4 * power.sum() + TINY), 1e-3)[1:]]
