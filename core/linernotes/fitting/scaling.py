"""Imputing and scaling columns with figures from the training rows."""

import warnings

import attrs
import numpy as np

from linernotes.base.arrays import Array

# Far beyond any real value, and small enough for float32 to square.
BOUND = 1e6


@attrs.frozen(eq=False)
class Scaler:
    """A missing value becomes the median. A column that did not vary in training is always 0."""

    fill: Array
    centre: Array
    factor: Array

    @classmethod
    def fit(cls, x: Array, scaling: str = "standard") -> "Scaler":
        """Learn each column's fill, centre and factor from training rows."""
        figures = np.zeros((3, x.shape[1]))
        for start in range(0, x.shape[1], 64):
            block = np.array(x[:, start : start + 64].T, np.float64, order="C")
            block[~np.isfinite(block)] = np.nan
            with warnings.catch_warnings(action="ignore"):
                fill = np.nan_to_num(np.nanmedian(block, axis=1))
                block = np.where(np.isnan(block), fill[:, None], block)
                low, high = block.min(axis=1), block.max(axis=1)
                centre, spread = (low, high - low) if scaling == "minmax" else (block.mean(1), block.std(1))
                factor = np.where((high > low) & (spread > 0), 1 / spread, 0)
            figures[:, start : start + 64] = fill, centre, factor
        return cls(*np.nan_to_num(figures, posinf=0, neginf=0))

    @property
    def spread(self) -> Array:
        """What one scaled unit is in each column's own; 0 for a column that did not vary."""
        return 1 / np.where(self.factor > 0, self.factor, np.inf)

    def apply(self, x: Array) -> Array:
        """Return the rows with their gaps filled and their columns scaled."""
        result = np.empty(x.shape, np.float32)
        for start in range(0, len(x), 4096):
            block = x[start : start + 4096]
            with np.errstate(over="ignore"):
                scaled = (np.where(np.isfinite(block), block, self.fill) - self.centre) * self.factor
            result[start : start + 4096] = np.clip(scaled, -BOUND, BOUND)
        return result
