"""MusicExtractor's tempo, beat loudness, onset rate and danceability."""

from __future__ import annotations

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.essentia.frames import RATE, algorithms, framed, spectra

SLOWEST, FASTEST = 40, 208


def rhythm(samples: ln.Array) -> dict[str, float]:
    """Tempo and beat loudness are missing where no beat is found."""
    es = algorithms()
    functions = _onset_functions(framed(samples, 1024))
    onsets = es.Onsets()(functions, [1, 1])
    tracker = es.TempoTapDegara(sampleRateODF=RATE / 1024, resample="x2", minTempo=SLOWEST, maxTempo=FASTEST)
    beats = tracker(_onset_functions(framed(samples, 2048, centred=False))[1])
    levels = es.BeatsLoudness(beats=beats)(samples)[0] if len(beats) else ()
    return {
        "onset_rate": len(onsets) * RATE / (512 * functions.shape[1]),
        "bpm": _tempo(beats) if len(beats) > 1 else np.nan,
        "beats_loud": float(np.mean(levels)) if len(levels) else np.nan,
        "danceability": es.Danceability()(samples)[0],
    }


def _onset_functions(frames: ln.Array) -> ln.Array:
    """Each frame's high-frequency content, and its distance from what the two frames before it predict.

    The prediction keeps each bin's magnitude and its advance in phase (Bello et al., 2004). Multiplying
    unit phasors gives it without an arctangent or a sine, which are most of Essentia's cost here.
    """
    hertz = np.fft.rfftfreq(frames.shape[1], 1 / RATE).astype(np.float32)
    expected = np.zeros(len(hertz), np.complex64)
    # Essentia measures phase from the middle of a frame, and starts from zero.
    phasor = np.resize(np.array([1, -1], np.complex64), len(hertz))
    parts = []
    for batch in spectra(frames, "hann"):
        magnitudes = np.abs(batch)
        phasors = batch * (1 / (magnitudes + np.float32(1e-30)))
        predicted = batch * phasors
        predicted[0] *= phasor.conj()
        predicted[1:] *= phasors[:-1].conj()
        batch[0] -= expected
        batch[1:] -= predicted[:-1]
        expected, phasor = predicted[-1], phasors[-1]
        parts.append([magnitudes @ hertz, np.abs(batch).sum(axis=1)])
    return np.concatenate(parts, axis=1)


def _tempo(beats: ln.Array) -> float:
    """The mean of the tempi between neighbouring beats that lie within 5 BPM of the commonest."""
    tempi = 60 / np.diff(beats)
    commonest = 2 * np.bincount(np.floor(tempi / 2 + 0.5).astype(int)).argmax()
    return float(tempi[np.abs(tempi - commonest) < 5].mean())
