"""Extractors: from audio to named numbers."""

import re
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import attrs
import numpy as np

from linernotes.audio.signal import Audio
from linernotes.base.arrays import Array, Item
from linernotes.base.errors import LinernotesError, some
from linernotes.roles.component import Component, Fitted
from linernotes.roles.context import Context
from linernotes.roles.rows import Feature, Prepared
from linernotes.tasks.kinds import TASKS
from linernotes.tasks.task import Task


def snake_case(name: str) -> str:
    """Turn any text into the form of a column's name: "Hip-Hop" becomes "hip_hop"."""
    return re.sub(r"\W+", "_", name).strip("_").lower()


@attrs.frozen
class Seen:
    """The music that a model was trained on: fingerprints of its audio, and the names of its groups.

    `anonymous` is true where the groups' names stayed on the machine that trained the model.
    """

    fingerprints: frozenset[str] = frozenset()
    groups: frozenset[str] = frozenset()
    anonymous: bool = False

    def __or__(self, other: "Seen") -> "Seen":
        return Seen(
            self.fingerprints | other.fingerprints,
            self.groups | other.groups,
            self.anonymous or other.anonymous,
        )


@attrs.frozen(kw_only=True)
class BaseExtractor(Component):
    """Work on one track's audio that the core runs in a worker and caches.

    `sample_rate` is the rate of `audio.samples`; None leaves the file's own.
    """

    role: ClassVar[str] = "extractor"
    sample_rate: ClassVar[int | None] = 22050

    @property
    def prefix(self) -> str:
        """What comes before the dot in the names of its columns."""
        return snake_case(self.name)

    @abstractmethod
    def prepare(self, audio: Audio) -> Item:
        """Arrays for one track. Raise `AudioError` for a track that cannot be analysed."""

    def cache_key(self) -> Any:
        """The JSON values, besides the audio, on which `prepare` depends. Add any checkpoint's digest."""
        return self.settings()

    def sidecars(self, path: Path) -> Sequence[Path]:
        """Files beside the audio that `prepare` reads if they exist. The cache follows their content."""
        return ()

    def max_workers(self) -> int | None:
        """The most local processes that should run it at once: 1 for a network on a GPU."""
        return None

    def seen(self) -> Seen:
        """What a model inside this extractor was trained on. Evaluation refuses to test on it."""
        return Seen()

    def qualified(self, features: Sequence[Feature]) -> tuple[Feature, ...]:
        """The features under their column names, `<extractor>.<feature>`."""
        return tuple(
            attrs.evolve(f, name=f"{self.prefix}.{snake_case(f.name)}", family=f.family or self.name)
            for f in features
        )


@attrs.frozen(kw_only=True)
class Extractor(BaseExtractor):
    """Declares features, and gives one number for each from a track's audio."""

    tasks: ClassVar[tuple[Task, ...]] = TASKS

    @abstractmethod
    def features(self) -> Sequence[Feature]:
        """The features, which may depend on the settings but never on the audio."""

    @abstractmethod
    def extract(self, audio: Audio) -> Mapping[str, Any] | Array:
        """A number for each feature, by name or as an array in the declared order. NaN means missing."""

    def prepare(self, audio: Audio) -> Item:
        """`extract`, checked against the declaration, as the array "values"."""
        result: Any = self.extract(audio)
        names = [feature.name for feature in self.features()]
        if isinstance(result, Mapping):
            if wrong := set(names).symmetric_difference(result):
                raise LinernotesError(f"declared and returned features differ in {some(sorted(wrong))}")
            result = [result[name] for name in names]
        values = np.array(result, dtype=np.float32)
        if values.shape != (len(names),):
            raise LinernotesError(f"declared {len(names)} numbers but returned shape {values.shape}")
        return {"values": np.where(np.isfinite(values), values, np.float32("nan"))}


class Encoder(Fitted):
    """A fitted learned extractor."""

    @abstractmethod
    def features(self) -> Sequence[Feature]:
        """The columns that `encode` gives."""

    @abstractmethod
    def encode(self, items: Sequence[Item]) -> Array:
        """A matrix of items by features. A row may not depend on the other items."""

    def head(self) -> Callable[[Array], Array] | None:
        """For an encoder trained with a classification head: its tag probabilities from its columns."""
        return None


@attrs.frozen(kw_only=True)
class LearnedExtractor(BaseExtractor):
    """An extractor that learns from the training rows. The core fits it again in every fold."""

    def needs(self) -> Sequence[BaseExtractor]:
        """Other extractors whose prepared arrays join each item, as "<prefix>.<key>".

        Each has its own cache entry, so costly outputs are shared between pipelines.
        """
        return ()

    def prepare(self, audio: Audio) -> Item:
        return {}

    @abstractmethod
    def fit(self, train: Prepared, context: Context) -> Encoder:
        """Learn an encoder. `train.valid` holds validation rows when the pipeline has some."""

    def fit_encode(self, train: Prepared, context: Context) -> tuple[Encoder, Array]:
        """The encoder and the training rows' columns. Override it to give later stages held-out columns."""
        encoder = self.fit(train, context)
        return encoder, encoder.encode(train.items)

    @abstractmethod
    def load(self, folder: Path) -> Encoder:
        """The encoder that was saved in the folder."""


def extractor(
    *,
    name: str,
    features: Mapping[str, str] | Sequence[Feature],
    sample_rate: int | None = 22050,
    version: str = "1",
) -> Callable[[Callable[[Audio], Mapping[str, Any] | Array]], Extractor]:
    """Make an extractor of a function. `features` maps each feature's name to its description."""
    if isinstance(features, Mapping):
        features = [Feature(key, description) for key, description in features.items()]
    declared = tuple(features)

    def decorate(function: Callable[[Audio], Mapping[str, Any] | Array]) -> Extractor:
        members = {
            "name": name,
            "version": str(version),
            "sample_rate": sample_rate,
            "features": lambda self: declared,
            "extract": staticmethod(function),
            "__doc__": function.__doc__ or some((f.description for f in declared), 3),
            "__module__": function.__module__,
        }
        return type("FunctionExtractor", (Extractor,), members)()

    return decorate
