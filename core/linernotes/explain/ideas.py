"""Which features say the same thing, and so make one reason."""

from collections.abc import Sequence

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.roles.rows import Feature

# Features that declare no idea are merged from this correlation on.
RELATED = 0.8
# Merging takes time by the square of the columns. Beyond this many, each further one stands alone.
MAX_MERGED = 3000


@attrs.frozen(eq=False)
class Ideas:
    """`index` gives each feature's idea as a position in `names`."""

    names: tuple[str, ...]
    index: Array

    @classmethod
    def of(cls, features: Sequence[Feature], x: Array) -> "Ideas":
        """By declared idea, by family for latent dimensions, and otherwise by correlation in `x`."""
        names = [f.idea or (f.family if f.opaque else "") or f.name for f in features]
        loose = np.flatnonzero([not (f.idea or f.opaque or f.formula) for f in features])[:MAX_MERGED]
        sample = x[:: max(1, len(x) // 500), loose].astype(np.float32)
        sample -= sample.mean(axis=0)
        sample /= np.maximum(np.linalg.norm(sample, axis=0), 1e-12)
        related = np.abs(sample.T @ sample) >= RELATED
        free = np.ones(len(loose), bool)
        for leader in np.argsort(-related.sum(axis=0), kind="stable"):
            if free[leader]:
                for member in np.flatnonzero(related[leader] & free):
                    names[loose[member]], free[member] = features[loose[leader]].name, False
        return cls.named(names)

    @classmethod
    def named(cls, names: Sequence[str]) -> "Ideas":
        places = {name: place for place, name in enumerate(dict.fromkeys(names))}
        return cls(tuple(places), np.array([places[name] for name in names]))

    def totals(self, values: Array) -> Array:
        """Each idea's sum of values, where the last axis holds the features."""
        order = np.argsort(self.index, kind="stable")
        starts = np.flatnonzero(np.diff(self.index[order], prepend=-1))
        return np.add.reduceat(values[..., order], starts, axis=-1)

    def leads(self, idea: int, values: Array) -> list[int]:
        """The features that push in their idea's direction, the hardest first."""
        members = np.flatnonzero(self.index == idea)
        push = values[members] * np.sign(values[members].sum())
        return members[np.argsort(-push, kind="stable")[: max(1, (push > 0).sum())]].tolist()
