import numpy as np
import pytest
from scipy import fft, signal

import linernotes as ln

RATE = 22050
TIME = np.arange(2 * RATE) / RATE


def sine(pitch):
    return np.sin(2 * np.pi * 440 * 2 ** ((pitch - 69) / 12) * TIME)


def test_spectrogram_matches_scipy():
    audio = ln.Audio(np.random.default_rng(0).normal(size=2 * RATE), RATE)
    window = signal.get_window("hann", 2048)
    expected = [abs(fft.rfft(audio.samples[k : k + 2048] * window)) for k in range(0, 2 * RATE - 2047, 512)]
    assert audio.spectrogram().dtype == np.float32
    np.testing.assert_allclose(audio.spectrogram(), expected, atol=1e-3)
    np.testing.assert_allclose(audio.mfcc(), fft.dct(audio.mel_db(), norm="ortho")[:, :20], atol=1e-3)


def test_analyses_are_shared_and_read_only():
    audio = ln.Audio(sine(69), RATE)
    assert audio.mel() is audio.mel() and audio.at(16_000) is audio.at(16_000)
    assert audio.at(16_000).at(RATE) is audio
    with pytest.raises(ValueError, match="read-only"):
        audio.spectrogram()[0] = 0


def test_peaks_and_chroma_follow_the_tuning():
    audio = ln.Audio(sine(60.3) + sine(79.3) / 4, RATE)
    peaks = audio.peaks()
    assert peaks.pitches[peaks.frames == 5] == pytest.approx([60.3, 79.3], abs=0.01)
    assert peaks.tuning == pytest.approx(0.3, abs=0.01)
    plain, compressed = audio.chroma()[5], audio.chroma(exponent=0.5)[5]
    assert list(np.flatnonzero(plain)) == [0, 7]
    assert compressed[7] / compressed[0] == pytest.approx((plain[7] / plain[0]) ** 0.5, rel=0.01)


def test_the_onset_envelope_peaks_at_the_onset():
    envelope = ln.Audio(sine(69) * (TIME > 1), RATE).onset_envelope()
    assert (envelope.argmax() * 512 + 2048) / RATE == pytest.approx(1, abs=0.05)


def test_levelling_keeps_rests_and_drops_longer_silence():
    rest, gap = np.zeros(RATE), np.zeros(3 * RATE)
    levelled = ln.Audio(np.concatenate([gap, sine(69), rest, sine(69), gap, sine(69)]) / 50, RATE).levelled()
    assert levelled.duration == pytest.approx(7, abs=0.05)
    assert levelled.samples.std() == pytest.approx(0.1, rel=1e-3)
    with pytest.raises(ln.AudioError, match="silent"):
        ln.Audio(gap, RATE).levelled()
