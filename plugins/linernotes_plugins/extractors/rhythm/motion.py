"""Modulation spectra: how fast each band, and each level of spectral detail, moves."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from linernotes_plugins.extractors.measures import feature, measure, per_band
from linernotes_plugins.extractors.passage import MELS_TO_BANDS, Passage, boxes
from linernotes_plugins.extractors.series import decibels, fluctuation

RATE_EDGES = (0.3, 1, 2, 4, 8, 14, 22)
# For each range of rates: its name, its rates in words, its kind, and what such movement sounds like.
RATES = tuple(
    (f"{int(low)} {high} hz", f"{low} to {high} times a second", kind, sound)
    for (low, high), (kind, sound) in zip(
        pairwise(RATE_EDGES),
        (
            ("slow", "gradual movement"),
            ("slow", "swaying movement"),
            ("beat-paced", "beat-paced movement"),
            ("beat-paced", "running movement"),
            ("fast", "rapid movement"),
            ("fast", "flickering movement"),
        ),
    )
)
# Ranges of cepstral coefficients, from the overall level to single partials: name, idea, and in a phrase.
DETAIL_EDGES = (0, 1, 2, 4, 7, 12, 20, 32, 48)
DETAILS = (
    ("loudness", "loudness", "the overall level"),
    ("tilt", "tone colour", "the brightness"),
    ("balance", "tone colour", "the balance of registers"),
    ("colour", "tone colour", "the tone colour"),
    ("formants", "resonance", "the broad, vowel-like resonances"),
    ("resonances", "resonance", "the narrow resonances"),
    ("notes", "notes", "the notes"),
    ("partials", "notes", "the overtones"),
)
DETAIL = boxes(np.arange(48), DETAIL_EDGES)


@measure(
    *(
        each
        for name, rates, kind, sound in RATES
        for each in per_band(
            f"{{band}} motion {name}",
            f"How much {{where}} moves {rates}, against its movement at other rates",
            f"{kind} movement in the {{region}}",
            f"marked {sound} in the {{band}}",
            f"little {sound} in the {{band}}",
            "dB",
        )
    ),
    *per_band(
        "{band} motion",
        "How deeply the loudness of {where} moves, at any rate",
        "dynamics of the {region}",
        "much movement in the {band}",
        "little movement in the {band}",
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
            f"{kind} changes of {idea}",
            f"{sound} in {subject}",
            f"little {sound} in {subject}",
            "dB",
        )
        for name, rates, kind, sound in RATES
        for detail, idea, subject in DETAILS
    )
)
def spectral_motion(passage: Passage) -> list[Any]:
    return [decibels(fluctuation(passage.cepstrum, RATE_EDGES) @ DETAIL, 1e-2).mean(axis=0)]
