"""A reason in plain words, with a comparison to the training tracks."""

import math

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.explain.explainer import Explainer
from linernotes.roles.rows import Feature

# A value must pass this share of the tracks to be called high or low.
MARKED = 0.6


@attrs.frozen
class Reason:
    """One musical idea's part in a tag's score, or in a value.

    Attributes:
        feature: The name of the idea's feature that pushes hardest.
        value: That feature's value, in its own unit; None if it could not be measured.
        contribution: The sum over the idea's features, on the scale that `Tagged.attribution` names.
        text: The reason in words.
    """

    feature: str
    value: float | None
    contribution: float
    text: str


def lead(model: Explainer, idea: int, effects: Array, scaled: Array) -> int:
    """The feature that speaks for an idea. A middling value says little, so it comes last."""
    leads = model.ideas.leads(idea, effects)
    return next((j for j in leads if not _middling(*model.memory.shares(j, scaled[j]))), leads[0])


def _middling(below: float, above: float) -> bool:
    # Among many ties, as with a 0/1 column, a value with nothing beyond it is at the extreme all the same.
    return max(below, above) < MARKED and min(below, above) > 0


def reason(
    model: Explainer, column: int, tag: int, scaled: Array, value: float | None, effect: float
) -> Reason:
    """`scaled` is the track's row. `value` is the feature's own: NaN if missing, None if not known here."""
    feature = model.features[column]
    if feature.opaque:
        return _latent(model, feature.family, tag, scaled, effect)
    if value is not None and not math.isfinite(value):
        text = f"{_subject(feature)} could not be measured, so it counts as typical"
        return Reason(feature.name, None, effect, text)
    below, above = model.memory.shares(column, scaled[column])
    high = below >= above
    share, phrase = (below, feature.high) if high else (above, feature.low)
    if _middling(below, above):
        phrase = f"{_subject(feature)} is middling"
    elif not share:
        return Reason(feature.name, value, effect, f"{_subject(feature)} is as in every training track")
    phrase = phrase or f"{_subject(feature)} is {'high' if high else 'low'}"
    amount = f"{_amount(value)} {feature.unit}, " if feature.unit and value is not None else ""
    comparison = f"{'higher' if high else 'lower'} than {_percent(share)} of the training tracks"
    return Reason(feature.name, value, effect, f"{phrase} ({amount}{comparison})")


def _subject(feature: Feature) -> str:
    if feature.formula:
        return f"the formula {feature.formula}"
    text = feature.description.rstrip(".")
    return (text[0].lower() + text[1:] if text[1:2].islower() else text) or feature.name


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2g}" if abs(value) < 10 else f"{value:.0f}"


def _percent(share: float) -> str:
    return "all" if share == 1 else f"{min(max(round(100 * share), 1), 99)}%"


def _latent(model: Explainer, family: str, tag: int, scaled: Array, effect: float) -> Reason:
    """A family's dimensions mean nothing one by one, so they are measured along the tag's own direction."""
    members = [j for j, feature in enumerate(model.features) if feature.opaque and feature.family == family]
    x, tagged = (
        model.memory.x[:, members].astype(np.float32),
        model.task.members(model.memory.y)[:, tag].astype(np.float32),
    )
    direction = (tagged - tagged.mean()) @ x
    below = float((x @ direction < scaled[members] @ direction).mean())
    side, share = ("more", below) if below >= 0.5 else ("less", 1 - below)
    text = (
        f"to the {family} features, it sounds {side} like {'high ' * model.task.numeric}{model.tags[tag]} "
        f"than {_percent(share)} "
        "of the training tracks do"
    )
    return Reason(family, below, effect, text)
