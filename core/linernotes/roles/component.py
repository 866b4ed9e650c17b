"""What the five roles share: a name, settings, and fitted objects that save to a folder."""

import inspect
import os
import typing
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import MappingProxyType, UnionType
from typing import Any, ClassVar, Self

import attrs

from linernotes.base.errors import LinernotesError, unknown
from linernotes.base.section import Section
from linernotes.tasks.kinds import MULTI_LABEL, SINGLE_LABEL
from linernotes.tasks.task import Task


@attrs.frozen(kw_only=True)
class Component(ABC):
    """One stage of a pipeline: a frozen attrs class whose fields are its settings.

    A field that starts with `_` is not a setting. The first line of the docstring is the summary.

    Attributes:
        name: The name under which it is registered.
        version: Raise it when an extractor's values change.
        tasks: The tasks that it serves: by default `ln.SINGLE_LABEL` and `ln.MULTI_LABEL`; `ln.TASKS` for
            numeric targets too. An `Extractor` sees no labels, and serves them all.
        requires: The modules that it imports when it runs.
        extra: The linernotes extra that installs those.
        files: The settings that are paths which a trained model no longer needs. A shared model keeps only
            their last part.
    """

    role: ClassVar[str]
    name: ClassVar[str]
    version: ClassVar[str] = "1"
    tasks: ClassVar[tuple[Task, ...]] = (SINGLE_LABEL, MULTI_LABEL)
    requires: ClassVar[tuple[str, ...]] = ()
    extra: ClassVar[str] = ""
    files: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def summary(cls) -> str:
        """Return the first line of the class's docstring."""
        return (inspect.getdoc(cls) or "").partition("\n")[0]

    @classmethod
    def missing(cls) -> str:
        """Why the component cannot run here, with the command that fixes it; empty when it can."""
        absent = [module for module in cls.requires if find_spec(module) is None]
        if not absent:
            return ""
        package = f"'linernotes[{cls.extra}]'" if cls.extra else " ".join(absent)
        return f"needs {', '.join(absent)}: pip install {package}"

    def settings(self) -> dict[str, Any]:
        """The settings as JSON values."""
        return {name: _converter().unstructure(getattr(self, name)) for name in self._setting_types()}

    def configure(self, **settings: Any) -> Self:
        """A copy with some settings changed. Values may be text, as on the command line."""
        types = self._setting_types()
        changes = {}
        for given, value in settings.items():
            key = given.replace("-", "_")
            if key not in types:
                raise unknown(f"setting of {self.name}", given, types)
            changes[key] = convert(value, types[key], f"{self.name}.{key}")
        try:
            return attrs.evolve(self, **changes)
        except (TypeError, ValueError) as error:
            raise LinernotesError(f"Bad setting of {self.name}: {error.args[0]}.") from error

    def check_saveable(self) -> None:  # noqa: B027
        """Raise, before training starts, if what this component fits could not be saved."""

    def pack(self, folder: Path) -> None:  # noqa: B027
        """Store in a model what the component needs besides its settings, such as a file that they name."""

    def unpack(self, folder: Path) -> Self:
        """The component with what `pack` stored. The folder is deleted afterwards: read it now."""
        return self

    def sections(self, model: Any) -> Sequence[Section]:
        """Return what the component adds to an `ln.Model`'s report, often from `model.analysis[name]`."""
        return ()

    @classmethod
    def _setting_types(cls) -> dict[str, Any]:
        fields = [field for field in attrs.fields(cls) if field.init and not field.name.startswith("_")]
        if any(isinstance(field.type, str) for field in fields):
            hints = typing.get_type_hints(cls)
            return {field.name: hints[field.name] for field in fields}
        return {field.name: field.type or Any for field in fields}


class Fitted(ABC):
    """The result of a `fit`. The component that made it loads it again from the folder.

    `analysis` holds JSON values about the fit. The core stores it as `model.analysis[name]`, and `train`
    prints its "summary" entry.
    """

    analysis: Mapping[str, Any] = MappingProxyType({})

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write into an existing, empty folder, without pickle."""


def convert(value: Any, kind: Any, label: str) -> Any:
    """`value` as the type `kind`, or an error that says what the setting `label` takes."""
    try:
        return _structure(value, kind)
    except Exception as error:
        wanted = kind.__name__ if isinstance(kind, type) else str(kind).replace("typing.", "")
        raise LinernotesError(f"{label} cannot be {value!r}: it takes {wanted}.") from error


def _structure(value: Any, kind: Any) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (UnionType, typing.Union):
        if type(None) in arguments and (value is None or value == "none"):
            return None
        for option in arguments:
            try:
                return _structure(value, option)
            except Exception:
                continue
        raise ValueError(value)
    if origin in (tuple, list) and not isinstance(value, tuple | list):
        # Numbers are separated by commas; a piece of text may hold commas of its own.
        value = value.split(",") if isinstance(value, str) and arguments[0] is not str else [value]
    return _converter().structure(value, kind)


def _exactly(kind: type) -> Callable[[Any, type], Any]:
    """cattrs would make 2.5 an int and "false" true."""
    words = {"true": True, "false": False}

    def hook(value: Any, _: type) -> Any:
        if kind is bool:
            return words[str(value).lower()]
        if isinstance(value, bool | list | dict | None):
            raise ValueError(value)
        return kind(os.fspath(value) if isinstance(value, os.PathLike) else str(value))

    return hook


@cache
def _converter() -> Any:
    import cattrs

    converter = cattrs.Converter(forbid_extra_keys=True, unstruct_collection_overrides={tuple: list})
    for kind in (bool, int, float, str):
        converter.register_structure_hook(kind, _exactly(kind))
    return converter
