"""A track as its reasons see it: its features, and how they run over time."""

import attrs
import numpy as np

from linernotes.base.arrays import Array


@attrs.frozen(eq=False)
class Windows:
    """Stretches of a track: each one's start and end in seconds, and its scaled features (NaN if missing)."""

    spans: Array
    scaled: Array

    def peak(self, strength: Array) -> dict[str, float] | None:
        """Where a number for each stretch is greatest. One that never varies is so from start to end."""
        if np.isnan(strength).all():
            return None
        start, end = self.spans[np.nanargmax(strength)].tolist()
        if np.ptp(strength) == 0:
            start, end = float(self.spans.min()), float(self.spans.max())
        return {"start": round(start, 2), "end": round(end, 2)}


@attrs.frozen(eq=False)
class Track:
    """`values` are in the features' own units, NaN if missing. A row of a table has no `windows`."""

    values: Array
    scaled: Array
    windows: Windows | None = None
