"""MusicExtractor's two chord rates, from harmonic pitch class profiles (Gómez, 2006)."""

from __future__ import annotations

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.essentia.frames import RATE, algorithms, framed, peak_mask, spectra

FRAME, BINS, PEAKS, HARMONICS = 4096, 36, 60, 8
SPLIT_HERTZ = 500


def chord_rates(samples: ln.Array) -> dict[str, float]:
    es = algorithms()
    magnitudes = np.concatenate([np.abs(batch[:, :480]) for batch in spectra(framed(samples, FRAME))])
    count = len(magnitudes)
    frames, hertz, heights = _strongest(*_peaks(magnitudes, 20, 3500))
    reference = _tuning(*_peaks(magnitudes, 40, 5000), count)
    profiles = _profiles(frames, hertz, heights, reference, count)
    # The key only turns the histogram of chords, on which neither rate depends.
    _, number, changes, *_ = es.ChordsDescriptors()(es.ChordsDetection()(profiles)[0], "C", "major")
    return {"chords_number_rate": number, "chords_changes_rate": changes}


def _peaks(magnitudes: ln.Array, low: float, high: float) -> tuple[ln.Array, ln.Array, ln.Array]:
    """Each peak's frame, frequency and height, from a parabola through three bins."""
    mask, first = peak_mask(magnitudes, FRAME, low, high, 1e-5)
    frames, bins = np.divmod(np.flatnonzero(mask), mask.shape[1])
    places = frames * magnitudes.shape[1] + bins + first
    left, top, right = (magnitudes.take(places + shift) for shift in (-1, 0, 1))
    shift = np.divide(left - right, 2 * (left - 2 * top + right), out=np.zeros_like(top), where=bins > 0)
    hertz = ((bins + first).astype(np.float32) + shift) * np.float32(RATE / FRAME)
    kept = hertz <= high
    return frames[kept], hertz[kept], (top - (left - right) * shift / 4)[kept]


def _strongest(frames: ln.Array, hertz: ln.Array, heights: ln.Array) -> tuple[ln.Array, ln.Array, ln.Array]:
    """At most `PEAKS` of each frame's peaks."""
    counts = np.bincount(frames)
    ranks = np.arange(len(frames)) - (np.cumsum(counts) - counts)[frames]
    table = np.zeros((len(counts), counts.max(initial=PEAKS)), np.float32)
    table[frames, ranks] = heights
    kept = heights >= np.sort(table, axis=1)[frames, -PEAKS]
    return frames[kept], hertz[kept], heights[kept]


def _tuning(frames: ln.Array, hertz: ln.Array, heights: ln.Array, count: int) -> float:
    """The frequency of A. Each frame votes, with its energy, for the offset in cents of most of its peaks."""
    cents = np.floor(1200 * np.log2(hertz / 440) + 50.5).astype(int) % 100
    choices = np.bincount(100 * frames + cents, heights, 100 * count).reshape(count, 100).argmax(axis=1)
    offset = np.bincount(choices, np.bincount(frames, heights**2, count)).argmax() - 50
    return float(440 * 2 ** ((offset + 100 * (offset < -35)) / 1200))


def _profiles(frames: ln.Array, hertz: ln.Array, heights: ln.Array, reference: float, count: int) -> ln.Array:
    """Frames by 36 pitch classes. Each peak also counts for the notes of which it may be a harmonic."""
    shares: dict[float, float] = {}
    for octaves in np.log2(np.arange(1, HARMONICS + 2)).tolist():
        interval = round(octaves % 1, 6)
        shares[interval] = shares.get(interval, 0) + 1 / max(1, octaves / 2)
    rows = BINS * (2 * frames + (hertz >= SPLIT_HERTZ))
    position, power = BINS * np.log2(hertz / reference), heights**2
    bands = np.zeros(2 * count * BINS)
    for interval, share in shares.items():
        place = position - BINS * interval
        below = np.floor(place)
        # A cosine window of half a semitone, which is a bin and a half, reaches the two nearest bins at most.
        for cell in (below, below + 1):
            weight = np.maximum(np.cos(np.float32(np.pi / 1.5) * (place - cell)), 0)
            bands += share**2 * np.bincount(rows + cell.astype(int) % BINS, weight * power, len(bands))
    profiles = np.sin(np.pi / 2 * _unit(_unit(bands.reshape(count, 2, BINS)).sum(axis=1))) ** 2
    return (profiles * np.minimum(profiles / 0.6, 1) ** 2).astype(np.float32)


def _unit(profiles: ln.Array) -> ln.Array:
    return profiles / np.maximum(profiles.max(axis=-1, keepdims=True), 1e-300)
