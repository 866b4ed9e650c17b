"""Compiled loops over a whole generation, for the fitness that suits trees."""

import numba
import numpy as np

import linernotes as ln


def _compiled(function):  # type: ignore[no-untyped-def]
    try:
        return numba.njit(cache=True, fastmath=True)(function)
    except RuntimeError:
        # There is no folder that numba may write its cache to.
        return numba.njit(fastmath=True)(function)


@_compiled  # type: ignore[untyped-decorator]
def ranks(values: ln.Array, order: ln.Array) -> ln.Array:
    """Each row of `values` as ranks, with ties sharing their mean. `order` sorts each row."""
    result = np.empty_like(values)
    count = values.shape[1]
    for c in range(len(values)):
        start = 0
        for end in range(1, count + 1):
            if end == count or values[c, order[c, end]] != values[c, order[c, start]]:
                for i in range(start, end):
                    result[c, order[c, i]] = (start + end - 1) / 2
                start = end
    return result


@_compiled  # type: ignore[untyped-decorator]
def split_gains(values: ln.Array, moments: ln.Array, bins: int, penalty: float) -> ln.Array:
    """For each row of standardised ranks, the sum over tags of the best split's regularised gain.

    `moments` has a row for each column of `values`: every tag's gradient, then every tag's Hessian.
    """
    tags, gains = moments.shape[1] // 2, np.zeros(len(values))
    total = moments.sum(axis=0)
    sums, best = np.empty((bins, 2 * tags), np.float32), np.empty(tags, np.float32)
    # Standardised ranks without ties are uniform between plus and minus the root of 3.
    scale = bins / (2 * np.sqrt(3))
    for c in range(len(values)):
        sums[:], best[:] = 0, 0
        for i in range(values.shape[1]):
            b = min(max(int(values[c, i] * scale + bins / 2), 0), bins - 1)
            for k in range(2 * tags):
                sums[b, k] += moments[i, k]
        for b in range(bins - 1):
            for k in range(tags):
                g, h, whole, weight = sums[b, k], sums[b, tags + k], total[k], total[tags + k]
                gain = g * g / (h + penalty) + (whole - g) ** 2 / (weight - h + penalty)
                best[k] = max(best[k], gain - whole * whole / (weight + penalty))
                sums[b + 1, k] += g
                sums[b + 1, tags + k] += h
        gains[c] = best.sum() / 2
    return gains
