"""What an extractor's cached results depend on."""

import dis
import hashlib
import inspect
import json
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from linernotes.extraction.cache import digest
from linernotes.roles.extractor import BaseExtractor, Extractor

# Raise this when decoding or a shared analysis gives other samples.
DECODING_VERSION = 2
IMPORT = re.compile(
    r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|(?:.*\\\n)*.*)", re.MULTILINE
)


def extractor_key(extractor: BaseExtractor, segment: float | None) -> tuple[str, dict[str, str]]:
    """The key, and the digests by path of the source files that it covers.

    It covers the extractor's code, so that an edit meets no old results: its methods, which may come from
    a script or a notebook, and every module of its author's that they lead to.
    """
    names = [feature.name for feature in extractor.features()] if isinstance(extractor, Extractor) else []
    home = type(extractor).__module__
    code = _Code(home)
    described = code.describe(type(extractor))
    sources = _sources(code.modules | {home}, home.partition(".")[0])
    identity = (extractor.name, extractor.version, extractor.sample_rate, extractor.cache_key())
    return digest(DECODING_VERSION, identity, segment, names, described, sorted(sources.values())), sources


class _Code:
    """Describes a module's functions and classes as they are in memory, and notes the modules they use."""

    def __init__(self, module: str) -> None:
        self.module, self.seen, self.modules = module, set[int](), set[str]()

    def describe(self, value: Any) -> Any:
        """A value with the functions and plain values that it uses; never its line numbers."""
        if isinstance(value, CodeType):
            imports = (step.argval for step in dis.get_instructions(value) if step.opname == "IMPORT_NAME")
            self.modules |= {
                name + end for name in imports for end in ("", *(f".{n}" for n in value.co_names))
            }
            return [value.co_code.hex(), value.co_names, [self.describe(c) for c in value.co_consts]]
        if isinstance(value, property | classmethod):
            value = value.fget if isinstance(value, property) else value.__func__
        value = inspect.unwrap(value) if callable(value) and not inspect.isclass(value) else value
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif inspect.isfunction(value) or inspect.isclass(value):
            self.modules.add(value.__module__)
            if value.__module__ == self.module and id(value) not in self.seen:
                self.seen.add(id(value))
                return [self.describe(item) for item in _used(value)]
        elif isinstance(value, np.ndarray | np.generic) and value.dtype != object:
            return hashlib.sha256(value.tobytes()).hexdigest()
        elif isinstance(value, frozenset | set):
            return sorted(map(repr, value))
        else:
            try:
                return json.dumps(value)
            except (TypeError, ValueError):
                self.modules.add(type(value).__module__)
        return None


def _used(value: Any) -> list[Any]:
    if inspect.isclass(value):
        members = (member for name, member in vars(value).items() if not name.startswith(("__", "_abc")))
        return [*value.__bases__, *members]
    used = [value.__globals__.get(name) for name in _names(value.__code__)]
    used += [cell.cell_contents for cell in value.__closure__ or ()]
    return [*used, value.__code__, *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]


def _names(code: CodeType) -> list[str]:
    inner = [name for item in code.co_consts if isinstance(item, CodeType) for name in _names(item)]
    return [*code.co_names, *inner]


def _sources(modules: Iterable[str], package: str) -> dict[str, str]:
    """These modules and those that they import, if they are in `package` or in no installed library."""
    found: dict[str, str] = {}
    todo, tried = list(modules), set[str]()
    while todo:
        if (name := todo.pop()) not in tried and (path := _source_file(name, package)):
            text = Path(path).read_bytes()
            found[path] = hashlib.sha256(text).hexdigest()
            parent = name if path.endswith("__init__.py") else name.rpartition(".")[0]
            todo += _imports(text.decode("latin-1"), parent)
        tried.add(name)
    return found


def _imports(text: str, parent: str) -> Iterator[str]:
    """Every name that a module's import statements, those inside functions too, could mean as a module."""
    for origin, listed in IMPORT.findall(text):
        names = re.findall(r"[\w.]+", re.sub(r"#.*|\bas\s+\w+", "", listed))
        if origin.startswith(".") and len(origin) - len(origin.lstrip(".")) <= len(parent.split(".")) * bool(
            parent
        ):
            origin = resolve_name(origin, parent)
        yield from [origin, *(f"{origin}.{name}" for name in names)] if origin else names


def _source_file(name: str, package: str) -> str | None:
    """Found without importing anything, as a plugin's libraries can be slow to import."""
    top, *rest = name.split(".")
    if top in ("", "__main__", "linernotes") or top in sys.stdlib_module_names:
        return None
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return None
    for part in rest:
        folders = spec and spec.submodule_search_locations
        spec = PathFinder.find_spec(part, list(folders)) if folders else None
    path = spec.origin if spec and spec.has_location else None
    return (
        path
        if path and os.path.isfile(path) and (top == package or not path.startswith(_libraries()))
        else None
    )


@cache
def _libraries() -> tuple[str, ...]:
    sites = (folder for folder in sys.path if folder.endswith(("site-packages", "dist-packages")))
    return (sysconfig.get_path("purelib"), sysconfig.get_path("platlib"), *sites)
