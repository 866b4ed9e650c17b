"""Which ideas become a track's reasons, and which feature speaks for each."""

import re
from typing import NamedTuple

import numpy as np

from linernotes.base.arrays import Array
from linernotes.explain.explainer import Explainer
from linernotes.explain.ideas import UNNAMED
from linernotes.explain.track import Track
from linernotes.explain.wording import Standing, standing

REASONS = 5
# An effect under this share of the strongest one is not worth a line.
SLIGHT = 0.02
# A feature speaks for its idea only if its push times its salience is this share of the greatest.
FAIR_PART = 0.2


class Candidate(NamedTuple):
    """An idea that may be given. One that is `telling` can be put in its speaker's own words."""

    telling: bool
    weight: float
    idea: int
    speaker: int
    effect: float
    verdict: bool


def chosen(model: Explainer, tag: int, values: Array, track: Track, against: bool = True) -> list[Candidate]:
    """The ideas to give, strongest first. `values` are the features' effects on the tag.

    Ideas rank by their effect times their speaker's salience, and the first of each side is always given.
    """
    effects = model.ideas.totals(values)
    first, others = [], []
    for sign in (1, -1) if against else (1,):
        side = _candidates(model, tag, values, track, effects * sign > SLIGHT * np.abs(effects).max())
        traits, verdicts = ([each for each in side if each.verdict == kind] for kind in (False, True))
        # "It sounds like rock" is said once on a side, and only beside something that can be pointed at.
        traits = [each for each in traits if each.telling or sign > 0]
        first += traits[:1] or verdicts[: len(model.ideas.names) == 1]
        others += [each for each in traits[1:] + verdicts[: bool(traits)] if each.telling]
    given = first + sorted(others, reverse=True)[: REASONS - len(first)]
    return sorted(given, key=lambda each: -abs(each.effect))


def _candidates(model: Explainer, tag: int, values: Array, track: Track, among: Array) -> list[Candidate]:
    """The best of some ideas, best first."""
    effects, most = model.ideas.totals(values), max(feature.salience for feature in model.features)
    found: list[Candidate] = []
    for idea in sorted(np.flatnonzero(among).tolist(), key=lambda idea: -abs(effects[idea])):
        effect = float(effects[idea])
        # Once enough are out of this idea's reach, they are out of every later one's.
        if (
            sum(each.telling and not each.verdict and each.weight >= most * abs(effect) for each in found)
            >= REASONS
        ):
            break
        if model.ideas.names[idea] != UNNAMED:
            column, marked = speaker(model, idea, values, track)
            feature = model.features[column]
            telling, weight = marked or not feature.high, abs(effect) * feature.salience
            found.append(Candidate(telling, weight, idea, column, effect, _is_verdict(model, column, tag)))
    return sorted(found, reverse=True)


def speaker(model: Explainer, idea: int, values: Array, track: Track) -> tuple[int, bool]:
    """The feature that words an idea, and whether its value is markedly high or low.

    Of the marked ones that do a fair part of the pushing, it is the most salient; then something that is
    heard before something that is absent; then the hardest pushing.
    """
    features, members = model.features, np.flatnonzero(model.ideas.index == idea).tolist()
    push = values * np.sign(values[members].sum())
    named = [j for j in members if not features[j].opaque]
    if not named:
        return members[0], True
    claims = {j: push[j] * features[j].salience for j in named}
    hardest = max(named, key=claims.__getitem__)
    ranks = {}
    for j in named:
        if push[j] > 0 and claims[j] >= FAIR_PART * claims[hardest]:
            stands = standing(model, j, track)[0]
            if stands in (Standing.HIGH, Standing.LOW):
                present = stands is Standing.HIGH or not features[j].neutral
                ranks[j] = features[j].salience, present, push[j]
    return max(ranks, key=ranks.__getitem__, default=hardest), bool(ranks)


def _is_verdict(model: Explainer, column: int, tag: int) -> bool:
    """Whether a feature judges the whole track, or only says the tag's own name again."""
    feature = model.features[column]
    echo = re.search(rf"\b{re.escape(model.tags[tag])}\b", feature.high, re.IGNORECASE)
    return feature.verdict or bool(echo)
