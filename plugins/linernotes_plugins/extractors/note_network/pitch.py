"""From samples to a sequence of notes, by YIN (de Cheveigné and Kawahara, 2002)."""

from __future__ import annotations

import numpy as np

import linernotes as ln

LOWEST, HIGHEST = 65.0, 2093.0
HOP = 512
FRAME = 4 * HOP
TROUGH = 0.1
# A frame whose energy is below this holds digital silence, to which YIN would give its highest note.
NO_ENERGY = 1e-8
SEMITONES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
SHARP = np.array(["#" in name for name in SEMITONES])


def fundamentals(samples: ln.Array, rate: int) -> ln.Array:
    """The pitch in Hz of each centred frame, as `librosa.yin` finds it. Silent frames are left out."""
    shortest, longest = int(rate / HIGHEST), int(np.ceil(rate / LOWEST))
    count = 1 + len(samples) // HOP
    blocks = np.pad(samples, FRAME // 2)[: (count + 3) * HOP].reshape(-1, HOP)
    lagged = _autocorrelations(blocks)
    head = np.cumsum(np.square(blocks[:count, :longest]), axis=1)
    head[:, 0] = 0
    difference = 2 * (lagged[:, :1] - lagged[:, 1 : longest + 1]) - head
    average = np.cumsum(difference, axis=1) / np.arange(1, longest + 1, dtype=np.float32)
    curve = (difference / (average + np.float32(1e-30)))[:, shortest - 1 :]
    return rate / (shortest + _first_trough(curve)[lagged[:, 0] > NO_ENERGY])


def _autocorrelations(blocks: ln.Array) -> ln.Array:
    """Of each frame of four blocks, valid for lags of up to a block.

    At such lags a sample meets only its own block and the next, so overlapping frames share short transforms.
    """
    from scipy import fft

    spectra = fft.rfft(blocks, 2 * HOP)
    mirrored = spectra.conj()
    within, across = mirrored * spectra, mirrored[:-1] * spectra[1:]
    # The next block is delayed by half the transform.
    across[:, 1::2] *= -1
    across += within[:-1]
    frames = across[:-2] + across[1:-1]
    frames += across[2:]
    frames += within[3:]
    return fft.irfft(frames, overwrite_x=True)


def _first_trough(curve: ln.Array) -> ln.Array:
    """For each row, where its first deep trough lies, or else its minimum; between samples, by a parabola."""
    falling = curve[:, 1:] < curve[:, :-1]
    deep = curve < TROUGH
    deep[:, 1:] &= falling
    deep[:, :-1] &= ~falling
    place = np.where(deep.any(axis=1), deep.argmax(axis=1), curve.argmin(axis=1))
    inner = np.clip(place, 1, curve.shape[1] - 2)
    left, low, right = (curve[np.arange(len(curve)), inner + shift] for shift in (-1, 0, 1))
    bend, slope = left + right - 2 * low, (right - left) / 2
    usable = (place == inner) & (np.abs(slope) < np.abs(bend))
    return place - np.divide(slope, bend, out=np.zeros_like(slope), where=usable)


def notes(hertz: ln.Array, *, sharps: bool = False, quarter_tones: bool = False) -> ln.Array:
    """The nearest notes as MIDI numbers, with halves for quarter tones. Without sharps, C#4 becomes C4."""
    midi = 69 + 12 * np.log2(hertz / 440)
    if quarter_tones:
        return np.rint(2 * midi) / 2
    nearest = np.rint(midi)
    return nearest if sharps else nearest - SHARP[nearest.astype(int) % 12]


def note_name(midi: float) -> str:
    """Such as C4 or F#3. A plus raises a note by a quarter tone: D#+4 lies between D#4 and E4."""
    octave, semitone = divmod(int(midi), 12)
    return f"{SEMITONES[semitone]}{'+' if midi % 1 else ''}{octave - 1}"
