"""Tempo, metre, steadiness, repetition and attacks."""

from __future__ import annotations

from typing import Any

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.measures import feature, measure, per_band
from linernotes_plugins.extractors.passage import FRAME_RATE, MELS_TO_BANDS, Passage
from linernotes_plugins.extractors.series import FOUR_SECONDS, autocovariance, normalised, spread

TEMPOS = np.geomspace(40, 240, 720)
# Of a tempo, its half and its double, listeners tap the one nearest to about 120.
PREFERENCE = np.exp(-0.5 * np.log2(TEMPOS / 120) ** 2)
METRE = (
    (
        1 / 4,
        "sixteenths",
        "a quarter of a beat",
        "rhythm",
        "running sixteenth notes",
        "few sixteenth notes",
    ),
    (1 / 3, "triplets", "a third of a beat", "groove", "a triplet feel", "no triplet feel"),
    (1 / 2, "eighths", "half a beat", "rhythm", "even eighth notes", "few even eighth notes"),
    (2 / 3, "shuffle", "two thirds of a beat", "groove", "a swung, shuffling feel", "a straight feel"),
    (
        3 / 4,
        "dotted",
        "three quarters of a beat",
        "groove",
        "dotted or sixteenth-note figures",
        "few dotted figures",
    ),
    (1, "beat", "one beat", "beat", "a clear, steady beat", "a faint or free beat"),
    (
        3 / 2,
        "offbeats",
        "a beat and a half",
        "groove",
        "notes on the offbeats",
        "few notes on the offbeats",
    ),
    (2, "two beats", "two beats", "beat", "a pattern that repeats every two beats", "no two-beat pattern"),
    (
        3,
        "three beats",
        "three beats",
        "beat",
        "a pattern that repeats every three beats",
        "no three-beat pattern",
    ),
    (
        4,
        "four beats",
        "four beats",
        "beat",
        "a pattern that repeats every four beats",
        "no four-beat pattern",
    ),
)
# Variances of rises in dB and in loudness, under which a held tone's ripple would pass for a pulse.
FAINT_ONSETS, FAINT_ATTACKS = 0.01, 1e-5


def _frames(seconds: float) -> int:
    return round(seconds * FRAME_RATE)


def _at(correlation: ln.Array, lags: ln.Array) -> ln.Array:
    return np.interp(lags, np.arange(len(correlation)), correlation, right=0)


@measure(
    feature(
        "tempo",
        "Beats a minute; it may be half or double what a listener would tap",
        "tempo",
        "a fast tempo",
        "a slow tempo",
        "BPM",
        neutral=(95, 120),  # From andante to allegro.
    ),
    *(
        feature(name, f"How regularly an attack follows another after {gap}", *rest)
        for _, name, gap, *rest in METRE
    ),
    typical=True,
)
def beat(passage: Passage) -> list[Any]:
    correlation = normalised(autocovariance(passage.onsets, 2 * FOUR_SECONDS), FAINT_ONSETS).mean(axis=0)
    periods = 60 * FRAME_RATE / TEMPOS
    # A true beat recurs at its multiples too, which also place it more finely than one frame.
    own, double, bar = (_at(correlation, k * periods) for k in (1, 2, 4))
    # They alone do not make a tempo, though: something must happen on the beat itself.
    support = own + np.minimum(double / 2 + bar / 4, 2 * np.maximum(own, 0) + 0.1)
    best = np.argmax(np.maximum(support, 1e-3) * PREFERENCE)
    return [TEMPOS[best], _at(correlation, periods[best] * np.array([row[0] for row in METRE]))]


@measure(
    *per_band(
        "{band} pulse",
        "How regularly attacks in {where} recur after 0.3 to 1 s",
        "beat",
        "a strong, steady pulse in the {band}",
        "no steady pulse in the {band}",
    ),
    feature(
        "pulse",
        "How regularly attacks recur after 0.3 to 1 s",
        "beat",
        "a strong, steady pulse",
        "no steady pulse",
    ),
    *per_band(
        "{band} pattern",
        "How regularly attacks in {where} recur after 1 to 2 s",
        "beat",
        "a recurring rhythm in the {band}",
        "no recurring rhythm in the {band}",
    ),
    feature(
        "pattern",
        "How regularly attacks recur after 1 to 2 s",
        "beat",
        "a recurring rhythm",
        "no recurring rhythm",
    ),
    feature(
        "quick pulse",
        "How regularly attacks recur after 0.1 to 0.3 s",
        "rhythm",
        "quick, even notes",
        "no quick, even notes",
    ),
)
def steadiness(passage: Passage) -> list[Any]:
    bands = normalised(autocovariance(passage.attacks, FOUR_SECONDS), FAINT_ATTACKS)
    whole = normalised(autocovariance(passage.onsets, FOUR_SECONDS), FAINT_ONSETS)

    def peak(correlation: ln.Array, low: float, high: float) -> ln.Array:
        return correlation[..., _frames(low) : _frames(high) + 1].max(axis=-1).mean(axis=-1)

    return [
        *(peak(each, *span) for span in ((0.3, 1), (1, 2)) for each in (bands, whole)),
        peak(whole, 0.1, 0.3),
    ]


@measure(
    *per_band(
        "{band} repetition",
        "How exactly the sounds in {where} come again within 4 s",
        "beat",
        "a looping, repeated part in the {band}",
        "little exact repetition in the {band}",
    ),
)
def repetition(passage: Passage) -> list[Any]:
    steps = passage.loudness[2:] - passage.loudness[:-2]
    covariance = autocovariance(steps, 2 * FOUR_SECONDS, MELS_TO_BANDS)
    return [normalised(covariance, FAINT_ATTACKS)[..., _frames(0.25) :].max(axis=-1).mean(axis=-1)]


@measure(
    feature(
        "onset rate",
        "Audible attacks a second",
        "rhythm",
        "busy playing, with many notes",
        "unhurried playing, with few notes",
        "per second",
    ),
    feature(
        "clear onset rate",
        "Clear attacks a second",
        "rhythm",
        "many clearly struck notes",
        "few clearly struck notes",
        "per second",
    ),
    feature(
        "hard onset rate", "Hard attacks a second", "attack", "many hard hits", "few hard hits", "per second"
    ),
    feature(
        "attack length",
        "How long the level keeps rising in an attack",
        "attack",
        "slow, soft attacks",
        "short, sharp attacks",
    ),
    *per_band(
        "{band} accent",
        "How far the attacks in {where} stand out from its other movement (log)",
        "attack",
        "marked accents in the {band}",
        "no marked accents in the {band}",
    ),
)
def attacks(passage: Passage) -> list[Any]:
    onsets = passage.onsets
    inner = onsets[1:-1]
    heights = inner[(inner > onsets[2:]) & (inner >= onsets[:-2])] - np.median(onsets)
    rates = [np.count_nonzero(heights > rise) * FRAME_RATE / len(onsets) for rise in (0.5, 1.5, 3)]
    centred = onsets - onsets.mean()
    length = centred[2:] @ centred[:-2] / (centred @ centred + FAINT_ONSETS * len(onsets))
    accents = spread(passage.attacks) / (passage.attacks.mean(axis=0) + FAINT_ATTACKS**0.5)
    return [rates, length, np.log(accents + 0.1)]
