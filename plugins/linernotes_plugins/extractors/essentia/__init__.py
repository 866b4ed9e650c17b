"""Essentia's descriptors, from audio that is already decoded."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

import linernotes as ln
from linernotes_plugins.extractors.essentia.chords import chord_rates
from linernotes_plugins.extractors.essentia.descriptors import DESCRIPTORS
from linernotes_plugins.extractors.essentia.frames import RATE, normalised
from linernotes_plugins.extractors.essentia.full import full_features, full_values
from linernotes_plugins.extractors.essentia.rhythm import rhythm
from linernotes_plugins.extractors.essentia.spectral import dynamics, spectral, weighted_spectral


@attrs.frozen(kw_only=True)
class Essentia(ln.Extractor):
    """22 descriptors of timbre, dynamics, rhythm and chords, with the values of Essentia's MusicExtractor.

    `full` gives MusicExtractor's whole set instead. `length=False` leaves out the track's length, which
    can tell how a collection was cut rather than how it sounds.
    """

    name = "essentia"
    requires = ("essentia",)
    extra = "essentia"
    sample_rate = RATE

    full: bool = False
    length: bool = True

    def features(self) -> Sequence[ln.Feature]:
        features = full_features() if self.full else DESCRIPTORS.values()
        return [feature for feature in features if self.length or feature.name != "length"]

    def extract(self, audio: ln.Audio) -> dict[str, float]:
        try:
            values = (full_values if self.full else _descriptors)(audio.at(RATE).samples)
        except RuntimeError as error:
            raise ln.AudioError(f"Essentia cannot analyse it: {error}") from error
        values["length"] = (audio.start is None and audio.file_seconds) or audio.duration
        return {feature.name: values[feature.name] for feature in self.features()}


def _descriptors(samples: ln.Array) -> dict[str, float]:
    plain, weighted = normalised(samples)
    return (
        spectral(plain) | weighted_spectral(weighted) | dynamics(plain) | rhythm(plain) | chord_rates(plain)
    )


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Essentia)
