"""Names for arrays, and means over their rows."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Item: TypeAlias = Mapping[str, Array]


def pooled(values: Array, tracks: Array) -> Array:
    """The mean of each track's rows, in the order of the tracks' numbers."""
    order = np.argsort(tracks, kind="stable")
    starts = np.flatnonzero(np.diff(tracks[order], prepend=-1))
    if len(starts) == len(tracks):
        return values[order]
    sums = np.add.reduceat(values[order].astype(np.float64), starts)
    return sums / np.diff(starts, append=len(tracks))[:, None]


def known_mean(values: Array, axis: int) -> Array:
    """The mean of the values that are not NaN; NaN where there are none."""
    count = (~np.isnan(values)).sum(axis=axis)
    return np.where(count, np.nansum(values, axis=axis) / np.maximum(count, 1), np.nan)
