"""The colour of the sound."""

import attrs

import linernotes as ln
from linernotes_plugins.extractors.measures import Measured
from linernotes_plugins.extractors.timbre import colour, dynamics, texture


@attrs.frozen(kw_only=True)
class Timbre(Measured):
    """Tone colour, texture and dynamics."""

    name = "timbre"
    version = "1"
    measures = (
        colour.balance,
        colour.shape,
        colour.cepstrum,
        texture.partials,
        texture.percussion,
        texture.grain,
        dynamics.loudness,
        dynamics.envelopes,
        dynamics.togetherness,
    )


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Timbre)
