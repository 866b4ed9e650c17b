"""How the level rises and falls, overall and in each band."""

from __future__ import annotations

from typing import Any

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.measures import BAND_NAMES, feature, measure, per_band
from linernotes_plugins.extractors.passage import LEVEL, RATE, Passage
from linernotes_plugins.extractors.series import decibels, pooled, skewness, spread, windows

PAIRS = (*((k, k + 1) for k in range(6)), (0, 3), (0, 6), (2, 4), (3, 6), (4, 6))


def _percentiles(cut: ln.Array, *ranks: int) -> ln.Array:
    """The mean of the windows' percentiles."""
    return np.interp(ranks, np.linspace(0, 100, cut.shape[1]), np.sort(cut).mean(axis=0))


@measure(
    feature(
        "quiet level",
        "Level of the quietest moments (5th percentile) against the average",
        "dynamics",
        "a sound that never lets up",
        "deep lulls or rests",
        "dB",
    ),
    feature(
        "usual level",
        "Median level against the average",
        "dynamics",
        "playing that stays near full volume",
        "mostly soft playing, with louder moments",
        "dB",
    ),
    feature(
        "loud level",
        "Level of the loudest moments (95th percentile) against the average",
        "dynamics",
        "loud moments that stand out",
        "an even volume, without climaxes",
        "dB",
    ),
    feature(
        "crest",
        "Height of the waveform's peaks over the average level",
        "dynamics",
        "an open, uncompressed sound",
        "a heavily compressed sound",
        "dB",
    ),
    feature(
        "spikiness",
        "Height of the waveform's peaks over the level of their own 25 ms",
        "tone",
        "a buzzy, edgy tone",
        "a rounded, pure tone",
        "dB",
    ),
    feature(
        "spikiness spread",
        "How far the waveform's spikiness varies",
        "tone",
        "edgy and rounded sounds in turn",
        "an unvarying tone",
        "dB",
    ),
    feature(
        "swell",
        "How far the level of phrases varies within a few seconds (log)",
        "dynamics",
        "phrases that swell and fade",
        "flat dynamics",
    ),
    feature(
        "level change",
        "How far the level moves in 25 ms (log)",
        "attack",
        "a choppy, staccato sound",
        "a smooth, legato sound",
    ),
    feature(
        "level skew",
        "Whether the level departs from its norm by bursts or by dips",
        "dynamics",
        "accents over a quieter background",
        "a full sound with brief breaks",
    ),
)
def loudness(passage: Passage) -> list[Any]:
    samples, size = passage.audio.samples, RATE // 40
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    power = np.einsum("ij,ij->i", frames, frames) / (size * LEVEL**2)
    level, peaks = (
        decibels(power, 1e-4),
        decibels(
            np.square(np.maximum.reduceat(np.abs(frames).ravel(), np.arange(0, frames.size, size)) / LEVEL),
            1e-4,
        ),
    )
    # Against the average of the few seconds around, so that a longer clip has no wider a range.
    near = windows(level, 160)
    near -= decibels(np.mean(10 ** (near / 10), axis=-1, keepdims=True))
    tops = near + windows(peaks - level, 160) + (peaks - level).mean()
    return [
        _percentiles(near, 5, 50, 95),
        _percentiles(tops, 98),
        (peaks - level).mean(),
        spread(peaks - level, 160),
        np.log(spread(decibels(pooled(power, 16), 1e-4), 10) + 0.1),
        np.log(np.abs(np.diff(level)).mean() + 0.05),
        skewness(level, 160),
    ]


@measure(
    *per_band(
        "{band} range",
        "How far the level of {where} varies within a few seconds (log)",
        "dynamics",
        "strong contrasts of loud and soft in the {band}",
        "even dynamics in the {band}",
    ),
    *per_band(
        "{band} skew",
        "Whether {where} departs from its usual level by bursts or by dips",
        "dynamics",
        "bursts of sound in the {band}",
        "a constant wash of sound in the {band}",
    ),
    *per_band(
        "{band} strike",
        "How much faster {where} rises than it falls, over 40 ms",
        "attack",
        "struck or plucked sounds in the {band}",
        "soft-edged notes in the {band}",
    ),
)
def envelopes(passage: Passage) -> list[Any]:
    level = passage.band_db
    return [np.log(spread(level) + 0.1), skewness(level), skewness(level[2:] - level[:-2])]


@measure(
    *(
        feature(
            f"{low} with {high}",
            f"How closely the {low} and the {high} rise and fall together",
            "dynamics",
            f"parts in the {low} and the {high} that strike together",
            f"independent parts in the {low} and the {high}",
            salience=0.5,
        )
        for low, high in ((BAND_NAMES[a], BAND_NAMES[b]) for a, b in PAIRS)
    )
)
def togetherness(passage: Passage) -> list[Any]:
    steps = passage.band_db[3:] - passage.band_db[:-3]
    products = steps.T @ steps / len(steps)
    sizes = np.sqrt(products.diagonal() + 0.01)
    return [products[a, b] / (sizes[a] * sizes[b]) for a, b in PAIRS]
