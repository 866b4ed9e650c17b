"""Key, chords and pitch."""

from __future__ import annotations

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.measures import TINY, Measured, feature, measure

INTERVALS = ("semitones", "whole tones", "minor thirds", "major thirds", "fourths and fifths", "tritones")


@measure(
    *(
        feature(ln.snake_case(each), f"How much {each} sound together", each, f"many {each}", f"few {each}")
        for each in INTERVALS
    ),
    feature(
        "pitch_focus",
        "Share of the strongest pitch class",
        "clarity of pitch",
        "clear notes",
        "blurred pitch",
    ),
    feature(
        "harmonic_change",
        "Change of pitch classes in half a second",
        "harmonic motion",
        "moving harmony",
        "static harmony",
    ),
    feature(
        "in_tune",
        "Closeness of partials to the semitone grid",
        "intonation",
        "exact pitch",
        "sliding or unpitched sound",
    ),
)
def harmony(audio: ln.Audio) -> list[object]:
    chroma, peaks = audio.chroma(), audio.peaks()
    chroma = chroma / (chroma.sum(axis=1, keepdims=True) + TINY)
    lag = min(21, len(chroma) - 1)
    tuned = (
        peaks.magnitudes
        @ np.cos(2 * np.pi * (peaks.pitches - peaks.tuning))
        / (peaks.magnitudes.sum() + TINY)
    )
    intervals = [(chroma * np.roll(chroma, k, axis=1)).sum(axis=1).mean() for k in range(1, 7)]
    return [intervals, chroma.max(axis=1).mean(), np.abs(chroma[lag:] - chroma[:-lag]).mean(), tuned]


@attrs.frozen(kw_only=True)
class Tonality(Measured):
    """Key, chords, intervals and pitch."""

    name = "tonality"
    version = "0.1"
    measures = (harmony,)


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Tonality)
