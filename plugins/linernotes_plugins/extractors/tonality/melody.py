"""The leading line, and the slides and vibrato that mark a voice."""

from __future__ import annotations

from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.measures import feature, measure, per_band
from linernotes_plugins.extractors.passage import HERTZ, SPECTRUM_RATE, TINY, Passage, boxes
from linernotes_plugins.extractors.series import decibels, fluctuation, mean_products

EDGES = (200, 450, 900, 1400, 2200, 3500)
RANGES = tuple(
    {"band": f"{low} to {high} Hz", "register": register}
    for (low, high), register in zip(pairwise(EDGES), ("middle", "upper", "high", "very high", "top"))
)
PAIRS = (*((k, k + 1) for k in range(4)), *((k, k + 2) for k in range(3)))
BINS = slice(np.searchsorted(HERTZ, EDGES[0]) - 1, np.searchsorted(HERTZ, EDGES[-1]) + 1)
TO_RANGES = boxes(HERTZ[BINS][1:-1], EDGES)
SEMITONES_A_BIN = 12 / np.log(2) * HERTZ[1] / (HERTZ[BINS][1:-1] @ TO_RANGES)
# Candidates for the leading pitch, in thirds of a semitone from G2 to B5.
PITCHES = 43 + np.arange(120) / 3
HELD_FRAMES = 3


@measure(
    *(
        feature(
            f"glide {EDGES[a]} with {EDGES[b]}",
            f"How closely the partials from {RANGES[a]['band']} bend with those from {RANGES[b]['band']}",
            "melody",
            "a lead that bends its notes",
            "straight notes, without bends",
        )
        for a, b in PAIRS
    ),
    *per_band(
        "slides {band}",
        "How long the partials from {band} keep moving one way",
        "melody",
        "notes that slide in the {register} register",
        "notes that do not slide in the {register} register",
        bands=RANGES,
    ),
    feature(
        "bends",
        "How much the partials bend together, 1 to 4 times a second",
        "melody",
        "voice-like slides and bends",
        "no slides or bends",
        "dB",
    ),
    feature(
        "vibrato",
        "How much the partials waver together, 4 to 8 times a second",
        "melody",
        "vibrato, as of a voice or strings",
        "no vibrato",
        "dB",
    ),
)
def glides(passage: Passage) -> list[Any]:
    # The depth of the valleys between partials is down to chance.
    fine = np.maximum(passage.partials[:, BINS], -0.3)
    slope = fine[:, 2:] - fine[:, :-2]
    slope = slope[1:] + slope[:-1]
    change = fine[:-1, 1:-1] - fine[1:, 1:-1]
    # The shift that best explains the change from each frame to the next (Lucas and Kanade, 1981).
    shifts = (slope * change) @ TO_RANGES / (np.square(slope, out=slope) @ TO_RANGES + 0.5)
    shifts *= 4 * SEMITONES_A_BIN
    products = shifts.T @ shifts / len(shifts)
    # A wobble of under a cent is not heard, however regular it is.
    sizes = np.sqrt(products.diagonal() + 1e-4)
    together = shifts[:, :3].mean(axis=1, keepdims=True)
    slow, vibrato, jitter = decibels(fluctuation(together, (1, 4, 8, 13), SPECTRUM_RATE).mean(axis=0), 1e-4)
    return [
        [products[a, b] / (sizes[a] * sizes[b]) for a, b in PAIRS],
        mean_products(shifts[1:], shifts[:-1]) / sizes**2,
        # Noise moves the partials at every rate alike.
        slow - jitter,
        vibrato - jitter,
    ]


@cache
def _combs() -> ln.Array:
    """Bins by pitches: each pitch's first harmonics, with the bass turned down so that it does not lead."""
    hertz, harmonics = HERTZ[BINS, None, None], np.arange(1, 9)
    places = 440 * np.exp2((PITCHES[:, None] - 69) / 12) * harmonics
    near = np.exp(-0.5 * ((hertz - places) / (0.4 * HERTZ[1] + 0.01 * places)) ** 2)
    combs = near @ 0.87**harmonics * hertz[:, 0] ** 0.25
    return (combs / np.linalg.norm(combs, axis=0) ** 0.5).astype(np.float32)


def _share(name: str, what: str, idea: str, high: str, low: str) -> ln.Feature:
    return feature(f"lead {name}", f"Share of the time when the leading pitch {what}", idea, high, low)


@measure(
    _share(
        "still",
        "stays exactly where it is",
        "melody",
        "a lead that holds its pitch",
        "a lead that seldom holds its pitch",
    ),
    _share(
        "wavering",
        "moves by a third of a semitone in 40 ms",
        "melody",
        "a wavering lead",
        "a lead that does not waver",
    ),
    _share(
        "sliding",
        "moves by up to a semitone in 40 ms",
        "melody",
        "a sliding lead",
        "a lead that does not slide",
    ),
    _share(
        "stepping",
        "moves by up to a fourth in 40 ms",
        "melody",
        "a melody that moves by step",
        "a melody that seldom moves by step",
    ),
    _share(
        "leaping",
        "leaps, or passes to another part",
        "melody",
        "leaps, or parts that take turns to lead",
        "one line that leads without leaps",
    ),
    _share(
        "unbroken",
        "can be followed for 120 ms",
        "melody",
        "a clear, unbroken melody",
        "no clear melody",
    ),
    feature(
        "lead level notes",
        "Share of the unbroken line that keeps its pitch over 120 ms",
        "melody",
        "straight, held notes in the lead",
        "few straight notes in the lead",
    ),
    feature(
        "lead bent notes",
        "Share of the unbroken line that bends by a third of a semitone in 120 ms",
        "melody",
        "gently bent notes in the lead",
        "few gently bent notes in the lead",
    ),
    feature(
        "lead scoops",
        "Share of the unbroken line that bends by about a semitone in 120 ms",
        "melody",
        "scoops into notes, as in singing",
        "no scoops into notes",
    ),
    feature(
        "lead swoops",
        "Share of the unbroken line that bends by more than that",
        "melody",
        "wide swoops, as in speech or singing",
        "no wide swoops",
    ),
)
def line(passage: Passage) -> list[Any]:
    salience = (np.maximum(passage.partials[:, BINS], 0) * np.sqrt(passage.magnitudes[:, BINS])) @ _combs()
    lead = salience.argmax(axis=1)
    weights = np.square(salience[np.arange(len(lead)), lead][1:]) + TINY
    steps = np.abs(np.diff(lead))
    unbroken = np.lib.stride_tricks.sliding_window_view(steps <= 3, HELD_FRAMES).all(axis=1)
    bends = np.abs(lead[HELD_FRAMES:] - lead[:-HELD_FRAMES])
    return [
        np.sqrt(np.bincount(np.digitize(steps, (1, 2, 4, 16)), weights, 5) / weights.sum()),
        unbroken.mean(),
        np.sqrt(
            np.bincount(np.digitize(bends, (1, 2, 5)), unbroken, 4) / (unbroken.sum() + 0.01 * len(lead))
        ),
    ]
