"""librosa's usual features, from one STFT and one CQT where each would otherwise make its own."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from functools import cache

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.librosa_support import load_librosa

NOTES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
RATE, FRAME, HOP = 22050, 2048, 512
CQT_BINS = 36
TEMPO_LAGS = 384


@attrs.frozen(kw_only=True)
class Librosa(ln.Extractor):
    """The mean and deviation of librosa's chroma, MFCC, spectral, tonnetz and tempogram features."""

    name = "librosa"

    def features(self) -> Sequence[ln.Feature]:
        return _features()

    def extract(self, audio: ln.Audio) -> ln.Array:
        with warnings.catch_warnings():
            # Both describe short or pitchless audio, for which librosa's values are still defined.
            warnings.filterwarnings("ignore", "n_fft=.* is too large|Trying to estimate tuning")
            parts = _frames(audio.at(RATE).samples)
            return np.concatenate([summary(part, axis=1) for part in parts for summary in (np.mean, np.std)])


def _frames(y: ln.Array) -> Iterator[ln.Array]:
    """Each feature's frames, in the order of `_rows`."""
    librosa = load_librosa()
    f = librosa.feature
    magnitude = np.abs(librosa.stft(y))
    power = magnitude**2
    yield f.chroma_stft(S=power, tuning=_tuning(power, 12))
    tuning = _tuning(magnitude, CQT_BINS)
    cqt = np.abs(librosa.cqt(y, n_bins=7 * CQT_BINS, bins_per_octave=CQT_BINS, tuning=tuning))
    yield (chroma := f.chroma_cqt(C=cqt))
    yield f.chroma_cens(C=cqt)
    mel = librosa.power_to_db(_mel_bank() @ power)
    yield f.mfcc(S=mel)
    yield from _centroid_and_bandwidth(magnitude)
    yield f.spectral_contrast(S=magnitude)
    yield f.spectral_rolloff(S=magnitude)
    yield _line_fit() @ magnitude
    yield f.tonnetz(chroma=chroma)
    tempogram = f.tempogram(onset_envelope=librosa.onset.onset_strength(S=mel))
    # The window makes the last lag zero, and scaling would blow its rounding error up into a feature.
    tempogram[-1] = 0
    yield tempogram
    yield f.rms(y=y)
    yield f.spectral_flatness(S=magnitude)
    yield _crossing_rate(y)


def _tuning(spectrogram: ln.Array, bins_per_octave: int) -> float:
    """`librosa.estimate_tuning`, spared the bins above 4 kHz, in which it looks for no peak."""
    size = 768
    return load_librosa().estimate_tuning(
        S=spectrogram[: size // 2 + 1],
        sr=RATE * size / FRAME,
        n_fft=size,
        bins_per_octave=bins_per_octave,
        ref=lambda _, axis: spectrogram.max(axis=axis),
    )


def _centroid_and_bandwidth(magnitude: ln.Array) -> tuple[ln.Array, ln.Array]:
    total, first, second = np.fft.rfftfreq(FRAME, 1 / RATE) ** np.arange(3)[:, None] @ magnitude
    total[total == 0] = 1
    centroid = first / total
    return centroid[None], np.sqrt(np.maximum(second / total - centroid**2, 0))[None]


def _crossing_rate(y: ln.Array) -> ln.Array:
    """librosa's zero-crossing rate, from one pass over the samples instead of four."""
    negative = np.pad(y, FRAME // 2, mode="edge") < -1e-10
    crossings = np.flatnonzero(negative[1:] != negative[:-1])
    starts = np.arange(0, len(y) + 1, HOP)
    return (np.searchsorted(crossings, starts + FRAME - 1) - np.searchsorted(crossings, starts))[None] / FRAME


@cache
def _mel_bank() -> ln.Array:
    return load_librosa().filters.mel(sr=RATE, n_fft=FRAME)


@cache
def _line_fit() -> ln.Array:
    """The matrix that gives the slope and intercept of a spectrum's least-squares line."""
    return np.linalg.pinv(np.vander(np.fft.rfftfreq(FRAME, 1 / RATE), 2))


def _rows() -> Iterator[tuple[str, str, str, dict[str, str]]]:
    """Each librosa function's name, family and unit, and the suffix and meaning of each of its rows."""
    chromas = {
        "stft": "in the spectrum",
        "cqt": "in the constant-Q spectrum",
        "cens": "smoothed over a second",
    }
    for kind, where in chromas.items():
        notes = {f"_{n.lower().replace('#', '_sharp')}": f"strength of the note {n}, {where}" for n in NOTES}
        yield f"chroma_{kind}", "pitch classes", "", notes
    shapes = {0: "overall level of the spectrum", 1: "weight of low over high frequencies"}
    yield "mfcc", "timbre", "", {
        f"_{k}": f"{shapes.get(k, f'pattern of {k / 2:g} ripples across the spectrum')} (MFCC {k})"
        for k in range(20)
    }  # fmt: skip
    yield "spectral_centroid", "timbre", "Hz", {"": "brightness (the spectrum's centre of mass)"}
    yield "spectral_bandwidth", "timbre", "Hz", {"": "width of the spectrum"}
    edges = [0, *(200 * 2**k for k in range(6)), RATE // 2]
    bands = {f"_{k}": f"height of peaks over valleys from {edges[k]} to {edges[k + 1]} Hz" for k in range(7)}
    yield "spectral_contrast", "timbre", "dB", bands
    yield "spectral_rolloff", "timbre", "Hz", {"": "frequency below which 85% of the spectrum lies"}
    line = {
        "_slope": "tilt of a line fitted to the spectrum",
        "_intercept": "height of that line in the bass",
    }
    yield "poly", "timbre", "", line
    yield "tonnetz", "pitch classes", "", {
        f"_{circle.replace(' ', '_')}_{axis}": f"harmony's place on the circle of {circle}s, along {axis}"
        for circle in ("fifth", "minor third", "major third")
        for axis in "xy"
    }  # fmt: skip
    step = HOP / RATE
    lags = {f"_{k}": f"recurrence of onsets after {k * step:.2f} s" for k in range(TEMPO_LAGS)}
    yield "tempogram", "rhythm", "", lags
    yield "rms", "dynamics", "", {"": "signal level (RMS)"}
    yield "spectral_flatness", "timbre", "", {"": "noisiness (flatness of the spectrum)"}
    yield "zero_crossing_rate", "timbre", "", {"": "rate at which the waveform crosses zero"}


@cache
def _features() -> tuple[ln.Feature, ...]:
    return tuple(
        ln.Feature(
            f"{name}{suffix}_{summary}",
            f"{opening} {meaning}",
            family=family,
            unit=unit,
            idea=f"{name.replace('_', ' ')}{variation}",
        )
        for name, family, unit, rows in _rows()
        for summary, opening, variation in (
            ("mean", "Average", ""),
            ("std", "Variation in the", " variation"),
        )
        for suffix, meaning in rows.items()
    )


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Librosa)
