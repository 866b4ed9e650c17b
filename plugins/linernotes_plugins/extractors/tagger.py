"""The `tagger` extractor: one model's scores as another's features."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar, Self

import attrs

import linernotes as ln
from linernotes_plugins.extractors.inner_model import InnerModel, column_names


@attrs.frozen(kw_only=True, eq=False)
class Tagger(InnerModel["ln.Model"]):
    """The scores of a saved linernotes model, such as one that tells vocal from instrumental.

    `model` is its file. A model that is trained with this extractor keeps a copy of it.
    """

    name: ClassVar[str] = "tagger"
    sample_rate: ClassVar[int | None] = None
    made_by: ClassVar[str] = "linernotes train"

    @classmethod
    def of(cls, path: str | Path, components: Iterable[ln.Component] = ()) -> Self:
        """The extractor for a model that uses components of your own, as `ln.load` takes them."""
        tagger = cls(model=path)
        tagger._hold(tagger.read(Path(path), components), Path(path))
        return tagger

    def read(self, path: Path, components: Iterable[ln.Component] = ()) -> ln.Model:
        model = ln.load(path, components)
        if not model.pipeline.extractors:
            raise ln.LinernotesError(
                f"{self.model} was trained on a feature table and cannot listen to audio. "
                "Give 'tagger' a model that was trained on audio."
            )
        return model

    def write(self, path: Path) -> None:
        self.inner.save(path)

    def features(self) -> Sequence[ln.Feature]:
        source, tags = Path(self.model).name, self.inner.tags
        return [
            ln.Feature(
                name,
                f"Probability of the tag '{tag}' according to the model {source}",
                # Of two labels that exclude each other, either says all that the other does.
                idea=source if len(tags) == 2 and self.inner.task == "multiclass" else f"'{tag}' by {source}",
                high=f"sounds '{tag}' to the model {source}",
                low=f"does not sound '{tag}' to the model {source}",
            )
            for name, tag in zip(column_names(tags), tags)
        ]

    def extract(self, audio: ln.Audio) -> ln.Array:
        return self.inner.score_audio(audio)

    def cache_key(self) -> object:
        return [super().cache_key(), [(part.version, part.cache_key()) for part in self._listeners()]]

    def sidecars(self, path: Path) -> Sequence[Path]:
        return [file for part in self._listeners() for file in part.sidecars(path)]

    def max_workers(self) -> int | None:
        return min(filter(None, (part.max_workers() for part in self._listeners())), default=None)

    def seen(self) -> ln.Seen:
        return self.inner.seen

    def _listeners(self) -> list[ln.BaseExtractor]:
        own = self.inner.pipeline.extractors
        return [
            *own,
            *(need for part in own if isinstance(part, ln.LearnedExtractor) for need in part.needs()),
        ]


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Tagger)
