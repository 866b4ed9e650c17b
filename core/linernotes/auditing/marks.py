"""Sets of 32-bit marks, of which two versions of one recording share many, and other tracks hardly any."""

import hashlib
from typing import ClassVar

import attrs
import numpy as np
from scipy import ndimage

from linernotes.audio.decode import BLOCK_SECONDS, Decoder
from linernotes.audio.signal import Audio
from linernotes.base.arrays import Array, Item
from linernotes.roles.extractor import BaseExtractor

# Frames are 16 ms apart, and bins 16 Hz.
FFT, HOP, LOWEST = 512, 128, 12
SECOND = 62
PEAKS_A_SECOND = 5
OUTLINE_MARKS = 64


@attrs.frozen(kw_only=True)
class Marks(BaseExtractor):
    """Landmarks, which survive cutting; and an outline, which needs the whole track but no clear pitches."""

    name: ClassVar[str] = "duplicate-marks"
    sample_rate: ClassVar[int | None] = 8000

    def prepare(self, audio: Audio) -> Item:
        spectrogram = audio.levelled().spectrogram(FFT, HOP)
        return {"landmarks": landmarks(spectrogram), "outline": outline(spectrogram), "sha256": sha256(audio)}


def sha256(audio: Audio) -> Array:
    """The digest of all a file's decoded audio. Ordinary runs make do with a far quicker fingerprint."""
    decoded = audio.at(None)
    digest = hashlib.sha256(f"{decoded.sample_rate} {decoded.file_seconds}".encode())
    whole = Decoder(decoded.path).blocks(BLOCK_SECONDS) if decoded.path and decoded.excerpts else None
    for samples, _ in whole or [(decoded.samples, 0)]:
        digest.update(samples.data)
    return np.frombuffer(digest.digest(), np.uint8)


def landmarks(spectrogram: Array) -> Array:
    """A mark for each strong peak and the two strongest that follow it: their frequencies and distances.

    After Wang, "An Industrial-Strength Audio Search Algorithm" (2003). With a third peak, a mark is rare
    enough to need no time of its own, so an edit may also reorder the music.
    """
    smooth = ndimage.uniform_filter1d(spectrogram[:, LOWEST:], 5, axis=0)
    peaks = (smooth == ndimage.maximum_filter(smooth, (21, 25))) & (smooth > 0.01)
    # What tops out at the lower edge is the slope of a bass drum, alike in all tracks of one tempo.
    times, bins = np.nonzero(peaks[:, 1:])
    strength = smooth[times, bins + 1] * np.sqrt(bins + LOWEST)
    around = np.searchsorted(times, [times - SECOND, times + SECOND + 1]).T
    strong = [(strength[a:b] > own).sum() < 2 * PEAKS_A_SECOND for own, (a, b) in zip(strength, around)]
    times, bins, strength = (values[np.array(strong, bool)] for values in (times, bins, strength))
    marks = []
    for anchor, (a, b) in enumerate(np.searchsorted(times, [times + 7, times + 2 * SECOND]).T):
        if b - a >= 2:
            pair = a + np.argsort(strength[a:b])[-2:]
            pair = pair[np.argsort(bins[pair])]
            marks.append([bins[anchor], *bins[pair], *(times[pair] - times[anchor]) // 4])
    return _mixed(np.array(marks, np.uint64).reshape(-1, 5) @ (256 ** np.arange(5)).astype(np.uint64))


def outline(spectrogram: Array) -> Array:
    """Marks of how the balance between neighbouring bands moves over the track.

    The bits are those of Haitsma and Kalker, "A Highly Robust Audio Fingerprinting System" (2002). Each
    mark samples 28 of them, so that some marks survive a few flipped bits.
    """
    edges = np.geomspace(4, 220, 14).astype(int)
    bands = np.add.reduceat(spectrogram**2, edges, axis=1)[:, :-1]
    distance = np.linspace(0, 26, len(bands)) - np.arange(1, 26)[:, None]
    level = np.log(np.maximum(1 - np.abs(distance), 0) @ bands + 1e-4 * bands.mean() * len(bands) + 1e-9)
    change = np.diff(np.diff(level, axis=1), axis=0).ravel()
    # What never changes, such as a held tone, has no outline.
    if np.median(np.abs(change)) < 0.01:
        return np.zeros(0, np.uint32)
    chosen = np.random.RandomState(0).randint(len(change), size=(OUTLINE_MARKS, 28))
    words = (change > 0)[chosen] @ 2 ** np.arange(28) + (np.arange(OUTLINE_MARKS) << 28)
    return _mixed(words.astype(np.uint64))


def row_marks(x: Array) -> list[Array]:
    """For each row of a table, its exact values in up to 64 of the columns whose values seldom repeat."""
    sample = x[:: 1 + len(x) // 1000]
    fine = np.flatnonzero([len(np.unique(column)) > 0.8 * len(sample) > 10 for column in sample.T])
    values = np.ascontiguousarray(x[:, fine[:: 1 + len(fine) // 65]], np.float64)
    words = values.view(np.uint64) + np.arange(values.shape[1], dtype=np.uint64)
    return [_mixed(row[known]) for row, known in zip(words, np.isfinite(values) & (values != 0))]


def _mixed(words: Array) -> Array:
    """Distinct 32-bit hashes of 64-bit words."""
    return np.unique((words ^ words >> 29) * np.uint64(0x9E3779B97F4A7C15) >> 32).astype(np.uint32)
