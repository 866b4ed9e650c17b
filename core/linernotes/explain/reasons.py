"""The main reasons for and against a track's tags, and its nearest training tracks."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from linernotes.base.arrays import Array, pooled
from linernotes.explain.choice import chosen
from linernotes.explain.explainer import Explainer
from linernotes.explain.track import Track, Windows
from linernotes.explain.wording import reason
from linernotes.roles.predictor import Attribution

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
    windows: Sequence[Windows | None],
) -> list[dict[str, Any]]:
    """Each track's `reasons` and `attribution` for its wanted tags, and its `nearest` training tracks."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        means = pooled(np.where(known, values, 0), tracks) / pooled(known.astype(float), tracks)
    heard = map(Track, means, pooled(scaled, tracks), windows)
    parts = zip(wanted, attributions(model, scaled, tracks), heard, distances)
    return [_explained(model, *part) for part in parts]


def _explained(
    model: Explainer, names: Sequence[str], found: Attribution, track: Track, distances: Array
) -> dict[str, Any]:
    reasons, accounts = {}, {}
    for name in names:
        tag = model.tags.index(name)
        total = float(found.values[tag].sum(dtype=np.float64))
        given = chosen(model, tag, found.values[tag], track)
        reasons[name] = [reason(model, each.speaker, tag, track, each.effect) for each in given]
        accounts[name] = {
            "scale": found.scale,
            "method": found.method,
            "base": float(found.base[tag]),
            "rest": total - sum(each.effect for each in given),
            "score": float(found.base[tag]) + total,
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
