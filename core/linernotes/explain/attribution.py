"""Sampled Shapley values, for a classifier that gives no account of its own."""

from collections.abc import Sequence

import numpy as np

from linernotes.base.arrays import Array
from linernotes.roles.predictor import PROBABILITY, Attribution, Predictor
from linernotes.roles.rows import Feature

# About this many predictions explain one row.
PREDICTIONS = 4096
MAX_ORDERS = 64


def sampled_shapley(
    predictor: Predictor, x: Array, typical: Array, features: Sequence[Feature]
) -> Attribution:
    """Walk from the typical track to each row, a feature at a time, in random orders and their reverses.

    Each walk's steps add up to the whole difference, so their means do too. The latent dimensions of one
    family move together, and share their step equally.
    """
    keys = [f"family {f.family}" if f.opaque else f"column {f.name}" for f in features]
    _, player, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    count, random = len(sizes), np.random.default_rng(0)
    orders = [random.permutation(count) for _ in range(np.clip(PREDICTIONS // count, 2, MAX_ORDERS) // 2)]
    ranks = np.array(orders + [count - 1 - order for order in orders])
    predict = predictor.predict_proba
    base = predict(typical[None])[0]
    walk, step = np.divmod(np.arange(ranks.size), count)
    batches = np.array_split(np.arange(ranks.size), -(-ranks.size * len(features) // 2**22))
    values = np.empty((len(x), len(base), len(features)))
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
