"""MusicExtractor's own results, as a mean and a deviation of everything that it follows over time."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.essentia.descriptors import DESCRIPTORS
from linernotes_plugins.extractors.essentia.frames import RATE, algorithms, replay_gain

# After the replay gain, this keeps every frame above the level at which Essentia adds unseeded noise.
DITHER = 2e-5
SCALES = {"barkbands": ("Bark", 27), "erbbands": ("ERB", 40), "melbands": ("mel", 40)}
SHAPES = {"crest": "peakiness", "flatness_db": "flatness in dB", "kurtosis": "kurtosis (heavy tails)",
          "skewness": "lean towards low frequencies", "spread": "width"}  # fmt: skip

# A key of MusicExtractor's, its number of values, and their meaning; {} is a value's number, from 1.
OVER_TIME = [
    *((f"lowlevel.{key}", n, f"energy in {scale} band {{}} of {n}") for key, (scale, n) in SCALES.items()),
    *(
        (f"lowlevel.{key}_{shape}", 1, f"{meaning} of the spectrum in {scale} bands")
        for key, (scale, _) in SCALES.items()
        for shape, meaning in SHAPES.items()
    ),
    *(
        (
            key.removesuffix(".mean"),
            1,
            f"measure of {feature.description[0].lower()}{feature.description[1:]}",
        )
        for key, feature in DESCRIPTORS.items()
        if key.endswith(".mean")
    ),
    *((f"lowlevel.silence_rate_{n}dB", 1, f"share of frames below Essentia's -{n} dB") for n in (20, 30, 60)),
    ("lowlevel.melbands128", 128, "energy in mel band {} of 128"),
    ("lowlevel.dissonance", 1, "roughness of partials that lie close together"),
    ("lowlevel.hfc", 1, "high-frequency content"),
    ("lowlevel.loudness_ebu128.momentary", 1, "loudness over 0.4 s (EBU R 128)"),
    ("lowlevel.loudness_ebu128.short_term", 1, "loudness over 3 s (EBU R 128)"),
    ("lowlevel.spectral_contrast_coeffs", 6, "contrast of peaks and valleys in band {} of 6"),
    ("lowlevel.spectral_contrast_valleys", 6, "level of the spectrum's valleys in band {} of 6"),
    ("lowlevel.spectral_energy", 1, "energy of the spectrum"),
    ("lowlevel.spectral_rms", 1, "root mean square of the spectrum"),
    ("lowlevel.spectral_kurtosis", 1, "kurtosis (heavy tails) of the spectrum"),
    ("lowlevel.spectral_skewness", 1, "lean of the spectrum towards low frequencies"),
    ("lowlevel.spectral_strongpeak", 1, "prominence of the spectrum's highest peak"),
    ("rhythm.beats_loudness_band_ratio", 6, "share of the beats' energy in band {} of 6"),
    ("tonal.chords_strength", 1, "likeness of the sound to a major or minor chord"),
    ("tonal.hpcp", 36, "strength of pitch class {} of 36, counted from A"),
    ("tonal.hpcp_crest", 1, "dominance of the strongest pitch class"),
    ("tonal.hpcp_entropy", 1, "evenness of the pitch classes"),
]
PER_TRACK = [
    *((key, 1, feature.description) for key, feature in DESCRIPTORS.items() if not key.endswith(".mean")),
    *(
        (f"rhythm.bpm_histogram_{rank}_peak_{part}", 1, f"{meaning} the {rank} peak among the tempi heard")
        for rank, part, meaning in (
            ("first", "bpm", "The tempo of"),
            ("first", "weight", "The weight of"),
            ("second", "bpm", "The tempo of"),
            ("second", "weight", "The weight of"),
            ("second", "spread", "The spread around"),
        )
    ),
    *(
        (f"tonal.key_{profile}.strength", 1, f"How clearly the track is in one key, by the {profile} profile")
        for profile in ("edma", "krumhansl", "temperley")
    ),
    ("lowlevel.mfcc.mean", 13, "Average shape of the mel spectrum: coefficient {} of 13 (MFCC)"),
    ("lowlevel.gfcc.mean", 13, "Average shape of the ERB spectrum: coefficient {} of 13 (GFCC)"),
    ("lowlevel.loudness_ebu128.integrated", 1, "The loudness of the whole track (EBU R 128)"),
    ("lowlevel.loudness_ebu128.loudness_range", 1, "The range from quiet to loud passages (EBU R 128)"),
    ("rhythm.beats_count", 1, "The number of beats"),
    ("tonal.chords_histogram", 24, "The share of chord {} of 24, round the circle of fifths from the key"),
    ("tonal.thpcp", 36, "The strength of pitch class {} of 36, counted from the strongest"),
    ("tonal.tuning_frequency", 1, "The frequency to which A is tuned"),
    ("tonal.tuning_diatonic_strength", 1, "How well the pitches fit a diatonic scale"),
    ("tonal.tuning_equal_tempered_deviation", 1, "How far the pitches lie from equal temperament"),
    ("tonal.tuning_nontempered_energy_ratio", 1, "The share of energy between the tempered pitches"),
]


def _entries() -> Iterator[tuple[str, int, str]]:
    for key, size, meaning in OVER_TIME:
        yield f"{key}.mean", size, f"Average {meaning}"
        yield f"{key}.stdev", size, f"Variation in the {meaning}"
    yield from PER_TRACK


@cache
def full_features() -> tuple[ln.Feature, ...]:
    """Those among the 22 descriptors keep their names; the others have MusicExtractor's."""
    families = {"lowlevel": "timbre", "rhythm": "rhythm", "tonal": "harmony"}
    return tuple(
        DESCRIPTORS.get(key)
        or ln.Feature(
            ln.snake_case(key.partition(".")[2]) + (f"_{number}" if size > 1 else ""),
            meaning.format(number),
            family="dynamics" if "ebu128" in key or "silence" in key else families[key.partition(".")[0]],
            idea=key.split(".")[1].replace("_", " "),
        )
        for key, size, meaning in _entries()
        for number in range(1, size + 1)
    )


def full_values(samples: ln.Array) -> dict[str, float]:
    from scipy.io import wavfile

    es = algorithms()
    gain = replay_gain(es.EqualLoudness()(np.clip(samples, -1, 1)))
    noise = np.random.default_rng(0).standard_normal(len(samples), np.float32)
    extractor = es.MusicExtractor(lowlevelSilentFrames="keep", tonalSilentFrames="keep")
    # MusicExtractor reads only files. A plain one of ours spares it the user's formats and tags.
    with tempfile.TemporaryDirectory() as folder:
        wavfile.write(path := Path(folder, "audio.wav"), RATE, samples + DITHER / gain * noise)
        results = extractor(str(path))[0]
    found = set(results.descriptorNames())
    values = [np.ravel(results[key]) if key in found else [np.nan] * size for key, size, _ in _entries()]
    return dict(zip((feature.name for feature in full_features()), np.concatenate(values), strict=True))
