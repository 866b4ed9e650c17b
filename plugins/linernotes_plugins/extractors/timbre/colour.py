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
NOTES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
DEEP_EDGES = (25, 55, 85)
_OCTAVES = np.log2(np.maximum(HERTZ, 25) / 440)
MOMENTS = np.vander(_OCTAVES, 3, increasing=True).astype(np.float32)
SUMS = np.hstack([BINS_TO_BANDS, boxes(HERTZ, DEEP_EDGES)]) > 0


@measure(
    *per_band(
        "{band} share",
        "Share of the energy in {where}",
        "{weight}",
        "plenty of {band}",
        "little weight in the {band}",
        "dB",
    ),
    feature(
        "sub-bass share",
        "Share of the energy from 25 to 55 Hz",
        "bass",
        "a rumbling sub-bass",
        "little sub-bass",
        "dB",
    ),
    feature(
        "deep bass share",
        "Share of the energy from 55 to 85 Hz",
        "bass",
        "a deep, heavy bass",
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
        "tone",
        "a bright sound",
        "a dark, warm sound",
        "Hz",
    ),
    feature(
        "width",
        "How many octaves the sound spreads around its centre",
        "texture",
        "a sound that reaches from bass to treble",
        "a sound that keeps to a narrow range",
        "octaves",
    ),
    feature(
        "density",
        "How many frequencies sound at once (log)",
        "texture",
        "a dense, full sound",
        "a sparse, pure sound",
    ),
    feature(
        "brightness spread",
        "How far brightness varies within a few seconds (log)",
        "tone",
        "bright and dark sounds in turn",
        "an evenly bright or dark tone",
    ),
    feature(
        "width spread",
        "How far the sound's width varies within a few seconds (log)",
        "tone",
        "a sound that opens out and narrows",
        "a sound that keeps the same range",
    ),
    feature(
        "density spread",
        "How far density varies within a few seconds (log)",
        "tone",
        "a texture that thickens and thins",
        "an even texture",
    ),
    feature(
        "brightness change",
        "How far brightness moves in 40 ms (log)",
        "tone",
        "a flickering tone",
        "a smooth, steady tone",
    ),
    feature(
        "width change",
        "How far the sound's width moves in 40 ms (log)",
        "tone",
        "a sound that opens out abruptly",
        "a sound with no sudden shifts",
    ),
    feature(
        "density change",
        "How far density moves in 40 ms (log)",
        "tone",
        "a texture that thickens abruptly",
        "a smooth, unbroken sound",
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
    """The one nearest the middle of the range, as a note. A4, at 440 Hz, is 57 semitones above C0."""
    semitones = round(12 * np.log2(min(frequencies, key=lambda f: abs(np.log(f / 1000))) / 440)) + 57
    return f"a tone that rings around {NOTES[semitones % 12]}{semitones // 12}"


def _coefficient(k: int) -> ln.Feature:
    """Coefficient k lays k half waves of a cosine on the mel bands, and weighs crests against troughs."""
    name = f"mfcc {k}"
    if k == 1:
        about = "Tilt of the spectrum towards the bass (cepstral coefficient 1)"
        return feature(
            name,
            about,
            "tone",
            "a rounded tone with a soft top end",
            "a crisp top end",
        )
    if k == 2:
        about = "Bass and treble against the midrange (cepstral coefficient 2)"
        return feature(name, about, "tone", "a scooped midrange", "a forward midrange")
    turns = np.interp(np.arange(k + 1) / k, np.linspace(0, 1, len(MEL_HERTZ)), MEL_HERTZ)
    crests, troughs = turns[::2], turns[1::2]
    about = f"Level near {_listed(crests)} against that near {_listed(troughs)} (cepstral coefficient {k})"
    return feature(name, about, "tone", _ring(crests), _ring(troughs), salience=0.25)


@measure(*(_coefficient(k) for k in range(1, COEFFICIENTS + 1)))
def cepstrum(passage: Passage) -> list[Any]:
    return [passage.cepstrum[:, 1 : COEFFICIENTS + 1].mean(axis=0)]
