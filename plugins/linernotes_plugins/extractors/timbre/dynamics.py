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
        "dynamic range",
        "sound that never lets up",
        "deep lulls or rests",
        "dB",
    ),
    feature(
        "usual level",
        "Median level against the average",
        "dynamic range",
        "a level that stays near its peaks",
        "a mostly soft level with louder moments",
        "dB",
    ),
    feature(
        "loud level",
        "Level of the loudest moments (95th percentile) against the average",
        "dynamic range",
        "loud moments that stand out",
        "no moments much louder than the rest",
        "dB",
    ),
    feature(
        "crest",
        "Height of the waveform's peaks over the average level",
        "compression",
        "tall, uncompressed peaks",
        "flat, compressed peaks",
        "dB",
    ),
    feature(
        "spikiness",
        "Height of the waveform's peaks over the level of their own 25 ms",
        "waveform",
        "a spiky waveform",
        "a rounded waveform",
        "dB",
    ),
    feature(
        "spikiness spread",
        "How far the waveform's spikiness varies",
        "waveform",
        "spiky and rounded sounds in turn",
        "a waveform of even shape",
        "dB",
    ),
    feature(
        "swell",
        "How far the level of phrases varies within a few seconds (log)",
        "dynamic range",
        "swelling and fading dynamics",
        "level dynamics",
    ),
    feature(
        "level change",
        "How far the level moves in 25 ms (log)",
        "fast changes of loudness",
        "a jumpy level",
        "a smooth level",
    ),
    feature(
        "level skew",
        "Whether the level departs from its norm by bursts or by dips",
        "bursts and gaps",
        "bursts over a quieter bed",
        "dips in a fuller sound",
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
        "dynamics of the {region}",
        "wide swings of level in the {band}",
        "an even level in the {band}",
    ),
    *per_band(
        "{band} skew",
        "Whether {where} departs from its usual level by bursts or by dips",
        "bursts and gaps",
        "bursts of sound in the {band}",
        "a filled {band} range with occasional dips",
    ),
    *per_band(
        "{band} strike",
        "How much faster {where} rises than it falls, over 40 ms",
        "sharpness of attacks",
        "struck or plucked sounds in the {band}",
        "sounds that rise as gently as they fall in the {band}",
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
            "parts moving together",
            f"{low} and {high} that strike together",
            f"{low} and {high} that move independently",
        )
        for low, high in ((BAND_NAMES[a], BAND_NAMES[b]) for a, b in PAIRS)
    )
)
def togetherness(passage: Passage) -> list[Any]:
    steps = passage.band_db[3:] - passage.band_db[:-3]
    products = steps.T @ steps / len(steps)
    sizes = np.sqrt(products.diagonal() + 0.01)
    return [products[a, b] / (sizes[a] * sizes[b]) for a, b in PAIRS]
