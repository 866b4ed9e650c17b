"""Modulation spectra: how fast each band, and each level of spectral detail, moves."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from linernotes_plugins.extractors.measures import feature, measure, per_band
from linernotes_plugins.extractors.passage import MELS_TO_BANDS, Passage, boxes
from linernotes_plugins.extractors.series import decibels, fluctuation

RATE_EDGES = (0.3, 1, 2, 4, 8, 14, 22)
# For each range of rates: its idea, what a band with much and with little of it has, and how often that is.
WORDS = (
    ("dynamics", "long swells", "few long swells", "from bar to bar"),
    ("beat", "a slow throb", "little throb", "from beat to beat"),
    ("beat", "a driving rhythm", "little rhythmic drive", "on every beat or half beat"),
    ("rhythm", "running notes", "few running notes", "from one quick note to the next"),
    ("rhythm", "rapid figures", "few rapid figures", "within the beat"),
    ("tone", "a fast flutter", "little flutter", "from instant to instant"),
)
# Each rate is measured against the others, so a low value may mean a quicker beat and not a weak one.
ONLY_HIGH = (-1000.0, -1000.0)
# The same ranges' names, and their rates in words.
RATES = tuple(
    (f"{int(low)} {high} hz", f"{low} to {high} times a second") for low, high in pairwise(RATE_EDGES)
)
# Ranges of cepstral coefficients, from the overall level to single partials: name, subject, idea, and the
# words for much change and for little.
DETAIL_EDGES = (0, 1, 2, 4, 7, 12, 20, 32, 48)
DETAILS = (
    ("loudness", "the overall level", "dynamics", "a volume that rises and falls", "a volume that holds"),
    ("tilt", "the brightness", "tone", "a tone that brightens and darkens", "a tone that holds"),
    ("balance", "the balance of registers", "tone", "a mix that shifts", "a mix that holds steady"),
    ("colour", "the tone colour", "tone", "a tone colour that changes", "a tone colour that holds"),
    (
        "formants",
        "the broad, vowel-like resonances",
        "tone",
        "vowel-like sounds that change",
        "a tone that keeps its shape",
    ),
    (
        "resonances",
        "the narrow resonances",
        "tone",
        "a sound that is shaped anew",
        "a sound that keeps its shape",
    ),
    ("notes", "the notes", "rhythm", "notes that change", "notes that hold"),
    ("partials", "the overtones", "rhythm", "pitches that change", "pitches that hold"),
)
DETAIL = boxes(np.arange(48), DETAIL_EDGES)


@measure(
    *(
        attrs.evolve(each, salience=0.5, neutral=ONLY_HIGH if idea == "beat" else None)
        for (name, rates), (idea, much, little, _) in zip(RATES, WORDS)
        for each in per_band(
            f"{{band}} motion {name}",
            f"How much {{where}} moves {rates}, against its movement at other rates",
            idea,
            f"{much} in the {{band}}",
            f"{little} in the {{band}}",
            "dB",
        )
    ),
    *per_band(
        "{band} motion",
        "How deeply the loudness of {where} moves, at any rate",
        "dynamics",
        "a lively, restless part in the {band}",
        "a still, even sound in the {band}",
        "dB",
    ),
)
def band_motion(passage: Passage) -> list[Any]:
    scale = np.square(passage.loudness.mean(axis=0) @ MELS_TO_BANDS)
    motion = decibels(fluctuation(passage.loudness, RATE_EDGES).mean(axis=0) @ MELS_TO_BANDS / scale, 1e-5)
    depth = motion.mean(axis=0)
    return [motion - depth, depth]


@measure(
    *(
        feature(
            f"{detail} motion {name}",
            f"Movement of {subject}, {rates}",
            idea,
            f"{much} {often}",
            f"{little} {often}",
            "dB",
            salience=0.5,
        )
        for (name, rates), (*_, often) in zip(RATES, WORDS)
        for detail, subject, idea, much, little in DETAILS
    )
)
def spectral_motion(passage: Passage) -> list[Any]:
    return [decibels(fluctuation(passage.cepstrum, RATE_EDGES) @ DETAIL, 1e-2).mean(axis=0)]
