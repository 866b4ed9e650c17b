"""A reason in plain words, with a comparison to the training tracks and its place in the track."""

import math
from collections.abc import Mapping
from enum import Enum

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.explain.explainer import Explainer
from linernotes.explain.track import Track
from linernotes.roles.rows import Feature

# A value must pass this share of the tracks to be called high or low.
MARKED = 0.6
# "No sitar" says nothing unless this share of the training tracks has one.
EXPECTED = 0.1
# Units that musicians speak in. The others are left to a reason's detail.
SPOKEN_UNITS = ("BPM",)


@attrs.frozen
class Reason:
    """One musical idea's part in a tag's score, or in a value.

    Attributes:
        feature: The name of the feature that speaks for the idea.
        value: That feature's value, in its own unit; None if it could not be measured.
        contribution: The sum over the idea's features, on the scale that `Tagged.attribution` names.
        text: The reason in words.
        idea: The idea's name. A tag has at most one reason for each.
        detail: What the feature measures, and its value with the unit.
        where: The `start` and `end`, in seconds, of the stretch of which the words are most true. None for
            a row of a table.
    """

    feature: str
    value: float | None
    contribution: float
    text: str
    idea: str = ""
    detail: str = ""
    where: Mapping[str, float] | None = None


class Standing(Enum):
    """A value among the training tracks'. ABOVE and BELOW are where the feature's words would not be true."""

    HIGH = "high"
    LOW = "low"
    ABOVE = "above the usual"
    BELOW = "below the usual"
    MIDDLING = "middling"
    CONSTANT = "as in every training track"
    MISSING = "missing"


def standing(model: Explainer, column: int, track: Track) -> tuple[Standing, float]:
    """Where a track's value stands, and the share of the training tracks that it passes on that side."""
    if not math.isfinite(value := track.values[column]):
        return Standing.MISSING, 0
    below, above = model.memory.shares(column, track.scaled[column])
    high, share = below >= above, max(below, above)
    # Among many ties, as with a 0/1 column, a value with nothing beyond it is at the extreme all the same.
    if share < MARKED and min(below, above) > 0:
        return Standing.MIDDLING, share
    if not share:
        return Standing.CONSTANT, share
    if neutral := model.features[column].neutral:
        expected = (model.own_units(model.memory.x[:, column], column) > neutral[1]).mean() >= EXPECTED
        if not (value > neutral[1] if high else value < neutral[0] and expected):
            return Standing.ABOVE if high else Standing.BELOW, share
    return Standing.HIGH if high else Standing.LOW, share


def reason(model: Explainer, column: int, tag: int, track: Track, effect: float) -> Reason:
    """The reason for which a column speaks, given the effect of its whole idea."""
    feature, idea = model.features[column], model.ideas.names[model.ideas.index[column]]
    if feature.opaque:
        return _latent(model, feature.family, tag, track, effect)
    stands, share = standing(model, column, track)
    if stands is Standing.MISSING:
        text = f"{_subject(feature)} could not be measured, so it counts as typical"
        return Reason(feature.name, None, effect, text, idea)
    value, where = float(track.values[column]), None
    if track.windows:
        over_time = track.windows.scaled[:, column]
        sign = {Standing.HIGH: 1, Standing.ABOVE: 1, Standing.LOW: -1, Standing.BELOW: -1}.get(stands)
        where = track.windows.peak(sign * over_time if sign else -np.abs(over_time - track.scaled[column]))
    amount = f"{_amount(value)} {feature.unit}".rstrip()
    text = _text(feature, stands, share, f"{amount}, " * (feature.unit in SPOKEN_UNITS))
    detail = f"{feature.formula or feature.description.rstrip('.') or feature.name}: {amount}"
    return Reason(feature.name, value, effect, text, idea, detail, where)


def _text(feature: Feature, stands: Standing, share: float, amount: str) -> str:
    high = stands in (Standing.HIGH, Standing.ABOVE)
    phrase = feature.high if high else feature.low
    if stands in (Standing.MIDDLING, Standing.CONSTANT):
        return f"{_subject(feature)} is {stands.value}" + f" ({amount[:-2]})" * bool(amount)
    if phrase and stands in (Standing.HIGH, Standing.LOW):
        # "Higher" or "lower" could be read against the phrase, as in "little bass, lower than 98%".
        others = f"{'only ' * (share > 0.8)}{_percent(1 - share)} of the training tracks go"
        return f"{phrase} ({amount}{'no training track goes' if share == 1 else others} this far)"
    comparison = f"{'higher' if high else 'lower'} than {_percent(share)} of the training tracks"
    return f"{_subject(feature)} is {stands.value} ({amount}{comparison})"


def _subject(feature: Feature) -> str:
    if feature.formula:
        return f"the formula {feature.formula}"
    if feature.idea and feature.high:
        return f"the measure of {feature.idea}"
    text = feature.description.rstrip(".")
    return (text[0].lower() + text[1:] if text[1:2].islower() else text) or feature.name


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2g}" if abs(value) < 10 else f"{value:.0f}"


def _percent(share: float) -> str:
    return "all" if share == 1 else f"{min(max(round(100 * share), 1), 99)}%"


def _latent(model: Explainer, family: str, tag: int, track: Track, effect: float) -> Reason:
    """A family's dimensions mean nothing one by one, so they are measured along the tag's own direction."""
    members = [j for j, feature in enumerate(model.features) if feature.opaque and feature.family == family]
    x = model.memory.x[:, members].astype(np.float32)
    tagged = model.task.members(model.memory.y)[:, tag].astype(np.float32)
    direction: Array = (tagged - tagged.mean()) @ x
    below = float((x @ direction < track.scaled[members] @ direction).mean())
    side, share, sign = ("more", below, 1) if below >= 0.5 else ("less", 1 - below, -1)
    text = (
        f"to the {family} features, it sounds {side} like {'high ' * model.task.numeric}{model.tags[tag]} "
        f"than {_percent(share)} of the training tracks do"
    )
    where = track.windows.peak(sign * track.windows.scaled[:, members] @ direction) if track.windows else None
    return Reason(family, below, effect, text, family, where=where)
