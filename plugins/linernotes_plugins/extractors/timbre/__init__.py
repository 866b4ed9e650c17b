"""The colour of the sound."""

from __future__ import annotations

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.measures import TINY, Measured, feature, measure

BANDS = ("sub-bass", "bass", "low mids", "mids", "upper mids", "treble")
EDGES = (2, 8, 20, 47, 116, 280, 700)


@measure(
    *(feature(f"mfcc_{k}", f"Cepstral coefficient {k}", "tone colour", "", "") for k in range(1, 20)),
    *(
        feature(
            f"mfcc_{k}_spread",
            f"Spread of cepstral coefficient {k}",
            "variety of tone colour",
            "varied tone colour",
            "uniform tone colour",
        )
        for k in range(20)
    ),
    *(
        feature(
            f"mfcc_{k}_change",
            f"Change of cepstral coefficient {k}",
            "change of tone colour",
            "fast-changing tone colour",
            "slow-changing tone colour",
        )
        for k in range(20)
    ),
)
def cepstrum(audio: ln.Audio) -> list[ln.Array]:
    c = audio.mfcc()
    return [
        c.mean(axis=0)[1:],
        np.log(c.std(axis=0) + 0.1),
        np.log(np.abs(c[2:] - c[:-2]).mean(axis=0) + 0.1),
    ]


@measure(
    *(
        each
        for band in BANDS
        for each in (
            feature(
                f"{ln.snake_case(band)}_level",
                f"Level of the {band}",
                f"{band} level",
                f"strong {band}",
                f"weak {band}",
                "dB",
            ),
            feature(
                f"{ln.snake_case(band)}_noisiness",
                f"Spectral flatness of the {band}",
                "noisiness",
                f"noisy {band}",
                f"clear tones in the {band}",
                "dB",
            ),
            feature(
                f"{ln.snake_case(band)}_noisiness_spread",
                f"Spread of the flatness of the {band}",
                "tones and noise",
                f"tones and noise alternate in the {band}",
                f"even texture in the {band}",
                "dB",
            ),
            feature(
                f"{ln.snake_case(band)}_flux",
                f"Spectral change in the {band}",
                "sustain",
                f"restless {band}",
                f"sustained {band}",
            ),
        )
    )
)
def bands(audio: ln.Audio) -> list[list[float]]:
    rows = []
    for low, high in zip(EDGES, EDGES[1:]):
        part = audio.spectrogram()[:, low:high] + np.float32(1e-3)
        mean = part.mean(axis=1)
        flat = 20 * (np.log10(part).mean(axis=1) - np.log10(mean))
        flux = np.abs(part[2:] - part[:-2]).mean() / (mean.mean() + TINY)
        rows.append([20 * np.log10(mean.mean()), flat.mean(), flat.std(), flux])
    return rows


@attrs.frozen(kw_only=True)
class Timbre(Measured):
    """Tone colour, texture and dynamics."""

    name = "timbre"
    version = "0.1"
    measures = (cepstrum, bands)


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Timbre)
