"""Pulse and attacks."""

from __future__ import annotations

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.measures import TINY, Measured, feature, measure

BANDS = {"bass": slice(0, 4), "low mids": slice(4, 14), "mids": slice(14, 36), "treble": slice(36, 56)}
RATES = (0.5, 1, 2, 4, 8, 16)


@measure(
    *(
        each
        for band in BANDS
        for each in (
            feature(
                f"{ln.snake_case(band)}_attack",
                f"Mean rise in level in the {band}",
                "attacks",
                f"busy {band}",
                f"smooth {band}",
            ),
            feature(
                f"{ln.snake_case(band)}_accent",
                f"How far attacks stand out in the {band}",
                "accents",
                f"sharp accents in the {band}",
                f"soft attacks in the {band}",
            ),
            feature(
                f"{ln.snake_case(band)}_pulse",
                f"Regularity of the attacks in the {band}",
                "pulse",
                f"steady pulse in the {band}",
                f"no steady pulse in the {band}",
            ),
            feature(
                f"{ln.snake_case(band)}_period",
                f"Strongest period in the {band}",
                "pace",
                f"slow pattern in the {band}",
                f"quick pattern in the {band}",
                "s",
            ),
            *(
                feature(
                    f"{ln.snake_case(band)}_motion_{k}",
                    f"Fluctuation of the {band} at {RATES[k]} to {RATES[k + 1]} Hz",
                    f"{band} motion",
                    f"pulsing {band}",
                    f"level {band}",
                )
                for k in range(5)
            ),
        )
    )
)
def pulse(audio: ln.Audio) -> list[list[float]]:
    rows, rate = [], audio.sample_rate / 512
    for part in BANDS.values():
        onsets, level = audio.onsets()[:, part].mean(axis=1), audio.mel_db()[:, part].mean(axis=1)
        size = 1 << (len(onsets) + 256).bit_length()
        lags = np.fft.irfft(np.abs(np.fft.rfft(onsets - onsets.mean(), size)) ** 2)
        lags = lags[10:90] / (lags[0] + TINY)
        power = np.abs(np.fft.rfft(level - level.mean(), size)) ** 2 / (size * len(level))
        motion = np.add.reduceat(power, (np.array(RATES) * size / rate).astype(int))[:-1]
        accent = onsets.std() / (onsets.mean() + TINY)
        rows.append(
            [onsets.mean(), accent, lags.max(), (lags.argmax() + 10) / rate, *np.log10(motion + 1e-4)]
        )
    return rows


@attrs.frozen(kw_only=True)
class Rhythm(Measured):
    """Tempo, pulse, attacks and fluctuation."""

    name = "rhythm"
    version = "0.1"
    measures = (pulse,)


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Rhythm)
