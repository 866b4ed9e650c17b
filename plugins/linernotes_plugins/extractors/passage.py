"""About half a minute of music at a standard level, and the analyses that the default extractors share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

import linernotes as ln

# Nothing above 7.2 kHz is heard: there, sample rates and codecs differ more than music does.
RATE = 16_000
WINDOW, HOP = 1024, 256
FRAME_RATE = RATE / HOP
BAND_EDGES = (25, 110, 220, 440, 880, 1760, 3520, 7200)
HERTZ = np.arange(BAND_EDGES[-1] * WINDOW // RATE, dtype=np.float32) * (RATE / WINDOW)
PASSAGE_SECONDS = 30
LEVEL = 0.1
# The power of white noise 50 dB under the music. Adding it hides dither and the holes that codecs leave.
NOISE = LEVEL**2 * 1e-5
TINY = 1e-12


def boxes(axis: ln.Array, edges: Sequence[float]) -> ln.Array:
    """The matrix that averages values on an axis between each pair of edges."""
    inside = np.stack([(axis >= low) & (axis < high) for low, high in pairwise(edges)], axis=1)
    return (inside / inside.sum(axis=0)).astype(np.float32)


_MEL_EDGES = 300 * np.expm1(np.linspace(np.log1p(20 / 300), np.log1p(BAND_EDGES[-1] / 300), 50))
MEL_HERTZ = _MEL_EDGES[1:-1]
BINS_TO_MELS = np.stack(
    [np.interp(HERTZ, _MEL_EDGES[k : k + 3], (0, 1, 0)) for k in range(len(MEL_HERTZ))], axis=1
).astype(np.float32)
BINS_TO_BANDS = boxes(HERTZ, BAND_EDGES)
MELS_TO_BANDS = boxes(MEL_HERTZ, BAND_EDGES)
_COSINES = np.cos(np.pi * np.outer(np.arange(48) + 0.5, np.arange(48)) / 48)
MELS_TO_CEPSTRUM = (_COSINES / np.linalg.norm(_COSINES, axis=0)).astype(np.float32)


def passages(audio: ln.Audio) -> list[ln.Array]:
    """A track's samples without digital silence, in equal parts of 22 to 45 s unless it is shorter."""
    samples = audio.at(RATE).levelled().samples
    # What is left of a leading silence would make the cut sound like an attack.
    samples = samples[np.argmax(np.abs(samples[: RATE // 50]) > LEVEL / 2) :]
    return np.array_split(samples, max(1, round(len(samples) / RATE / PASSAGE_SECONDS)))


class Passage:
    """Matrices are frames by bins, mel bands or octave bands, at `FRAME_RATE` frames a second."""

    def __init__(self, samples: ln.Array) -> None:
        samples = samples - samples.mean()
        if len(samples) < RATE:
            samples = np.pad(samples, (0, RATE - len(samples)))
        samples *= LEVEL / (np.sqrt(samples @ samples / len(samples)) + 1e-6)
        self.audio = ln.Audio(samples, RATE)
        # For spectra at other resolutions, which one extractor alone needs.
        self.scratch = ln.Audio(samples, RATE)

    def shrink(self) -> None:
        """Free the large analyses that the next extractor will not need."""
        self.scratch.release()
        vars(self).pop("magnitudes", None)

    def _power(self, frames: slice) -> ln.Array:
        power = np.square(self.audio.spectrogram(WINDOW, HOP)[frames, : len(HERTZ)])
        power += NOISE * WINDOW * 3 / 8
        return power

    @cached_property
    def magnitudes(self) -> ln.Array:
        """Every second frame, which is enough for averages over the full spectrum."""
        power = self._power(slice(None, None, 2))
        return np.sqrt(power, out=power)

    @cached_property
    def mel_power(self) -> ln.Array:
        # Small blocks stay in the processor's cache and need no fresh memory from the system.
        starts = range(0, len(self.audio.spectrogram(WINDOW, HOP)), 128)
        return np.vstack([self._power(slice(start, start + 128)) @ BINS_TO_MELS for start in starts])

    @cached_property
    def mel_db(self) -> ln.Array:
        return 10 * np.log10(self.mel_power)

    @cached_property
    def band_db(self) -> ln.Array:
        return self.mel_db @ MELS_TO_BANDS

    @cached_property
    def cepstrum(self) -> ln.Array:
        return self.mel_db @ MELS_TO_CEPSTRUM

    @cached_property
    def loudness(self) -> ln.Array:
        """Each mel band's power, compressed roughly as the ear compresses it."""
        return np.sqrt(np.sqrt(self.mel_power))

    @cached_property
    def attacks(self) -> ln.Array:
        """Each octave band's rise in loudness over two frames."""
        return np.maximum(self.loudness[2:] - self.loudness[:-2], 0) @ MELS_TO_BANDS

    @cached_property
    def onsets(self) -> ln.Array:
        """The mel bands' mean rise in dB over two frames."""
        before = self.mel_db[:-2].copy()
        # A partial that slides in from the next band, as in vibrato, is no onset (Böck and Widmer, 2013).
        np.maximum(before[:, 1:], self.mel_db[:-2, :-1], out=before[:, 1:])
        np.maximum(before[:, :-1], self.mel_db[:-2, 1:], out=before[:, :-1])
        return np.maximum(self.mel_db[2:] - before, 0).mean(axis=1)
