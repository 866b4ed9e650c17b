"""A pipeline as plain data: the keys of a TOML file or a preset."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from linernotes.base.errors import LinernotesError, describe
from linernotes.roles.component import Component
from linernotes.roles.registry import STAGES, Registry, named_components
from linernotes.roles.sklearn import SklearnClassifier


def read_config(source: str | Path, registry: Registry, within: tuple[str, ...] = ()) -> dict[str, Any]:
    """The keys of a preset or a TOML file, over those of the preset that it names as its `base`."""
    if str(source) in within:
        raise LinernotesError(
            f"The pipelines' bases go round in a loop: {' -> '.join((*within, str(source)))}."
        )
    if isinstance(source, Path) or source.lower().endswith(".toml"):
        try:
            config = tomllib.loads(Path(source).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError, RecursionError) as error:
            raise LinernotesError(f"Cannot read the pipeline {source}: {describe(error)}.") from error
    else:
        config = dict(registry.get("preset", source).config)
    if "base" in config:
        base = read_config(str(config.pop("base")), registry, (*within, str(source)))
    elif source == "default" or {"extractors", "classifier"} <= config.keys():
        return config
    else:
        default = read_config("default", registry)
        base = {
            key: value
            for key, value in default.items()
            if key not in ("constructors", "weighter", "optimizer")
        }
    merged = base | config
    used = {name for _, name in named_components(merged)}
    for key, value in base.items():
        if key not in STAGES and isinstance(value, Mapping) and isinstance(config.get(key, {}), Mapping):
            merged[key] = {**value, **config.get(key, {})}
            if key not in used and key not in config:
                del merged[key]
    return merged


def component(role: str, entry: Any, registry: Registry) -> Any:
    """A component from a name, a table of a name and settings, an instance or a scikit-learn classifier."""
    if isinstance(entry, str):
        return registry.get(role, entry)
    if isinstance(entry, Mapping):
        settings = dict(entry)
        return registry.get(role, str(settings.pop("name", ""))).configure(**settings)
    if isinstance(entry, type) and issubclass(entry, Component):
        entry = entry()
    if isinstance(entry, Component):
        if entry.role != role:
            raise LinernotesError(f"'{entry.name}' has the role {entry.role}, and cannot be the {role}.")
        if problem := entry.missing():
            raise LinernotesError(f"The {role} '{entry.name}' {problem}")
        return entry
    if role == "classifier" and hasattr(entry, "get_params"):
        return SklearnClassifier(estimator=entry)
    hint = (
        " Decorate the function with @ln.extractor(...)." if callable(entry) and role == "extractor" else ""
    )
    raise LinernotesError(f"The {role} must be a registered name or a component, not {entry!r}.{hint}")
