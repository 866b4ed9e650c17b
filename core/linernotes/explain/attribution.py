"""Each feature's part in each score: the classifier's own account, or else sampled Shapley values."""

from typing import TYPE_CHECKING

import attrs
import numpy as np

from linernotes.interfaces.classifier import PROBABILITY, Attribution
from linernotes.interfaces.rows import Array

if TYPE_CHECKING:
    from linernotes.pipeline.model import Model

# About this many predictions explain one row.
PREDICTIONS = 4096
MAX_ORDERS = 64


def attribute(model: "Model", scaled: Array) -> Attribution:
    columns, kept = model.stages.columns, np.flatnonzero(model.weights)
    x = columns.weighted(scaled.astype(np.float32))
    found = model.stages.predictor.attribute(x)
    if found is None:
        found = _sampled(model, x, columns.weighted(model.memory.typical[None])[0], kept)
    if len(kept) == len(model.features):
        return found
    values = np.zeros((*found.base.shape, len(model.features)))
    values[..., kept] = found.values
    return attrs.evolve(found, values=values)


def _sampled(model: "Model", x: Array, typical: Array, kept: Array) -> Attribution:
    """Walk from the typical track to each row, a feature at a time, in random orders and their reverses.

    Each walk's steps add up to the whole difference, so their means do too. The latent dimensions of one
    family move together, and share their step equally.
    """
    keys = [
        f"family {f.family}" if f.opaque else f"column {f.name}" for f in (model.features[j] for j in kept)
    ]
    _, player, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    count, random = len(sizes), np.random.default_rng(0)
    orders = [random.permutation(count) for _ in range(np.clip(PREDICTIONS // count, 2, MAX_ORDERS) // 2)]
    ranks = np.array(orders + [count - 1 - order for order in orders])
    predict = model.stages.predictor.predict_proba
    base = predict(typical[None])[0]
    walk, step = np.divmod(np.arange(ranks.size), count)
    batches = np.array_split(np.arange(ranks.size), -(-ranks.size * len(kept) // 2**22))
    values = np.empty((len(x), len(base), len(kept)))
    for row, result in zip(x, values):
        scores = [
            predict(np.where(ranks[walk[b]][:, player] <= step[b, None], row, typical)) for b in batches
        ]
        path = np.concatenate(scores).reshape(len(ranks), count, -1)
        steps = np.diff(path, axis=1, prepend=np.broadcast_to(base, (len(ranks), 1, len(base))))
        shares = np.take_along_axis(steps, ranks[..., None], axis=1).mean(axis=0)
        result[:] = (shares / sizes[:, None])[player].T
    method = "Shapley values against the median training track, sampled"
    return Attribution(values, np.tile(base, (len(x), 1)), PROBABILITY, method)
