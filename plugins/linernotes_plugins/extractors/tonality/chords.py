"""Key, chords and their changes. No feature depends on which key the music is in."""

from __future__ import annotations

from typing import Any

import numpy as np

from linernotes_plugins.extractors.measures import feature, measure
from linernotes_plugins.extractors.passage import Passage
from linernotes_plugins.extractors.series import lag, pooled, spread
from linernotes_plugins.extractors.tonality.notes import (
    NOTE_RATE,
    pitch_classes,
    standardised,
    transpositions,
)

# Krumhansl and Kessler's (1982) ratings of how well each note fits a major and a minor key.
PROFILES = np.array(
    [
        [6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88],
        [6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17],
    ]
)
# A note's third and fifth harmonics sound its fifth and its major third.
KEYS = transpositions(PROFILES + 0.3 * np.roll(PROFILES, 7, axis=1) + 0.1 * np.roll(PROFILES, 4, axis=1))
# Row k holds each pitch class raised by k semitones.
RAISED = np.add.outer(np.arange(12), np.arange(12)) % 12
DEGREES = {
    "tonic": "harmony", "flat second": "harmony", "second": "harmony",
    "minor third": "key", "major third": "key", "fourth": "harmony",
    "tritone": "harmony", "fifth": "harmony", "minor sixth": "key",
    "major sixth": "key", "minor seventh": "harmony", "major seventh": "harmony",
}  # fmt: skip
CHORDS = {
    "major chords": ((0, 4, 7), "key"),
    "minor chords": ((0, 3, 7), "key"),
    "open fifths": ((0, 7), "harmony"),
    "suspended chords": ((0, 5, 7), "harmony"),
    "diminished chords": ((0, 3, 6), "harmony"),
    "minor seventh chords": ((0, 3, 7, 10), "harmony"),
    "major seventh chords": ((0, 4, 7, 11), "harmony"),
    "dominant seventh chords": ((0, 4, 7, 10), "harmony"),
}
TEMPLATES = transpositions(np.array([np.isin(np.arange(12), notes) for notes, _ in CHORDS.values()], float))
TRICHORDS = {
    "major triads": ((4, 7), "key"),
    "minor triads": ((3, 7), "key"),
    "stacked fifths": ((2, 7), "harmony"),
    "diminished triads": ((3, 6), "harmony"),
    "augmented triads": ((4, 8), "harmony"),
    "whole-tone clusters": ((2, 4), "harmony"),
    "minor sevenths with a third": ((3, 10), "harmony"),
    "minor sevenths with a fifth": ((7, 10), "harmony"),
    "major sevenths with a third": ((4, 11), "harmony"),
    "major sevenths with a fifth": ((7, 11), "harmony"),
    "semitone clusters": ((1, 2), "harmony"),
}
# What the magnitudes of the Fourier transform of the twelve pitch classes respond to (Quinn, 2006).
QUALITIES = (
    ("clustered", "a few neighbouring notes", "texture"),
    ("quartal", "fourths and tritones", "harmony"),
    ("triadic", "triads and major thirds", "harmony"),
    ("octatonic", "minor thirds", "harmony"),
    ("diatonic", "one diatonic scale", "harmony"),
    ("whole-tone", "one whole-tone scale", "texture"),
)
WAVES = np.exp(-2j * np.pi * np.outer(np.arange(12), np.arange(1, 7)) / 12).astype(np.complex64)
CHANGE_SECONDS = {"160 ms": 0.16, "320 ms": 0.32, "640 ms": 0.64, "1 s": 1, "2 s": 2}


@measure(
    feature(
        "key clarity",
        "How well the notes fit one major or minor key",
        "harmony",
        "a clear key",
        "no clear key",
    ),
    feature(
        "mode",
        "How much better a major key fits than a minor one",
        "key",
        "a major key",
        "a minor key",
        neutral=(0, 0),
        salience=2,
    ),
    *(
        feature(
            f"degree {degree}",
            f"Share of the key's {degree} among the notes",
            idea,
            f"emphasis on the key's {degree}",
            f"little of the key's {degree}",
            salience=0.5,
        )
        for degree, idea in DEGREES.items()
    ),
)
def key(passage: Passage) -> list[Any]:
    profile = pitch_classes(passage).mean(axis=0)
    fits = standardised(profile) @ KEYS
    major, minor = fits.max(axis=1)
    # Two keys that fit almost equally share the vote, so that a tiny change cannot swap them.
    votes = np.exp(30 * (fits - fits.max())).sum(axis=0)
    degrees = votes @ profile[RAISED] / votes.sum()
    return [max(major, minor), major - minor, degrees]


@measure(
    feature(
        "chord clarity",
        "How well each moment fits a common chord",
        "harmony",
        "clear chords",
        "no clear chords",
    ),
    feature(
        "majorness",
        "How much better major chords fit than minor ones",
        "key",
        "major harmony",
        "minor harmony",
        neutral=(0, 0),
        salience=2,
    ),
    feature(
        "major share",
        "Share of the time when a major chord fits better than a minor one",
        "key",
        "mostly major chords",
        "mostly minor chords",
        neutral=(0.5, 0.5),
        salience=2,
    ),
    feature(
        "major over minor",
        "Weight of complete major triads against minor ones (log)",
        "key",
        "more major than minor triads",
        "more minor than major triads",
        neutral=(0, 0),
    ),
    *(
        feature(
            name,
            f"How well {name} fit, against other kinds of chord",
            idea,
            f"a leaning to {name}",
            f"few {name}",
        )
        for name, (_, idea) in CHORDS.items()
    ),
    *(
        feature(
            name,
            f"How strongly the three notes of {name} sound together (log)",
            idea,
            f"many {name}",
            f"few {name}",
            salience=0.5,
        )
        for name, (_, idea) in TRICHORDS.items()
    ),
)
def chords(passage: Passage) -> list[Any]:
    chroma = pitch_classes(passage)
    fits = (standardised(pooled(chroma, 2)) @ TEMPLATES).max(axis=2)
    above = chroma.T[RAISED]
    triples = np.array([np.vdot(above[0] * above[a], above[b]) for (a, b), _ in TRICHORDS.values()])
    triples = np.log(triples / len(chroma) + 1e-4)
    lead = fits[0] - fits[1]
    return [
        fits.max(axis=0).mean(),
        lead.mean(),
        0.5 + 0.5 * np.tanh(30 * lead).mean(),
        triples[0] - triples[1],
        fits.mean(axis=1) - fits.mean(),
        triples,
    ]


@measure(
    *(
        feature(
            f"{name} {span}",
            f"How far the notes {when} keep to {what}",
            idea,
            f"{subject} that keep to {what}",
            f"{subject} that stray from {what}",
            salience=0.5,
        )
        for span, when, subject in (
            ("chords", "that sound together", "chords"),
            ("phrases", "of each 0.8 s", "phrases"),
        )
        for name, what, idea in QUALITIES
    ),
    feature(
        "first note share",
        "Share of the strongest pitch class at each moment",
        "texture",
        "one note that dominates at a time",
        "no one note that stands out",
    ),
    feature(
        "second note share",
        "Share of the second strongest pitch class at each moment",
        "texture",
        "two-note harmony",
        "little two-note harmony",
    ),
    feature(
        "third note share",
        "Share of the third strongest pitch class at each moment",
        "harmony",
        "full three-note harmony",
        "thin harmony",
    ),
    feature(
        "stray note share",
        "Share of the six weakest pitch classes at each moment",
        "texture",
        "blurred, noisy pitches",
        "clean, distinct pitches",
    ),
)
def qualities(passage: Passage) -> list[Any]:
    chroma = pitch_classes(passage)
    ranked = np.sort(chroma, axis=1).mean(axis=0)
    return [
        [np.abs(pooled(chroma, size) @ WAVES).mean(axis=0) for size in (1, 5)],
        ranked[:-4:-1],
        ranked[:6].sum(),
    ]


@measure(
    *(
        feature(
            f"change {time}",
            f"How much the notes differ {time} later",
            *(
                ("rhythm", "quickly changing notes", "notes that linger")
                if seconds < 0.5
                else ("harmony", "frequent chord changes", "static harmony")
            ),
        )
        for time, seconds in CHANGE_SECONDS.items()
    ),
    *(
        feature(
            f"change {time} spread",
            f"How unevenly the notes change over {time}",
            "harmony",
            "held notes and distinct changes in turn",
            "an even flow of harmony",
        )
        for time in CHANGE_SECONDS
    ),
)
def change(passage: Passage) -> list[Any]:
    chroma = pitch_classes(passage)
    unit = chroma / (np.linalg.norm(chroma, axis=1, keepdims=True) + 0.01)
    lags = [lag(seconds, unit, NOTE_RATE) for seconds in CHANGE_SECONDS.values()]
    distances = [np.square(unit[k:] - unit[:-k]).sum(axis=1) / 2 for k in lags]
    return [[each.mean() for each in distances], [spread(each, 20) for each in distances]]
