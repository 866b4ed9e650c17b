"""Summaries of values over time, frames first. Windows of a fixed length keep the clip's length out."""

from __future__ import annotations

from functools import cache

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.passage import FRAME_RATE, TINY, boxes

FOUR_SECONDS = round(4 * FRAME_RATE)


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
    steps = -(-2 * spare // size)
    columns = np.ascontiguousarray(series.T)
    cut = np.empty((*columns.shape[:-1], steps + 1, size), columns.dtype)
    for k in range(steps + 1):
        start = k * spare // max(steps, 1)
        cut[..., k, :] = columns[..., start : start + size]
    cut -= np.einsum("...i->...", cut)[..., None] / size
    return cut


def _mean_product(first: ln.Array, second: ln.Array) -> ln.Array:
    return np.einsum("...i,...i->...", first, second) / first.shape[-1]


def spread(series: ln.Array, size: int = FOUR_SECONDS) -> ln.Array:
    """The mean of the windows' standard deviations."""
    cut = windows(series, size)
    return np.sqrt(_mean_product(cut, cut)).mean(axis=-1)


def skewness(series: ln.Array, size: int = FOUR_SECONDS) -> ln.Array:
    """The mean of the windows' skewness, compressed so that one cut or click cannot decide it."""
    cut = windows(series, size)
    return np.arcsinh(_mean_product(cut * cut, cut) / (_mean_product(cut, cut) + 1e-3) ** 1.5).mean(axis=-1)


def mean_products(first: ln.Array, second: ln.Array) -> ln.Array:
    return _mean_product(first.T, second.T)


def _power(cut: ln.Array, size: int) -> ln.Array:
    """The squared transform, divided by the square of its size."""
    # NumPy's transform stays in single precision only when it also scales.
    magnitudes = np.abs(np.fft.rfft(cut, size, norm="forward"))
    return np.square(magnitudes, out=magnitudes)


@cache
def _taper(length: int) -> ln.Array:
    taper = np.hanning(length + 2)[1:-1]
    return (taper * FOUR_SECONDS / np.linalg.norm(taper)).astype(np.float32)


@cache
def _ranges(edges: tuple[float, ...], rate: float) -> ln.Array:
    return boxes(np.fft.rfftfreq(FOUR_SECONDS, 1 / rate), edges)


def fluctuation(series: ln.Array, edges: tuple[float, ...], rate: float = FRAME_RATE) -> ln.Array:
    """The modulation spectrum's mean density between edges in Hz: windows by ranges by columns."""
    cut = windows(series, FOUR_SECONDS)
    cut *= _taper(cut.shape[-1])
    return (_power(cut, FOUR_SECONDS) @ _ranges(edges, rate)).transpose(1, 2, 0)


def autocovariance(series: ln.Array, size: int, mix: ln.Array | None = None) -> ln.Array:
    """For lags of up to half a window: columns by windows by lags. It fades out beyond half a short clip.

    `mix` is a matrix that averages the columns' results into fewer.
    """
    cut = windows(series, size)
    length = cut.shape[-1]
    overlap = np.maximum(length - np.arange(size // 2, dtype=np.float32), length / 2)
    padded = size * 3 // 2
    power = _power(cut, padded)
    if mix is not None:
        power = np.tensordot(mix.T, power, axes=1)
    return np.fft.irfft(power, padded)[..., : size // 2] * (padded**2 / overlap)


def normalised(covariance: ln.Array, floor: float = TINY) -> ln.Array:
    """Correlations. A variance under `floor` is too faint to hear, however regular it is."""
    return covariance / (covariance[..., :1] + floor)


def decibels(power: ln.Array, floor: float = TINY) -> ln.Array:
    return 10 * np.log10(power + floor)
