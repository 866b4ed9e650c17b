"""Where in the spectrum the sound lies."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.measures import feature, measure, per_band
from linernotes_plugins.extractors.passage import BINS_TO_BANDS, HERTZ, MEL_HERTZ, Passage, boxes
from linernotes_plugins.extractors.series import FOUR_SECONDS, decibels, mean_products, spread

COEFFICIENTS = 12
DEEP_EDGES = (25, 55, 85)
_OCTAVES = np.log2(np.maximum(HERTZ, 25) / 440)
MOMENTS = np.vander(_OCTAVES, 3, increasing=True).astype(np.float32)
SUMS = np.hstack([BINS_TO_BANDS, boxes(HERTZ, DEEP_EDGES)]) > 0


@measure(
    *per_band(
        "{band} share",
        "Share of the energy in {where}",
        "weight of the {region}",
        "strong {band}",
        "weak {band}",
        "dB",
    ),
    feature(
        "sub-bass share",
        "Share of the energy from 25 to 55 Hz",
        "weight of the bass",
        "strong sub-bass",
        "little sub-bass",
        "dB",
    ),
    feature(
        "deep bass share",
        "Share of the energy from 55 to 85 Hz",
        "weight of the bass",
        "strong deep bass",
        "little deep bass",
        "dB",
    ),
)
def balance(passage: Passage) -> list[Any]:
    power = mean_products(passage.magnitudes, passage.magnitudes)
    return [decibels(power @ SUMS / power.sum())]


@measure(
    feature(
        "brightness",
        "The spectrum's centre of gravity on a scale of pitch",
        "brightness",
        "bright sound",
        "dark sound",
        "Hz",
    ),
    feature(
        "width",
        "How many octaves the sound spreads around its centre",
        "fullness",
        "sound spread from bass to treble",
        "sound within a narrow range",
        "octaves",
    ),
    feature(
        "density",
        "How many frequencies sound at once (log)",
        "fullness",
        "dense, full sound",
        "sparse, pure sound",
    ),
    feature(
        "brightness spread",
        "How far brightness varies within a few seconds (log)",
        "variety of tone colour",
        "brightness that varies widely",
        "even brightness",
    ),
    feature(
        "width spread",
        "How far the sound's width varies within a few seconds (log)",
        "variety of tone colour",
        "sound that opens out and narrows",
        "sound of even width",
    ),
    feature(
        "density spread",
        "How far density varies within a few seconds (log)",
        "variety of tone colour",
        "sound that thickens and thins",
        "sound of even density",
    ),
    feature(
        "brightness change",
        "How far brightness moves in 40 ms (log)",
        "fast changes of tone colour",
        "flickering brightness",
        "smooth brightness",
    ),
    feature(
        "width change",
        "How far the sound's width moves in 40 ms (log)",
        "fast changes of tone colour",
        "sound that opens out abruptly",
        "sound that keeps its width from moment to moment",
    ),
    feature(
        "density change",
        "How far density moves in 40 ms (log)",
        "fast changes of tone colour",
        "sound that thickens abruptly",
        "sound that keeps its density from moment to moment",
    ),
)
def shape(passage: Passage) -> list[Any]:
    total, first, second = (passage.magnitudes @ MOMENTS).T
    centre = first / total
    width = np.sqrt(np.maximum(second / total - centre**2, 0))
    power = np.einsum("ij,ij->i", passage.magnitudes, passage.magnitudes)
    frames = np.column_stack([centre, width, np.log(total**2 / power)])
    means, change = frames.mean(axis=0), np.abs(np.diff(frames, axis=0)).mean(axis=0)
    return [
        440 * 2 ** means[0],
        means[1:],
        np.log(spread(frames, FOUR_SECONDS // 2) + 0.01),
        np.log(change + 0.003),
    ]


def _listed(frequencies: Iterable[float]) -> str:
    *others, last = (f"{float(f'{hertz:.2g}'):g}" for hertz in sorted(frequencies))
    return f"{', '.join(others)} and {last} Hz"


def _ring(frequencies: ln.Array) -> str:
    """A reason has room for the two that lie nearest the middle of the range."""
    return f"resonances near {_listed(sorted(frequencies, key=lambda f: abs(np.log(f / 1000)))[:2])}"


def _coefficient(k: int) -> ln.Feature:
    """Coefficient k lays k half waves of a cosine on the mel bands, and weighs crests against troughs."""
    name = f"mfcc {k}"
    if k == 1:
        about = "Tilt of the spectrum towards the bass (cepstral coefficient 1)"
        return feature(
            name,
            about,
            "brightness",
            "mellow tone that falls away in the treble",
            "tone that stays strong up to the treble",
        )
    if k == 2:
        about = "Bass and treble against the midrange (cepstral coefficient 2)"
        return feature(name, about, "weight of the midrange", "scooped midrange", "forward midrange")
    turns = np.interp(np.arange(k + 1) / k, np.linspace(0, 1, len(MEL_HERTZ)), MEL_HERTZ)
    crests, troughs = turns[::2], turns[1::2]
    about = f"Level near {_listed(crests)} against that near {_listed(troughs)} (cepstral coefficient {k})"
    return feature(name, about, "resonances", _ring(crests), _ring(troughs))


@measure(*(_coefficient(k) for k in range(1, COEFFICIENTS + 1)))
def cepstrum(passage: Passage) -> list[Any]:
    return [passage.cepstrum[:, 1 : COEFFICIENTS + 1].mean(axis=0)]
