"""Summaries of values over time, frames first. Windows of a fixed length keep the clip's length out."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.passage import FRAME_RATE, TINY, boxes


def lag(seconds: float, series: ln.Array, rate: float = FRAME_RATE) -> int:
    """That time in frames, or half the series where it is too short."""
    return max(1, min(round(seconds * rate), len(series) // 2))


def pooled(series: ln.Array, size: int) -> ln.Array:
    """The means of consecutive runs of frames."""
    size = min(size, len(series))
    return series[: len(series) // size * size].reshape(-1, size, *series.shape[1:]).mean(axis=1)


def windows(series: ln.Array, size: int) -> ln.Array:
    """Half-overlapping windows that cover the series, each less its mean: columns by windows by frames."""
    size = min(size, len(series))
    spare = len(series) - size
    starts = np.linspace(0, spare, -(-2 * spare // size) + 1).astype(int)
    cut = np.lib.stride_tricks.sliding_window_view(np.ascontiguousarray(series.T), size, axis=-1)
    cut = cut[..., starts, :]
    return cut - cut.mean(axis=-1, keepdims=True)


def spread(series: ln.Array, size: int = 256) -> ln.Array:
    """The mean of the windows' standard deviations."""
    return np.sqrt(np.square(windows(series, size)).mean(axis=-1)).mean(axis=-1)


def skewness(series: ln.Array, size: int = 256) -> ln.Array:
    """The mean of the windows' skewness, compressed so that one cut or click cannot decide it."""
    cut = windows(series, size)
    squares = cut * cut
    return np.arcsinh((squares * cut).mean(axis=-1) / (squares.mean(axis=-1) + 1e-3) ** 1.5).mean(axis=-1)


def mean_products(first: ln.Array, second: ln.Array) -> ln.Array:
    return np.einsum("ij,ij->j", first, second) / len(first)


def _power(cut: ln.Array, size: int) -> ln.Array:
    # NumPy's transform stays in single precision only when it also scales.
    return np.square(np.abs(np.fft.rfft(cut, size, norm="forward"))) * size


def fluctuation(series: ln.Array, edges: Sequence[float], rate: float = FRAME_RATE) -> ln.Array:
    """The modulation spectrum's mean density between edges in Hz: windows by ranges by columns."""
    size = 256
    cut = windows(series, size)
    taper = np.hanning(cut.shape[-1] + 2)[1:-1].astype(np.float32)
    density = _power(cut * (taper / np.linalg.norm(taper)), size) * size
    return np.moveaxis(density @ boxes(np.fft.rfftfreq(size, 1 / rate), edges), 0, -1)


def autocovariance(series: ln.Array, size: int) -> ln.Array:
    """For lags of up to half a window: columns by windows by lags. It fades out beyond half a short clip."""
    cut = windows(series, size)
    length = cut.shape[-1]
    overlap = np.maximum(length - np.arange(size // 2, dtype=np.float32), length / 2)
    padded = size * 3 // 2
    return np.fft.irfft(_power(cut, padded), padded)[..., : size // 2] * (padded / overlap)


def normalised(covariance: ln.Array, floor: float = TINY) -> ln.Array:
    """Correlations. A variance under `floor` is too faint to hear, however regular it is."""
    return covariance / (covariance[..., :1] + floor)


def decibels(power: ln.Array, floor: float = TINY) -> ln.Array:
    return 10 * np.log10(power + floor)
