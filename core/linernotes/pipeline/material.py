"""Rows as they leave extraction: raw columns, and the items that learned extractors will encode."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from linernotes.errors import LinernotesError, some
from linernotes.features.analysis import Heard
from linernotes.interfaces.extractor import BaseExtractor, Extractor, LearnedExtractor
from linernotes.interfaces.rows import Array, Feature, Item, Prepared, Table


@attrs.frozen(kw_only=True, eq=False)
class Material(Table):
    """`x` is unscaled and may lack values. `items` has a tuple of rows for each learned extractor."""

    items: tuple[tuple[Item, ...], ...] = ()
    paths: tuple[str, ...] = ()

    def take(self, index: Array) -> Self:
        items = tuple(tuple(rows[i] for i in index) for rows in self.items)
        paths = tuple(self.paths[i] for i in index) if self.paths else ()
        return attrs.evolve(super().take(index), items=items, paths=paths)

    def prepared(self, position: int) -> Prepared:
        return Prepared(**self.labels(), items=self.items[position], paths=self.paths)


@attrs.frozen
class Layout:
    """The extractors that workers run for a pipeline's, and how their outputs make its rows."""

    extractors: tuple[BaseExtractor, ...]

    @property
    def plain(self) -> list[Extractor]:
        return [extractor for extractor in self.extractors if isinstance(extractor, Extractor)]

    @property
    def learned(self) -> list[LearnedExtractor]:
        return [extractor for extractor in self.extractors if isinstance(extractor, LearnedExtractor)]

    @property
    def tasks(self) -> list[BaseExtractor]:
        if not self.extractors:
            raise LinernotesError("Audio needs at least one extractor, and this pipeline has none.")
        return [*self.plain, *(part for learned in self.learned for part in (learned, *learned.needs()))]

    def features(self) -> tuple[Feature, ...]:
        """The plain extractors' columns."""
        return distinct(tuple(f for e in self.plain for f in e.qualified(e.features())))

    def rows(self, heard: Sequence[Heard]) -> tuple[Array, tuple[tuple[Item, ...], ...], Array]:
        """The columns, the learned extractors' items and each row's position in `heard`."""
        tracks = np.repeat(np.arange(len(heard)), [len(each.outputs[0]) for each in heard])
        outputs = ([item for each in heard for item in each.outputs[k]] for k in range(len(self.tasks)))
        blocks = [np.stack([item["values"] for item in next(outputs)]) for _ in self.plain]
        items = []
        for learned in self.learned:
            merged = [dict(item) for item in next(outputs)]
            for needed in learned.needs():
                for item, more in zip(merged, next(outputs)):
                    item.update({f"{needed.prefix}.{key}": value for key, value in more.items()})
            items.append(tuple(merged))
        return np.hstack([np.zeros((len(tracks), 0), np.float32), *blocks]), tuple(items), tracks


def distinct(features: tuple[Feature, ...]) -> tuple[Feature, ...]:
    """The features, unless two share a name: a model asks for them by name."""
    if twice := [name for name, count in Counter(f.name for f in features).items() if count > 1]:
        raise LinernotesError(f"Two features are called {some(twice)}. Give each stage only once.")
    return features
