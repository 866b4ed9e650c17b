"""The middle of a track in chunks of 3 s, with the numbers that the states and the VAE are learned from."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.deep.handcrafted import FRAME_RATE, TINY, change, pulse

CHUNK_SECONDS, MAX_SECONDS = 3, 360
VECTOR_WIDTH, CEPSTRAL_WIDTH = 131, 200
CONTRAST_EDGES = (20, 200, 400, 800, 1600, 3200, 6400, 11_025)
ENERGY_EDGES = (0, 150, 800, 4000)
# The places in the vector that can be put into words: (place, high, low).
WORDS = (
    (110, "bright", "dark"),
    (113, "noisy", "tonal"),
    (114, "loud for its track", "quiet for its track"),
    (116, "busy", "smooth"),
    (124, "heavy bass", "light bass"),
    (129, "steady pulse", "no steady pulse"),
)
# Fitting on more chunks than this only takes longer.
FITTED_CHUNKS = 50_000


@attrs.frozen(kw_only=True)
class Chunks(ln.BaseExtractor):
    """For each chunk, 131 numbers as "vectors" and 200 MFCC statistics as "cepstra"."""

    name: ClassVar[str] = "chunks"

    seconds: float

    def prepare(self, audio: ln.Audio) -> ln.Item:
        audio = audio.levelled()
        # Decoders pad or trim a few milliseconds, which should not cost a whole chunk.
        count = max(1, int(min(audio.duration + 0.1, self.seconds) // CHUNK_SECONDS))
        spare = len(audio.samples) - count * CHUNK_SECONDS * audio.sample_rate
        if spare > 0.1 * audio.sample_rate:
            audio = ln.Audio(audio.samples[spare // 2 : -spare // 2], audio.sample_rate)
        cepstrum, envelope, chroma = audio.mfcc(40), audio.onset_envelope(), audio.chroma()
        chroma = chroma / (chroma.sum(axis=1, keepdims=True) + TINY)
        blocks = (chroma, _contrast(audio), chroma @ _tonal_axes(), _shape(audio))
        energy = np.add.reduceat(audio.power(), np.searchsorted(audio.frequencies(), ENERGY_EDGES), axis=1)
        vectors, cepstra = [], []
        for k in range(count):
            part = slice(round(k * CHUNK_SECONDS * FRAME_RATE), round((k + 1) * CHUNK_SECONDS * FRAME_RATE))
            own, bands = cepstrum[part], energy[part].sum(axis=0)
            moments = [own.mean(axis=0), own.std(axis=0), change(own)]
            vector = [each[:20] for each in moments]
            vector += [summary(block[part], axis=0) for block in blocks for summary in (np.mean, np.std)]
            vectors.append(np.concatenate([*vector, bands / (bands.sum() + TINY), pulse(envelope[part])]))
            cepstra.append(np.concatenate([*moments, *np.quantile(own, [0.1, 0.9], axis=0)]))
        return {"vectors": np.array(vectors, np.float32), "cepstra": np.array(cepstra, np.float32)}


def pooled_chunks(tracks: Sequence[ln.Array], seed: int) -> ln.Array:
    """The tracks' chunks in one matrix, or a sample of them."""
    chunks = np.concatenate(tracks)
    if len(chunks) > FITTED_CHUNKS:
        return chunks[np.random.default_rng(seed).choice(len(chunks), FITTED_CHUNKS, replace=False)]
    return chunks


def _contrast(audio: ln.Audio) -> ln.Array:
    """In each octave, the strongest fifth of the bins over the weakest fifth, in dB."""
    edges, columns = np.searchsorted(audio.frequencies(), CONTRAST_EDGES), []
    for low, high in pairwise(edges):
        ranked, fifth = np.sort(audio.spectrogram()[:, low:high], axis=1) + 1e-4, (high - low) // 5
        columns.append(20 * np.log10(ranked[:, -fifth:].mean(axis=1) / ranked[:, :fifth].mean(axis=1)))
    return np.stack(columns, axis=1)


def _tonal_axes() -> ln.Array:
    """Harte's tonal centroid: the circles of fifths, minor thirds and major thirds."""
    angles = np.outer(np.arange(12), [7 * np.pi / 6, 3 * np.pi / 2, 2 * np.pi / 3])
    return np.hstack([np.sin(angles), np.cos(angles)]) * [1, 1, 0.5, 1, 1, 0.5]


def _shape(audio: ln.Audio) -> ln.Array:
    """Each frame's centroid, bandwidth, roll-off, flatness, level, zero crossings and onset strength."""
    magnitudes, hertz = audio.spectrogram() + np.float32(1e-4), audio.frequencies()
    total = magnitudes.sum(axis=1)
    centroid = magnitudes @ hertz / total
    bandwidth = np.sqrt(np.maximum(magnitudes @ hertz**2 / total - centroid**2, 0))
    rolloff = hertz[(magnitudes.cumsum(axis=1) < 0.85 * total[:, None]).sum(axis=1)]
    flatness = 20 * (np.log10(magnitudes).mean(axis=1) - np.log10(total / len(hertz)))
    level = 10 * np.log10(audio.power().sum(axis=1) + 1e-2)
    crossed = np.concatenate([[0], np.cumsum(np.diff(np.signbit(audio.samples)))])
    starts = 512 * np.arange(len(total))
    crossings = (crossed.take(starts + 2047, mode="clip") - crossed.take(starts, mode="clip")) / 2047
    return np.stack(
        [centroid, bandwidth, rolloff, flatness, level, crossings, audio.onset_envelope()], axis=1
    )
