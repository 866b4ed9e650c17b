"""One track's samples, and the analyses that extractors share."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

import attrs
import numpy as np

from linernotes.audio import spectra
from linernotes.audio.silence import FAR_QUIETER, frame_power, is_silent, music_level
from linernotes.base.arrays import Array
from linernotes.base.errors import AudioError

T = TypeVar("T")

# glibc hands each freed spectrogram back to the system, and getting the pages again takes a quarter of the
# analysis. Once it has seen a block this large freed, it keeps up to twice as much for reuse.
np.empty(30 * 2**20, np.uint8)


def _frozen(samples: Array) -> Array:
    view = np.ascontiguousarray(samples, dtype=np.float32).view()
    view.flags.writeable = False
    return view


@attrs.frozen(eq=False)
class Audio:
    """Mono float32 samples at their recorded level. Analyses are computed once, shared and read-only.

    `path`, `fingerprint` (a hash of the decoded audio) and `file_seconds` describe the whole file.
    `excerpts` is 0 unless the samples are joined excerpts of a long file. `start` is where a segment
    begins in the track, and None for a whole track. `lost` is the seconds that could not be decoded.
    """

    samples: Array = attrs.field(converter=_frozen, repr=False)
    sample_rate: int
    path: Path | None = None
    fingerprint: str = ""
    file_seconds: float = 0.0
    excerpts: int = 0
    start: float | None = None
    lost: float = attrs.field(default=0.0, kw_only=True)
    _memo: dict[Hashable, Any] = attrs.field(factory=dict, init=False, repr=False)
    _original: "Audio | None" = attrs.field(default=None, repr=False)

    @staticmethod
    def load(path: str | Path) -> "Audio":
        """Decode a file, as the core does before it calls an extractor."""
        from linernotes.audio.decode import decode

        return Audio(**decode(path)._asdict())

    @property
    def duration(self) -> float:
        """The length of `samples`, in seconds."""
        return len(self.samples) / self.sample_rate

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, once for this audio and key. Extractors share their own analyses through it."""
        if key not in self._memo:
            value = self._memo[key] = compute()
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        return self._memo[key]

    def release(self) -> None:
        """Free the analyses now: they refer back to this audio, so they would wait for the collector."""
        self._memo.clear()

    def at(self, rate: int | None) -> "Audio":
        """The same audio at another sample rate, made from the decoded samples."""
        source = self._original or self
        if rate is None or rate == source.sample_rate:
            return source

        def resample() -> Audio:
            import soxr

            samples = soxr.resample(source.samples, source.sample_rate, rate)
            return attrs.evolve(source, samples=samples, sample_rate=rate, original=source)

        return source.memo(("rate", rate), resample)

    def levelled(self) -> "Audio":
        """The audio without its silent stretches, at an RMS level of 0.1, whatever its playback level."""

        def level() -> Audio:
            step = max(1, self.sample_rate // 100)
            frames = self.samples[: len(self.samples) // step * step].reshape(-1, step)
            power = frame_power(self.samples, step)
            if not power.any():
                raise AudioError("silent from start to end")
            sounding = power > power.max() * 1e-7
            # Rests of up to 1.5 s, a beat at the slowest tempo, belong to the rhythm.
            heard = np.flatnonzero(sounding)
            keep = sounding.copy()
            for gap in np.flatnonzero((np.diff(heard) > 1) & (np.diff(heard) <= 150)):
                keep[heard[gap] : heard[gap + 1]] = True
            # Longer stretches of hiss or room tone are silence too.
            loud = np.flatnonzero(np.concatenate([[True], power > music_level(power) * FAR_QUIETER, [True]]))
            for gap in np.flatnonzero(np.diff(loud) > 150):
                keep[loud[gap] : loud[gap + 1] - 1] = False
            samples = self.samples if keep.all() else frames[keep].ravel()
            gain = np.float32(0.1 / np.sqrt(power[keep].mean()))
            return attrs.evolve(self, samples=samples * gain, original=None)

        return self.memo("levelled", level)

    def segments(self, seconds: float) -> list["Audio"]:
        """Consecutive whole segments that are not silent; the audio itself when there is no such segment."""
        size = round(seconds * self.sample_rate)
        starts = range(0, len(self.samples) - size + 1 + size // 50, size)
        pieces = [(start, self.samples[start : start + size]) for start in starts]
        level = music_level(frame_power(self.samples, self.sample_rate // 4))
        return [
            attrs.evolve(
                self, samples=piece, start=(self.start or 0) + start / self.sample_rate, original=None
            )
            for start, piece in pieces
            if not is_silent(piece, self.sample_rate, level)
        ] or [self]

    def spectrogram(self, n_fft: int = 2048, hop: int = 512) -> Array:
        """Magnitudes of a Hann-windowed STFT, frames by bins. Frames are not centred or padded."""
        return self.memo(("stft", n_fft, hop), lambda: spectra.magnitudes(self.samples, n_fft, hop))

    def power(self, n_fft: int = 2048, hop: int = 512) -> Array:
        """The squared spectrogram."""
        return self.memo(("power", n_fft, hop), lambda: np.square(self.spectrogram(n_fft, hop)))

    def frequencies(self, n_fft: int = 2048) -> Array:
        """The spectrogram's bin frequencies in Hz."""
        return np.fft.rfftfreq(n_fft, 1 / self.sample_rate).astype(np.float32)

    def mel(self, bands: int = 64, n_fft: int = 2048, hop: int = 512) -> Array:
        """Power in triangular mel bands from 20 Hz up, frames by bands."""
        bank = spectra.full_mel_bank(self.sample_rate, n_fft, bands)
        return self.memo(("mel", bands, n_fft, hop), lambda: self.power(n_fft, hop) @ bank)

    def mel_db(self, bands: int = 64, n_fft: int = 2048, hop: int = 512) -> Array:
        """`mel` in dB, with a floor 60 dB below its mean, under which only coding noise lies."""

        def decibels() -> Array:
            mel = self.mel(bands, n_fft, hop)
            return 10 * np.log10(mel + np.float32(mel.mean() * 1e-6 + 1e-20))

        return self.memo(("mel_db", bands, n_fft, hop), decibels)

    def mel_frequencies(self, bands: int = 64) -> Array:
        """The mel bands' centres in Hz."""
        return spectra.mel_edges(self.sample_rate / 2, bands)[1:-1]

    def mfcc(self, count: int = 20, bands: int = 64, n_fft: int = 2048, hop: int = 512) -> Array:
        """The orthonormal DCT of `mel_db`, frames by coefficients."""
        basis = spectra.dct_basis(bands, count)
        return self.memo(("mfcc", count, bands, n_fft, hop), lambda: self.mel_db(bands, n_fft, hop) @ basis)

    def chroma(self, n_fft: int = 2048, hop: int = 512, exponent: float = 1.0) -> Array:
        """The strength of spectral peaks in each pitch class from C, corrected for tuning; frames by 12.

        Each peak's magnitude is raised to `exponent`: below 1, soft notes count for more.
        """
        return self.memo(
            ("chroma", n_fft, hop, exponent),
            lambda: spectra.chroma(self.peaks(n_fft, hop), len(self.spectrogram(n_fft, hop)), exponent),
        )

    def peaks(self, n_fft: int = 2048, hop: int = 512) -> spectra.Peaks:
        """The prominent spectral peaks from 55 to 3,520 Hz."""
        return self.memo(
            ("peaks", n_fft, hop),
            lambda: spectra.peaks(self.spectrogram(n_fft, hop), self.sample_rate / n_fft),
        )

    def onsets(self, bands: int = 64, n_fft: int = 2048, hop: int = 512) -> Array:
        """The rise in dB of each mel band since the frame before, frames by bands."""

        def rises() -> Array:
            level = self.mel_db(bands, n_fft, hop)
            return np.maximum(np.diff(level, axis=0, prepend=level[:1]), 0)

        return self.memo(("onsets", bands, n_fft, hop), rises)

    def onset_envelope(self, n_fft: int = 2048, hop: int = 512) -> Array:
        """The mean of `onsets` over the bands."""
        return self.memo(("envelope", n_fft, hop), lambda: self.onsets(64, n_fft, hop).mean(axis=1))
