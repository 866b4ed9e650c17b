"""The handcrafted branch: cepstral, mel and rhythm descriptors of the whole track."""

from __future__ import annotations

from functools import cache
from typing import ClassVar

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.measures import feature

FRAME_RATE = 22_050 / 512
TINY = 1e-12
COEFFICIENTS, BANDS = 20, 32
# Beat periods in frames, from 258 down to 40 beats a minute.
LAGS = np.arange(10, 65)
LAG_GROUPS = 11


def repetition(envelope: ln.Array) -> ln.Array:
    """The onset envelope's autocorrelation at each of `LAGS`."""
    centred = envelope - envelope.mean()
    spectrum = np.fft.rfft(centred, 1 << (len(centred) + int(LAGS[-1])).bit_length())
    return np.fft.irfft(np.abs(spectrum) ** 2)[LAGS] / (centred @ centred + TINY)


def pulse(envelope: ln.Array) -> list[float]:
    """Tempo in beats a minute, the strength of that pulse, and attacks a second."""
    strengths, tempi = repetition(envelope), 60 * FRAME_RATE / LAGS
    # A bar repeats as well as a beat does, so tempi near 120 are favoured.
    best = np.argmax(strengths * np.exp(-0.5 * np.log2(tempi / 120) ** 2))
    middle = envelope[1:-1]
    attacks = (
        (middle > envelope[:-2]) & (middle >= envelope[2:]) & (middle > envelope.mean() + envelope.std())
    )
    return [tempi[best], strengths[best], attacks.sum() * FRAME_RATE / len(envelope)]


def change(frames: ln.Array) -> ln.Array:
    """Each column's mean absolute step from frame to frame."""
    return np.abs(np.diff(frames, axis=0)).mean(axis=0)


@attrs.frozen(kw_only=True)
class Handcrafted(ln.Extractor):
    """MFCC, mel-band and rhythm summaries: the handcrafted branch of the fusion network."""

    name: ClassVar[str] = "handcrafted"

    def features(self) -> tuple[ln.Feature, ...]:
        return _features()

    def extract(self, audio: ln.Audio) -> ln.Array:
        audio = audio.levelled()
        cepstrum, mel, envelope = audio.mfcc(COEFFICIENTS), audio.mel_db(BANDS), audio.onset_envelope()
        parts = [
            *(cepstrum.mean(axis=0), cepstrum.std(axis=0), change(cepstrum)),
            *(mel.mean(axis=0), mel.std(axis=0)),
            [*pulse(envelope), envelope.mean(), envelope.std()],
            repetition(envelope).reshape(LAG_GROUPS, -1).max(axis=1),
        ]
        return np.concatenate(parts)


@cache
def _features() -> tuple[ln.Feature, ...]:
    cepstral = (
        ("mean", "Mean", "", ""),
        ("spread", "Spread", "varied tone colour", "uniform tone colour"),
        ("change", "Frame-to-frame change", "fast-changing tone colour", "slow-changing tone colour"),
    )
    result = [
        feature(f"mfcc_{k}_{key}", f"{word} of cepstral coefficient {k}", f"{key} of tone colour", high, low)
        for key, word, high, low in cepstral
        for k in range(COEFFICIENTS)
    ]
    centres = ln.Audio(np.zeros(1), 22_050).mel_frequencies(BANDS)
    for key, word, high, low in (("level", "Mean", "strong", "weak"), ("spread", "Spread", "varied", "even")):
        for k, hertz in enumerate(centres):
            part = "bass" if hertz < 300 else "mids" if hertz < 3000 else "treble"
            text = f"{word} of the level around {hertz:,.0f} Hz"
            result.append(
                feature(f"mel_{k}_{key}", text, f"{part} {key}", f"{high} {part}", f"{low} {part}", "dB")
            )
    result += [
        feature("tempo", "Tempo of the strongest pulse", "tempo", "fast", "slow", "BPM"),
        feature("pulse_strength", "Regularity of that pulse", "pulse", "steady pulse", "no steady pulse"),
        feature("attack_rate", "Attacks a second", "attacks", "many attacks", "few attacks", "Hz"),
        feature("attack_mean", "Mean rise in level", "attacks", "busy", "smooth", "dB"),
        feature("attack_spread", "Spread of the rises in level", "accents", "accented", "even", "dB"),
    ]
    for k, lags in enumerate(LAGS.reshape(LAG_GROUPS, -1) / FRAME_RATE):
        text = f"How well the attacks repeat after {lags[0]:.2f} to {lags[-1]:.2f} s"
        result.append(feature(f"repetition_{k}", text, "pulse", "repeating rhythm", "free rhythm"))
    return tuple(result)
