"""What the extractors that run a trained model share: the model's file travels with them."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Generic, Self, TypeVar

import attrs

import linernotes as ln

Inner = TypeVar("Inner")
PACKED = "model"


@attrs.frozen(eq=False)
class _Held(Generic[Inner]):
    value: Inner
    digest: str


@attrs.frozen(kw_only=True, eq=False)
class InnerModel(ln.Extractor, Generic[Inner]):
    """The file at `model` is read once, at first use. Workers and saved models get a copy, not the path."""

    made_by: ClassVar[str]
    files: ClassVar[tuple[str, ...]] = ("model",)

    model: str = attrs.field(default="", converter=str)
    _held: _Held[Inner] | None = attrs.field(default=None, init=False, repr=False)

    @abstractmethod
    def read(self, path: Path) -> Inner:
        """The model in a file, or an error that says why it cannot serve."""

    @abstractmethod
    def write(self, path: Path) -> None:
        """Save the model again, without the names of its tracks and artists."""

    def pack(self, folder: Path) -> None:
        self.write(folder / PACKED)

    @property
    def inner(self) -> Inner:
        return self._opened().value

    def _opened(self) -> _Held[Inner]:
        if self._held:
            return self._held
        if not self.model:
            raise ln.LinernotesError(
                f"The extractor '{self.name}' needs a trained model. Make one with `{self.made_by}`, "
                f"then add --set {self.name}.model=FILE."
            )
        path = Path(self.model).expanduser()
        return self._hold(self.read(path), path)

    def _hold(self, value: Inner, path: Path) -> _Held[Inner]:
        held = _Held(value, ln.file_digest(path))
        object.__setattr__(self, "_held", held)
        return held

    def cache_key(self) -> object:
        return self._opened().digest

    def unpack(self, folder: Path) -> Self:
        whole = attrs.evolve(self)
        whole._hold(self.read(folder / PACKED), folder / PACKED)
        return whole

    def __eq__(self, other: object) -> bool:
        # One path can have held two models, and pipelines share the work of equal extractors.
        if not isinstance(other, type(self)) or self.model != other.model:
            return False
        return not (self._held or other._held) or self.cache_key() == other.cache_key()

    def __hash__(self) -> int:
        return hash(self.model)


def column_names(labels: Iterable[str]) -> list[str]:
    """A user's labels in snake case, numbered where that would make two the same or leave nothing."""
    names: dict[str, None] = {}
    for place, label in enumerate(labels, 1):
        name = ln.snake_case(label) or f"output_{place}"
        while name in names:
            name += f"_{place}"
        names[name] = None
    return list(names)
