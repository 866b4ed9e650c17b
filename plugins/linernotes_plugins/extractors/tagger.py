"""The `tagger` extractor: one model's scores as another's features."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar, Self

import attrs

import linernotes as ln
from linernotes_plugins.extractors.inner_model import InnerModel, column_names

# How a feature's description begins, and those of its high and low values.
TAG_WORDS = ("Probability of the tag", "sounds", "does not sound")
VALUE_WORDS = ("The value of", "sounds high in", "sounds low in")


@attrs.frozen(kw_only=True, eq=False)
class Tagger(InnerModel["ln.Model"]):
    """The scores or values of a saved linernotes model, such as one that tells vocal from instrumental.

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
        source, tags, task = Path(self.model).name, self.inner.tags, self.inner.task
        what, high, low = VALUE_WORDS if task.numeric else TAG_WORDS
        return [
            ln.Feature(
                name,
                f"{what} '{tag}' according to the model {source}",
                # Of two labels that exclude each other, either says all that the other does.
                idea=source if len(tags) == 2 and task.exclusive else f"'{tag}' by {source}",
                high=f"{high} '{tag}' to the model {source}",
                low=f"{low} '{tag}' to the model {source}",
            )
            for name, tag in zip(column_names(tags), tags)
        ]

    def extract(self, audio: ln.Audio) -> ln.Array:
        return self.inner.score_audio(audio)

    def cache_key(self) -> object:
        return [super().cache_key(), [(part.version, part.cache_key()) for part in self._inner_extractors()]]

    def sidecars(self, path: Path) -> Sequence[Path]:
        return [file for part in self._inner_extractors() for file in part.sidecars(path)]

    def max_workers(self) -> int | None:
        return min(filter(None, (part.max_workers() for part in self._inner_extractors())), default=None)

    def seen(self) -> ln.Seen:
        return self.inner.seen

    def _inner_extractors(self) -> list[ln.BaseExtractor]:
        own = self.inner.pipeline.extractors
        return [
            *own,
            *(need for part in own if isinstance(part, ln.LearnedExtractor) for need in part.needs()),
        ]


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Tagger)
