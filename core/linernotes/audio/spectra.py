"""The signal processing behind the shared analyses, in float32."""

from functools import cache
from typing import NamedTuple

import numpy as np

from linernotes.base.arrays import Array


class Peaks(NamedTuple):
    """Each peak's frame, MIDI pitch and magnitude, and the track's tuning in semitones from A = 440 Hz."""

    frames: Array
    pitches: Array
    magnitudes: Array
    tuning: float


def magnitudes(samples: Array, n_fft: int, hop: int) -> Array:
    if len(samples) < n_fft + 3 * hop:
        samples = np.pad(samples, (0, n_fft + 3 * hop - len(samples)))
    frames = np.lib.stride_tricks.sliding_window_view(samples, n_fft)[::hop]
    result = np.empty((len(frames), n_fft // 2 + 1), np.float32)
    # Batches that fit the processor's cache are faster than one large transform, and bound the memory.
    batch = max(8, 2**17 // n_fft)
    for start in range(0, len(frames), batch):
        part = slice(start, start + batch)
        np.abs(np.fft.rfft(frames[part] * _window(n_fft), norm="forward"), out=result[part])
    return result


@cache
def _window(n_fft: int) -> Array:
    # NumPy's transform stays in single precision, at three times the speed, only when it also scales.
    return (n_fft * np.hanning(n_fft + 1)[:-1]).astype(np.float32)


def mel_edges(high: float, bands: int, corner: float = 700) -> Array:
    """Return the edges in Hz of mel bands from 20 Hz to `high`. Below `corner` they are nearly even."""
    return corner * np.expm1(np.linspace(np.log1p(20 / corner), np.log1p(high / corner), bands + 2))


def mel_bank(edges: Array, hertz: Array) -> Array:
    """Return triangular filters between `mel_edges`, as bins at these frequencies by bands."""
    triangles = [np.interp(hertz, edges[band : band + 3], (0, 1, 0)) for band in range(len(edges) - 2)]
    return np.stack(triangles, axis=1).astype(np.float32)


@cache
def full_mel_bank(rate: int, n_fft: int, bands: int) -> Array:
    return mel_bank(mel_edges(rate / 2, bands), np.fft.rfftfreq(n_fft, 1 / rate))


@cache
def dct_basis(bands: int, count: int) -> Array:
    """Return the orthonormal cosine transform from levels to a cepstrum, as bands by coefficients."""
    basis = np.cos(np.pi * np.outer(np.arange(bands) + 0.5, np.arange(count)) / bands)
    return (basis / np.linalg.norm(basis, axis=0)).astype(np.float32)


def peaks(spectrogram: Array, bin_hertz: float) -> Peaks:
    low = max(int(55 / bin_hertz), 1)
    part = np.ascontiguousarray(spectrogram[:, low - 1 : int(3520 / bin_hertz) + 2])
    found = part > 0.03 * part[:, 1:-1].max(axis=1, keepdims=True)
    found[:, [0, -1]] = False
    # Flat positions are several times faster to find and to look up than pairs of indices.
    flat = part.ravel()
    places = np.flatnonzero(found.ravel()[1:-1] & (flat[1:-1] > flat[:-2]) & (flat[1:-1] >= flat[2:]))
    frames = places // part.shape[1]
    bins = places - frames * part.shape[1]
    left, top, right = (flat[shift:][places] for shift in range(3))
    # Under a Hann window, this ratio of the three bins gives a sinusoid's exact frequency.
    offset = 2 * (right - left) / (left + 2 * top + right)
    pitches = 69 + 12 * np.log2(((bins + low).astype(np.float32) + offset) * np.float32(bin_hertz / 440))
    angle = np.float32(2 * np.pi) * pitches
    tuning = np.arctan2(top @ np.sin(angle), top @ np.cos(angle)) / (2 * np.pi)
    return Peaks(frames, pitches, top, float(tuning))


def chroma(found: Peaks, frames: int, exponent: float = 1.0) -> Array:
    pitches = found.pitches - np.float32(found.tuning)
    nearest = np.rint(pitches)
    strength = found.magnitudes**exponent * np.cos(np.float32(np.pi) * (pitches - nearest)) ** 2
    cells = found.frames * 12 + nearest.astype(np.intp) % 12
    return np.bincount(cells, strength, frames * 12).reshape(frames, 12).astype(np.float32)
