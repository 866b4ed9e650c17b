"""About half a minute of music at a standard level, and the analyses that the default extractors share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

import linernotes as ln

# Nothing above 7.2 kHz is heard: there, sample rates and codecs differ more than music does.
RATE = 16_000
WINDOW, HOP = 1024, 320
FRAME_RATE = RATE / HOP
SPECTRUM_RATE = FRAME_RATE / 2
BAND_EDGES = (25, 110, 220, 440, 880, 1760, 3520, 7200)
HERTZ = np.arange(BAND_EDGES[-1] * WINDOW // RATE, dtype=np.float32) * (RATE / WINDOW)
PASSAGE_SECONDS = 30
LEVEL = 0.1
# The power of white noise 50 dB under the music. Adding it hides dither and the holes that codecs leave.
NOISE = LEVEL**2 * 1e-5
BIN_NOISE = NOISE * WINDOW * 3 / 8
TINY = 1e-12


def boxes(axis: ln.Array, edges: Sequence[float]) -> ln.Array:
    """The matrix that averages values on an axis between each pair of edges."""
    inside = np.stack([(axis >= low) & (axis < high) for low, high in pairwise(edges)], axis=1)
    return (inside / inside.sum(axis=0)).astype(np.float32)


_MEL_EDGES = ln.mel_edges(BAND_EDGES[-1], 48, corner=300)
MEL_HERTZ = _MEL_EDGES[1:-1]
BINS_TO_MELS = ln.mel_bank(_MEL_EDGES, HERTZ)
MEL_BLOCKS = [
    (slice(*np.searchsorted(HERTZ, _MEL_EDGES[[k, k + 17]])), slice(k, k + 16)) for k in range(0, 48, 16)
]
MEL_NOISE = BIN_NOISE * BINS_TO_MELS.sum(axis=0)
BINS_TO_BANDS = boxes(HERTZ, BAND_EDGES)
MELS_TO_BANDS = boxes(MEL_HERTZ, BAND_EDGES)
MELS_TO_CEPSTRUM = ln.dct_basis(48, 48)


def passages(audio: ln.Audio) -> list[ln.Array]:
    """A track's samples without digital silence, in equal parts of 22 to 45 s unless it is shorter."""
    samples = audio.at(RATE).levelled().samples
    # What is left of a leading silence would make the cut sound like an attack.
    samples = samples[np.argmax(np.abs(samples[: RATE // 50]) > LEVEL / 2) :]
    return np.array_split(samples, max(1, round(len(samples) / RATE / PASSAGE_SECONDS)))


class Passage:
    """Matrices are frames by bins, mel bands or octave bands, at `FRAME_RATE` frames a second."""

    def __init__(self, samples: ln.Array) -> None:
        samples = samples - np.einsum("i->", samples) / len(samples)
        if len(samples) < RATE:
            samples = np.pad(samples, (0, RATE - len(samples)))
        samples *= LEVEL / (np.sqrt(samples @ samples / len(samples)) + 1e-6)
        self.audio = ln.Audio(samples, RATE)
        # For spectra at other resolutions, which one extractor alone needs.
        self.scratch = ln.Audio(samples, RATE)

    @cached_property
    def spectrogram(self) -> ln.Array:
        return self.audio.spectrogram(WINDOW, HOP)[:, : len(HERTZ)]

    @cached_property
    def magnitudes(self) -> ln.Array:
        """Every second frame, `SPECTRUM_RATE` a second, which is enough for the full spectrum."""
        power = np.square(self.spectrogram[::2])
        power += BIN_NOISE
        return np.sqrt(power, out=power)

    @cached_property
    def partials(self) -> ln.Array:
        """The log of `magnitudes` less the mean of nine bins: the partials, whatever the tone colour."""
        fine = np.log(self.magnitudes)
        for start in range(0, len(fine), 64):
            block = fine[start : start + 64]
            padded = np.hstack([block[:, 4:0:-1], block, block[:, -2:-6:-1]])
            threes = padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]
            block -= (threes[:, :-6] + threes[:, 3:-3] + threes[:, 6:]) / 9
        return fine

    @cached_property
    def mel_power(self) -> ln.Array:
        power = np.empty((len(self.spectrogram), len(MEL_HERTZ)), np.float32)
        # A band covers few bins, so most of the whole product would be zeros.
        for bins, mels in MEL_BLOCKS:
            power[:, mels] = np.square(self.spectrogram[:, bins]) @ BINS_TO_MELS[bins, mels]
        return power + MEL_NOISE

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
