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
# A latent dimension counts towards a named feature's idea from this correlation on.
FOLLOWS = 0.5
# The idea of the latent dimensions that follow no named feature. It makes no reason.
UNNAMED = "sound with no name"


@attrs.frozen(eq=False)
class Ideas:
    """`index` gives each feature's idea as a position in `names`."""

    names: tuple[str, ...]
    index: Array

    @classmethod
    def of(cls, features: Sequence[Feature], x: Array) -> "Ideas":
        """By declared idea, and otherwise by correlation in `x`; for latent dimensions see `Feature`."""
        names = [f.idea or (f.family if f.opaque else "") or f.name for f in features]
        sample = x[:: max(1, len(x) // 500)].astype(np.float32)
        sample -= sample.mean(axis=0)
        sample /= np.maximum(np.linalg.norm(sample, axis=0), 1e-12)
        loose = np.flatnonzero([not (f.idea or f.opaque or f.formula) for f in features])[:MAX_MERGED]
        related = np.abs(sample[:, loose].T @ sample[:, loose]) >= RELATED
        free = np.ones(len(loose), bool)
        for leader in np.argsort(-related.sum(axis=0), kind="stable"):
            if free[leader]:
                for member in np.flatnonzero(related[leader] & free):
                    names[loose[member]], free[member] = features[loose[leader]].name, False
        opaque = np.array([f.opaque for f in features])
        extractors = np.array([f.name.partition(".")[0] for f in features])
        for extractor in set(extractors[opaque]).intersection(extractors[~opaque]):
            latent, named = (np.flatnonzero((extractors == extractor) & kind) for kind in (opaque, ~opaque))
            for member, likeness in zip(latent, np.abs(sample[:, latent].T @ sample[:, named])):
                names[member] = names[named[likeness.argmax()]] if likeness.max() >= FOLLOWS else UNNAMED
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
