"""What a model listens for, over its training tracks as a whole."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.explain.choice import chosen
from linernotes.explain.explainer import Explainer
from linernotes.explain.ideas import Ideas
from linernotes.explain.reasons import attributions
from linernotes.explain.track import Track
from linernotes.explain.wording import Reason, reason

TRACKS = 120
MAX_TAGS = 100


@attrs.frozen
class Profile:
    """`traits` are each tag's strongest reasons. `families` and `ideas` are shares of all the effects."""

    traits: Mapping[str, Sequence[Reason]]
    families: Mapping[str, float]
    ideas: Mapping[str, float]
    scale: str


def profile(model: Explainer) -> Profile:
    """From a sample of the training tracks, with some of each tag's; for the commonest tags, if very many."""
    x, y = model.memory.x.astype(np.float32), model.task.members(model.memory.y)
    tags = sorted(tag for tag in np.argsort(-y.sum(axis=0), kind="stable")[:MAX_TAGS] if y[:, tag].any())
    shuffled = np.random.default_rng(0).permutation(len(x))
    each = max(3, TRACKS // max(len(tags), 1))
    sample = np.unique(np.concatenate([shuffled[:1], *(shuffled[y[shuffled, tag]][:each] for tag in tags)]))
    families = Ideas.named([feature.family or "table columns" for feature in model.features])
    own = np.zeros((len(model.tags), len(model.features)))
    by_family, by_idea, scale = np.zeros(len(families.names)), np.zeros(len(model.ideas.names)), ""
    for track, found in zip(sample, attributions(model, x[sample], np.arange(len(sample)))):
        own += found.values * y[track, :, None]
        by_family += np.abs(families.totals(found.values)).sum(axis=0)
        by_idea += np.abs(model.ideas.totals(found.values)).sum(axis=0)
        scale = found.scale
    traits = {}
    for tag in tags:
        values, median = own[tag] / y[sample, tag].sum(), np.median(x[y[:, tag]], axis=0)
        typical = Track(model.own_units(median), median)
        traits[model.tags[tag]] = [
            reason(model, each.speaker, tag, typical, each.effect)
            for each in chosen(model, tag, values, typical, against=False)
        ]
    return Profile(traits, _shares(families, by_family), _shares(model.ideas, by_idea), scale)


def _shares(groups: Ideas, totals: Array) -> dict[str, float]:
    return dict(zip(groups.names, (totals / (totals.sum() or 1)).tolist()))
