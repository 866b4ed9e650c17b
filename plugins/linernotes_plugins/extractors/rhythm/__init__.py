"""How the music moves in time."""

import attrs

import linernotes as ln
from linernotes_plugins.extractors.measures import Measured
from linernotes_plugins.extractors.rhythm import motion, pulse


@attrs.frozen(kw_only=True)
class Rhythm(Measured):
    """Tempo, pulse, attacks, repetition and motion."""

    name = "rhythm"
    version = "1"
    measures = (
        pulse.beat,
        pulse.steadiness,
        pulse.repetition,
        pulse.attacks,
        motion.band_motion,
        motion.spectral_motion,
    )


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Rhythm)
