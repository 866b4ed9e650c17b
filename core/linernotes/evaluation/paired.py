"""Whether paired differences are more than chance."""

from typing import Any

import numpy as np

from linernotes.interfaces.rows import Array

# The test enumerates every pattern of signs for up to twice this many differences.
HALF = 20


def paired(differences: Array) -> dict[str, Any]:
    """The mean and deviation, the 95% t interval, and the two-sided sign-flip p. One pair has only a mean."""
    from scipy.special import stdtrit

    count, mean = len(differences), float(differences.mean())
    found = {"pairs": count, "wins": int((differences > 0).sum()), "mean": mean}
    if count < 2:
        return found | {"deviation": None, "interval": None, "p": None, "exact": True}
    deviation = float(differences.std(ddof=1))
    half = float(stdtrit(count - 1, 0.975)) * deviation / count**0.5
    test = {"p": sign_flip(differences), "exact": count <= 2 * HALF}
    return found | {"deviation": deviation, "interval": [mean - half, mean + half]} | test


def sign_flip(differences: Array) -> float:
    """The share of sign patterns whose sum is at least as far from 0 as the observed one."""
    bound = abs(differences.sum()) - 1e-12
    if bound <= 0:
        return 1.0
    random = np.random.default_rng(0)
    left, right = (_signed_sums(half, random) for half in np.array_split(differences, 2))
    right.sort()
    beyond = (len(right) - np.searchsorted(right, bound - left)).sum()
    beyond += np.searchsorted(right, -bound - left, "right").sum()
    return float(max(beyond, 1) / (len(left) * len(right)))


def _signed_sums(values: Array, random: np.random.Generator) -> Array:
    """The sum under every pattern of signs; past `HALF` values, the further signs are drawn at random."""
    sums = np.zeros(1)
    for value in values[:HALF]:
        sums = np.concatenate([sums + value, sums - value])
    for value in values[HALF:]:
        sums += random.choice([-value, value], len(sums))
    return sums
