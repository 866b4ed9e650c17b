"""Dividing labelled rows into parts that keep each group whole and each tag in proportion."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def assign_folds(y: NDArray[Any], groups: NDArray[Any], count: int, seed: int) -> NDArray[Any]:
    """Each row's fold, of `count` about equal ones, or of one for each group where there are fewer."""
    return assign_parts(y, groups, [1.0] * min(count, len(np.unique(groups))), seed)


def assign_parts(y: NDArray[Any], groups: NDArray[Any], shares: Sequence[float], seed: int) -> NDArray[Any]:
    """Each row's part. No part is left empty while there are groups enough.

    Groups are placed one at a time, roughly the largest first, each in the part that is furthest from
    its share of the group's tags.
    """
    random = np.random.default_rng(seed)
    _, group_of = np.unique(groups, return_inverse=True)
    sizes = np.bincount(group_of)
    counts = np.stack([*(np.bincount(group_of, column) for column in y.T), sizes], axis=1)
    fractions = counts / np.maximum(counts.sum(axis=0), 1)
    share = np.asarray(shares) / np.sum(shares)
    # The jitter lets seeds give different partitions when every group has a size of its own.
    order = np.argsort(-sizes * random.lognormal(0, 0.35, len(sizes)))
    filled = np.zeros((len(share), counts.shape[1]))
    part_of = np.zeros(len(sizes), np.intp)
    empty = set(range(len(share)))
    for placed, group in enumerate(order):
        wanted = fractions[group]
        cost = (filled @ wanted + wanted @ wanted / 2) / share
        part = min(empty) if len(order) - placed <= len(empty) else int(cost.argmin())
        empty.discard(part)
        filled[part] += wanted
        part_of[group] = part
    return part_of[group_of]
