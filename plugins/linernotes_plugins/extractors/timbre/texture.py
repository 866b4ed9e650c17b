"""Tones against noise, held notes against hits, smooth sound against grainy."""

from __future__ import annotations

from typing import Any

import numpy as np

from linernotes_plugins.extractors.measures import BANDS, measure, per_band
from linernotes_plugins.extractors.passage import (
    BAND_EDGES,
    BINS_TO_BANDS,
    NOISE,
    RATE,
    SPECTRUM_RATE,
    Passage,
    boxes,
)
from linernotes_plugins.extractors.series import decibels, fluctuation, lag, mean_products, skewness

HOLDS = {"120 ms": 0.12, "1 s": 1.0}
HOLD_PHRASES = {
    "120 ms": ("held notes in the {band}", "short or wavering sounds in the {band}"),
    "1 s": ("long or returning notes in the {band}", "few long notes in the {band}"),
}
GRAIN_WINDOW = 128
GRAIN_BANDS = boxes(np.fft.rfftfreq(GRAIN_WINDOW, 1 / RATE), BAND_EDGES[3:])
GRAIN_EDGES = (16, 32, 63)
GRAINS = {"flutter": "16 to 32", "rattle": "32 to 63"}


@measure(
    *per_band(
        "{band} peakiness",
        "How far partials stand out from the sound between them in {where}",
        "texture",
        "clear, ringing notes in the {band}",
        "a blurred or noisy sound in the {band}",
        "dB",
    ),
    *(
        each
        for time, phrases in HOLD_PHRASES.items()
        for each in per_band(
            f"{{band}} hold {time}",
            f"How alike the partials in {{where}} are {time} later",
            "texture",
            *phrases,
        )
    ),
)
def partials(passage: Passage) -> list[Any]:
    fine = passage.partials
    variance = mean_products(fine, fine) @ BINS_TO_BANDS + 0.003
    lags = [lag(seconds, fine, SPECTRUM_RATE) for seconds in HOLDS.values()]
    holds = [mean_products(fine[k:], fine[:-k]) @ BINS_TO_BANDS / variance for k in lags]
    return [np.sqrt(variance) * 20 / np.log(10), holds]


@measure(
    *per_band(
        "{band} percussive",
        "Share of {where} that is brief and broad, like a drum hit",
        "drums",
        "percussive hits in the {band}",
        "little percussion in the {band}",
        "dB",
    ),
    *per_band(
        "{band} harmonic",
        "Share of {where} that is lasting and narrow, like a held note",
        "texture",
        "ringing, pitched sound in the {band}",
        "little pitched sound in the {band}",
    ),
)
def percussion(passage: Passage) -> list[Any]:
    spectrum, k = passage.magnitudes, 2
    sums = np.zeros((4, spectrum.shape[1] - 4), np.float32)
    for start in range(0, len(spectrum) - 2 * k, 64):
        block = spectrum[start : start + 64 + 2 * k]
        now = block[k:-k]
        # The least of three neighbours does the work of the usual median filters at a fraction of their cost.
        lasting = np.minimum(np.minimum(block[2 * k :], block[: -2 * k]), now)[:, 2:-2]
        broad = np.minimum(np.minimum(now[:, 4:], now[:, :-4]), now[:, 2:-2])
        both = np.minimum(lasting, broad)
        sums += [part.sum(axis=0) for part in (broad, lasting, both, now[:, 2:-2])]
    broad, lasting, both, total = sums @ BINS_TO_BANDS[2:-2]
    percussive, harmonic = (broad - both) / total, (lasting - both) / total
    return [decibels(percussive, 1e-3), harmonic]


@measure(
    *(
        each
        for grain, rates in GRAINS.items()
        for each in per_band(
            f"{{band}} {grain}",
            f"How much the level of {{where}} wavers {rates} times a second",
            "tone",
            "a rough edge in the {band}",
            "a smooth, clean tone in the {band}",
            "dB",
            bands=BANDS[3:],
        )
    ),
    *per_band(
        "{band} snap",
        "How much faster {where} rises than it falls, over 8 ms",
        "attack",
        "crisp attacks in the {band}",
        "soft attacks in the {band}",
        bands=BANDS[3:],
    ),
)
def grain(passage: Passage) -> list[Any]:
    power = passage.scratch.power(GRAIN_WINDOW, GRAIN_WINDOW) @ GRAIN_BANDS
    level = decibels(power, NOISE * GRAIN_WINDOW * 3 / 8)
    return [
        decibels(fluctuation(level, GRAIN_EDGES, RATE / GRAIN_WINDOW), 1e-2).mean(axis=0),
        skewness(np.diff(level, axis=0)),
    ]
