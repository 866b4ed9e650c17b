"""Which extractors the workers run for a pipeline's, and how their outputs make rows."""

from collections import Counter
from collections.abc import Sequence

import attrs
import numpy as np

from linernotes.base.arrays import Array, Item
from linernotes.base.errors import LinernotesError, some
from linernotes.extraction.analysis import Analysis
from linernotes.roles.extractor import BaseExtractor, Extractor, LearnedExtractor
from linernotes.roles.rows import Feature


@attrs.frozen
class Layout:
    """`plain` extractors give columns at once. The `others` give items, from which most learn an encoder."""

    extractors: tuple[BaseExtractor, ...]

    @property
    def plain(self) -> list[Extractor]:
        return [extractor for extractor in self.extractors if isinstance(extractor, Extractor)]

    @property
    def others(self) -> list[BaseExtractor]:
        return [extractor for extractor in self.extractors if not isinstance(extractor, Extractor)]

    @property
    def learned(self) -> list[LearnedExtractor]:
        return [extractor for extractor in self.extractors if isinstance(extractor, LearnedExtractor)]

    @property
    def tasks(self) -> list[BaseExtractor]:
        if not self.extractors:
            raise LinernotesError("Audio needs at least one extractor, and this pipeline has none.")
        return [*self.plain, *(part for other in self.others for part in (other, *_needs(other)))]

    def features(self) -> tuple[Feature, ...]:
        """The plain extractors' columns."""
        return tuple(f for e in self.plain for f in e.qualified(e.features()))

    def rows(self, found: Sequence[Analysis]) -> tuple[Array, tuple[tuple[Item, ...], ...], Array]:
        """The columns, the other extractors' items and each row's position in `found`."""
        tracks = np.repeat(np.arange(len(found)), [len(each.outputs[0]) for each in found])
        outputs = ([item for each in found for item in each.outputs[k]] for k in range(len(self.tasks)))
        blocks = [np.stack([item["values"] for item in next(outputs)]) for _ in self.plain]
        items = []
        for other in self.others:
            merged = [dict(item) for item in next(outputs)]
            for needed in _needs(other):
                for item, more in zip(merged, next(outputs)):
                    item.update({f"{needed.prefix}.{key}": value for key, value in more.items()})
            items.append(tuple(merged))
        return np.hstack([np.zeros((len(tracks), 0), np.float32), *blocks]), tuple(items), tracks


def _needs(extractor: BaseExtractor) -> Sequence[BaseExtractor]:
    return extractor.needs() if isinstance(extractor, LearnedExtractor) else ()


def distinct(features: tuple[Feature, ...]) -> tuple[Feature, ...]:
    """The features, unless two share a name: a model asks for them by name."""
    if twice := [name for name, count in Counter(f.name for f in features).items() if count > 1]:
        raise LinernotesError(f"Two features are called {some(twice)}. Give each stage only once.")
    return features
