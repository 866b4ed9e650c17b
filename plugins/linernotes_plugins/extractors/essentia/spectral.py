"""MusicExtractor's low-level descriptors, each a mean over frames."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.essentia.frames import RATE, algorithms, framed, peak_mask, spectra

FRAME = 2048
HERTZ = np.fft.rfftfreq(FRAME, 1 / RATE)
BANDS = {"low": (20, 150), "middle_low": (150, 800), "middle_high": (800, 4000), "high": (4000, 20000)}
POWERS = (HERTZ[:, None] ** np.arange(3)).astype(np.float32)
TINY = np.float32(1e-37)


def spectral(samples: ln.Array) -> dict[str, float]:
    frames = framed(samples, FRAME)
    totals: dict[str, float] = defaultdict(float)
    energy, before = np.zeros(len(HERTZ)), np.zeros((1, len(HERTZ)), np.float32)
    for batch in spectra(frames):
        magnitudes = np.abs(batch)
        power = np.square(magnitudes)
        energy += power.sum(axis=0)
        change = np.diff(magnitudes, axis=0, prepend=before)
        before = magnitudes[-1:]
        totals["spectral_flux"] += np.sqrt(np.vecdot(change, change)).sum()
        totals["spectral_rolloff"] += _rolloff(power).sum()
        peaks = np.count_nonzero(peak_mask(magnitudes, FRAME, 100, 5000, 0.005)[0], axis=1)
        totals["spectral_complexity"] += np.minimum(peaks, 100).sum()
        totals["pitch_salience"] += _salience(magnitudes).sum()
    for band, edges in BANDS.items():
        first, last = (round(edge / HERTZ[1]) for edge in edges)
        totals[f"spectral_energyband_{band}"] = energy[first : last + 1].sum()
    offsets = HERTZ - HERTZ.mean()
    totals["spectral_decrease"] = offsets @ energy / (offsets @ offsets)
    # Every pair of neighbouring samples lies in two frames.
    positive = samples > 0
    totals["zerocrossingrate"] = 2 * int(np.count_nonzero(positive[1:] != positive[:-1])) / FRAME
    return {name: total / len(frames) for name, total in totals.items()}


def _rolloff(power: ln.Array) -> ln.Array:
    running = np.cumsum(power, axis=1)
    return HERTZ[(running >= 0.85 * running[:, -1:]).argmax(axis=1)]


def _salience(magnitudes: ln.Array) -> ln.Array:
    """The spectrum's strongest likeness to itself when shifted by 100 to 5,000 Hz."""
    from scipy import fft

    first, last = (int(edge * len(HERTZ) / HERTZ[-1]) for edge in (100, 5000))
    size = fft.next_fast_len(len(HERTZ) + last, real=True)
    transform = fft.rfft(magnitudes, size)
    transform *= transform.conj()
    lagged = fft.irfft(transform, size, overwrite_x=True)
    return lagged[:, first:last].max(axis=1) / (lagged[:, 0] + TINY)


def weighted_spectral(weighted: ln.Array) -> dict[str, float]:
    """The descriptors of the signal after the equal-loudness filter."""
    rows = []
    for batch in spectra(framed(weighted, FRAME)):
        magnitudes = np.abs(batch)
        magnitudes /= magnitudes.sum(axis=1, keepdims=True) + TINY
        _, first, second = (magnitudes @ POWERS).T
        energy, moment = (np.square(magnitudes) @ POWERS[:, :2]).T
        entropy = -np.vecdot(magnitudes, np.log2(magnitudes + TINY))
        rows.append([moment / (energy + TINY), second - first**2, entropy])
    means = np.concatenate(rows, axis=1).mean(axis=1, dtype=np.float64)
    return dict(zip(("spectral_centroid", "spectral_spread", "spectral_entropy"), means))


def dynamics(samples: ln.Array) -> dict[str, float]:
    frames = framed(samples, 2 * RATE, centred=False)
    levels = np.vecdot(frames, frames) ** 0.67
    decibels = 10 * np.log10(np.maximum(levels / max(levels.max(), 1e-4), 1e-4).mean())
    return {
        "loudness": 0.5 + 0.5 * np.tanh(-1 + 2 * (decibels + 5) / 3),
        "dynamic_complexity": algorithms().DynamicComplexity()(samples)[0],
    }
