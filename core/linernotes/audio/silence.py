"""Telling music from silence, and from the noise floor that stands for silence in a recording."""

import numpy as np

from linernotes.base.arrays import Array

# Three steps of 16-bit audio: dithered silence stays below it.
SILENCE = 1e-4
# A stretch 45 dB under the music is none of it. About 1 in 100 real clips has one, where it fades out.
FAR_QUIETER = 10**-4.5
# A noise floor lies under -50 dBFS, and never rises 3 dB above its median.
FLOOR_POWER, STEADY = 1e-5, 2.0


def frame_power(samples: Array, size: int) -> Array:
    """The mean square of each whole frame."""
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    return np.einsum("ij,ij->i", frames, frames, dtype=np.float64) / size


def music_level(power: Array) -> float:
    """The power at which most of the sound lies. Silence, however long, does not lower it."""
    return float(power @ power / max(power.sum(), 1e-30))


def is_silent(samples: Array, rate: int, level: float = 0.0) -> bool:
    """Whether samples are digital silence, a noise floor, or far under the `level` of the rest of a track."""
    if max(samples.max(), -samples.min()) <= SILENCE:
        return True
    size = min(rate // 4, len(samples) - 1)
    if size < 100 or (loudest := frame_power(samples, size).max()) > max(FLOOR_POWER, level * FAR_QUIETER):
        return False
    if loudest <= level * FAR_QUIETER:
        return True
    # Differences leave the hiss and take away rumble and hum. Quiet music moves, or has notes.
    hiss = np.diff(samples)
    power = frame_power(hiss, size)
    power = power[power > power.max() * 1e-3] if power.any() else power
    spectrum = np.sort(np.abs(np.fft.rfft(hiss[len(hiss) // 2 - size // 2 :][:size] * np.hanning(size))) ** 2)
    notes = spectrum[-len(spectrum) // 100 :].sum() > spectrum.sum() / 2
    return bool(power.max() <= STEADY * np.median(power) and not notes)
