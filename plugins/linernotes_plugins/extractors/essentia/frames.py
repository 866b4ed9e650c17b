"""The signal as MusicExtractor prepares it, and its frames and spectra, a batch at a time."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

import linernotes as ln

RATE = 44100
# Essentia's level for the noise that stands in for digital silence.
SILENCE_NOISE = 1e-10
# ReplayGain's reference loudness in dB, and the gain beyond which MusicExtractor calls a file silent.
REFERENCE_DB, MOST_GAIN_DB = -31.4626675, 40
# Samples in a batch of frames: few enough to stay in the processor's cache.
BATCH = 2**17


@cache
def algorithms() -> Any:
    """`essentia.standard`, without its messages on standard error."""
    import essentia

    essentia.log.infoActive = essentia.log.warningActive = False
    import essentia.standard

    return essentia.standard


def normalised(samples: ln.Array) -> tuple[ln.Array, ln.Array]:
    """The samples at their replay gain, and the same after the equal-loudness filter."""
    weighted = algorithms().EqualLoudness()(np.clip(samples, -1, 1))
    gain = replay_gain(weighted)
    scaled = samples * gain
    # The filter is linear, so it has to run again only when clipping changes what it is given.
    if max(gain, 1) * max(samples.max(), -samples.min()) > 1:
        np.clip(scaled, -1, 1, out=scaled)
        weighted = algorithms().EqualLoudness()(scaled)
    else:
        weighted = weighted * gain
    return _audible(scaled), _audible(weighted)


def replay_gain(weighted: ln.Array) -> np.float32:
    """The factor that brings the loudest twentieth of the weighted signal to a standard level."""
    size = RATE // 20
    blocks = np.pad(weighted, (0, -len(weighted) % size)).reshape(-1, size)
    power = np.sort(np.einsum("ij,ij->i", blocks, blocks)) / size
    decibels = REFERENCE_DB - 10 * np.log10(max(power[int(0.95 * len(power))], 1e-20))
    if decibels > MOST_GAIN_DB:
        raise ln.AudioError("too quiet to analyse: it is nearly silent for 95% of its length or more")
    return np.float32(10 ** ((decibels + 6) / 20))


def _audible(samples: ln.Array) -> ln.Array:
    """Fill digital silence, in place, with faint noise as Essentia does, but the same noise on every run."""
    blocks = samples[: len(samples) // 512 * 512].reshape(-1, 512)
    silent = np.flatnonzero(np.vecdot(blocks, blocks) < 512 * SILENCE_NOISE**2)
    blocks[silent] += SILENCE_NOISE * np.random.default_rng(0).uniform(-1, 1, (len(silent), 512))
    return samples


def framed(samples: ln.Array, size: int, *, centred: bool = True) -> ln.Array:
    """Half-overlapping frames of all samples. The first has the first sample as centre or start."""
    hop = size // 2
    hops = max(-(-len(samples) // hop), 2)
    lead = hop if centred else 0
    padded = np.pad(samples, (lead, lead + hops * hop - len(samples)))
    return np.lib.stride_tricks.sliding_window_view(padded, size)[::hop]


def spectra(frames: ln.Array, window: str = "blackmanharris62") -> Iterator[ln.Array]:
    """The frames' complex spectra, in batches of frames by bins."""
    from scipy import fft

    size = frames.shape[1]
    for start in range(0, len(frames), BATCH // size):
        yield fft.rfft(frames[start : start + BATCH // size] * _window(window, size), overwrite_x=True)


@cache
def _window(kind: str, size: int) -> ln.Array:
    return algorithms().Windowing(type=kind, size=size, zeroPhase=False)(np.ones(size, np.float32))


def peak_mask(
    magnitudes: ln.Array, size: int, low: float, high: float, threshold: float
) -> tuple[ln.Array, int]:
    """Which bins from `low` to `high` Hz are peaks, and the first bin, which only has to top the next."""
    first, last = int(np.ceil(low * size / RATE)), round(high * size / RATE)
    band = magnitudes[:, first : last + 2]
    falls = band[:, :-1] > band[:, 1:]
    mask = falls & (band[:, :-1] > threshold)
    mask[:, 1:] &= ~falls[:, :-1]
    return mask, first
