"""What the networks hear: log-mel patches of three seconds."""

import math
from functools import cache

import numpy as np

import linernotes as ln

# The analysis that musicnn was trained on.
RATE, WINDOW, HOP, BANDS, FRAMES = 16_000, 512, 256, 96, 187
# The networks are sensitive to level, so every track is played at this RMS; `levelled` gives the other.
LEVEL, LEVELLED = 0.12, 0.1
# Slaney's mel scale is linear up to 1 kHz, which is 15 mels, and then takes 27 mels for each factor of 6.4.
KNEE_HERTZ, KNEE_MELS, LOG_STEP = 1000, 15, math.log(6.4) / 27


def spread_patches(audio: ln.Audio, most: int) -> ln.Array:
    """Up to `most` patches from the middles of equal parts of a track: patches by frames by bands.

    Silent stretches are left out. A track shorter than a patch is repeated to fill one.
    """
    samples = audio.at(RATE).levelled().samples
    frames = 1 + len(samples) // HOP
    count = min(most, math.ceil(frames / FRAMES))
    middles = (np.arange(count) + 0.5) * frames / count
    starts = np.clip(middles - FRAMES / 2, 0, max(0, frames - FRAMES)).astype(int)
    mels = [log_mel(samples, start, min(frames, FRAMES), LEVEL / LEVELLED) for start in starts]
    return np.stack([np.resize(mel, (FRAMES, BANDS)) for mel in mels])


def log_mel(samples: ln.Array, start: int, frames: int, gain: float = 1.0) -> ln.Array:
    """Some frames of the compressed mel spectrogram, frames by bands. Frame 0 is centred on sample 0."""
    first = start * HOP - WINDOW // 2
    piece = np.zeros((frames - 1) * HOP + WINDOW, np.float32)
    heard = samples[max(first, 0) : first + len(piece)]
    piece[max(-first, 0) :][: len(heard)] = heard * np.float32(gain)
    windows = np.lib.stride_tricks.sliding_window_view(piece, WINDOW)[::HOP]
    spectrum = np.fft.rfft(windows * _window(), norm="forward")
    mel = (np.square(spectrum.real) + np.square(spectrum.imag)) @ _mel_bank()
    # musicnn keeps its spectrograms in half precision, and the rounding shows in its outputs.
    rounded = np.minimum(mel, np.finfo(np.float16).max).astype(np.float16).astype(np.float32)
    return np.log10(1 + 10_000 * rounded)


@cache
def _window() -> ln.Array:
    # NumPy's transform stays in single precision only when it also scales, which the factor undoes.
    return (WINDOW * np.hanning(WINDOW + 1)[:-1]).astype(np.float32)


@cache
def _mel_bank() -> ln.Array:
    """Triangles of equal area from 0 Hz to half the sample rate, bins by bands."""
    mels = np.linspace(0, KNEE_MELS + math.log(RATE / 2 / KNEE_HERTZ) / LOG_STEP, BANDS + 2)
    edges = KNEE_HERTZ * np.where(mels < KNEE_MELS, mels / KNEE_MELS, np.exp((mels - KNEE_MELS) * LOG_STEP))
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    triangles = [np.interp(hertz, each, (0, 2 / (each[2] - each[0]), 0)) for each in corners]
    return np.stack(triangles, axis=1).astype(np.float32)
