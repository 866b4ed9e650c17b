"""The checks that every role shares."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import attrs
import numpy as np

from linernotes.roles.component import Component, Fitted
from linernotes.roles.config import component
from linernotes.roles.registry import installed
from linernotes.roles.rows import Feature

T = TypeVar("T")


def require(condition: Any, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def same(first: Any, second: Any, tolerance: float = 1e-5) -> bool:
    return np.shape(first) == np.shape(second) and np.allclose(
        first, second, tolerance, tolerance, equal_nan=True
    )


def checked(role: str, given: Any) -> Any:
    """The component, once its name, summary and settings are in order."""
    made: Component = component(role, given, installed())
    require(getattr(made, "name", ""), "a component needs a name")
    require(vars(type(made)).get("__doc__"), "a component needs a docstring, whose first line is its summary")
    require(attrs.has(type(made)), "a component must be an attrs class")
    again = made.configure(**json.loads(json.dumps(made.settings())))
    require(again.settings() == made.settings(), "the settings must survive a trip through JSON")
    return made


def check_features(features: Sequence[Feature]) -> None:
    names = [feature.name for feature in features]
    require(len(set(names)) == len(names), "feature names must differ")
    require(
        all(f.description or f.formula or f.opaque for f in features), "every feature needs a description"
    )


def reloaded(fitted: Fitted, load: Callable[[Path], T]) -> T:
    json.dumps(dict(fitted.analysis), default=lambda value: value.tolist())
    with TemporaryDirectory() as name:
        fitted.save(Path(name))
        for file in filter(Path.is_file, Path(name).rglob("*")):
            data = file.read_bytes()
            pickled = (data[:1] == b"\x80" and data[-1:] == b".") or (
                data[:2] == b"PK" and b"data.pkl" in data
            )
            require(not pickled, f"{file.name} is a pickle, which could run code when a model loads")
        return load(Path(name))
