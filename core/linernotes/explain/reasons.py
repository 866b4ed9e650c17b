"""The main reasons for and against a track's tags, and its nearest training tracks."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from linernotes.base.arrays import Array, pooled
from linernotes.explain.explainer import Explainer
from linernotes.explain.wording import lead, reason
from linernotes.roles.predictor import Attribution

REASONS = 5
NEAREST = 3
# An attribution has a number for each row, tag and feature. This bounds how many are held at once.
CELLS = 2**22


def attributions(model: Explainer, scaled: Array, tracks: Array) -> Iterator[Attribution]:
    """Each track's attribution in turn: the mean over its rows, which follow one another."""
    edges = np.flatnonzero(np.diff(tracks, prepend=-1, append=-1))
    size = max(1, CELLS * (len(edges) - 1) // (len(model.tags) * scaled.size))
    for start in range(0, len(edges) - 1, size):
        rows = slice(edges[start], edges[min(start + size, len(edges) - 1)])
        found = model.attribute(scaled[rows])
        values = pooled(found.values.reshape(len(found.values), -1), tracks[rows])
        for own, base in zip(values, pooled(found.base, tracks[rows])):
            yield attrs.evolve(found, values=own.reshape(len(base), -1), base=base)


def explained(
    model: Explainer,
    wanted: Sequence[Sequence[str]],
    values: Array,
    scaled: Array,
    tracks: Array,
    distances: Array,
) -> list[dict[str, Any]]:
    """Each track's `reasons` and `attribution` for its wanted tags, and its `nearest` training tracks."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        means = pooled(np.where(known, values, 0), tracks) / pooled(known.astype(float), tracks)
    parts = zip(wanted, attributions(model, scaled, tracks), means, pooled(scaled, tracks), distances)
    return [_explained(model, *part) for part in parts]


def _explained(
    model: Explainer, names: Sequence[str], found: Attribution, values: Array, scaled: Array, distances: Array
) -> dict[str, Any]:
    reasons, accounts = {}, {}
    for name in names:
        tag = model.tags.index(name)
        effects = model.ideas.totals(found.values[tag])
        chosen = _main(effects)
        leads = [lead(model, idea, found.values[tag], scaled) for idea in chosen]
        reasons[name] = [
            reason(model, column, tag, scaled, float(values[column]), float(effects[idea]))
            for idea, column in zip(chosen, leads)
        ]
        accounts[name] = {
            "scale": found.scale,
            "method": found.method,
            "base": float(found.base[tag]),
            "rest": float(effects.sum() - effects[chosen].sum()),
            "score": float(found.base[tag] + effects.sum()),
        }
    memory = model.memory
    nearest = [
        {
            "track": memory.names[i],
            **_labels(model, memory.y[i]),
            "distance": float(distances[i]),
        }
        for i in np.argsort(distances, kind="stable")[:NEAREST]
    ]
    return {"reasons": reasons, "attribution": accounts, "nearest": nearest}


def _labels(model: Explainer, y: Array) -> dict[str, Any]:
    if model.task.numeric:
        return {"values": {name: float(value) for name, value in zip(model.tags, y) if not np.isnan(value)}}
    return {"tags": [model.tags[j] for j in np.flatnonzero(y == 1)]}


def _main(effects: Array) -> list[int]:
    """The largest effects, largest first, with the strongest of each sign always among them."""
    order = [int(idea) for idea in np.argsort(-np.abs(effects), kind="stable") if abs(effects[idea]) > 1e-9]
    sides = {int(effects.argmax()), int(effects.argmin())}.intersection(order)
    others = [idea for idea in order if idea not in sides][: REASONS - len(sides)]
    return [idea for idea in order if idea in sides or idea in others]
