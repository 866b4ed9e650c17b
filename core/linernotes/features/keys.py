"""What an extractor's cached results depend on."""

import hashlib
import inspect
import json
from types import CodeType
from typing import Any

import numpy as np

from linernotes.features.cache import digest
from linernotes.interfaces.extractor import BaseExtractor, Extractor

# Raise this when decoding or a shared analysis gives other samples.
DECODING_VERSION = 1


def extractor_key(extractor: BaseExtractor, segment: float | None) -> str:
    """Covers the extractor's own code too: an edit in a script or a notebook must not meet old results."""
    plain = isinstance(extractor, Extractor)
    names = [feature.name for feature in extractor.features()] if isinstance(extractor, Extractor) else []
    methods = [
        getattr(member, "__func__", member)
        for owner in type(extractor).__mro__
        if owner.__module__ == type(extractor).__module__
        for name, member in vars(owner).items()
        if name == ("extract" if plain else "prepare") or (plain and not name.startswith("__"))
    ]
    seen: set[int] = set()
    code = [_describe(method, type(extractor).__module__, seen) for method in methods]
    identity = (extractor.name, extractor.version, extractor.sample_rate, extractor.cache_key())
    return digest(DECODING_VERSION, identity, segment, names, code)


def _describe(value: Any, module: str, seen: set[int]) -> Any:
    """A function of the module with the functions and plain values that it uses; never its line numbers."""
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, [_describe(c, module, seen) for c in value.co_consts]]
    value = getattr(value, "__wrapped__", value) if callable(value) else value
    if inspect.isfunction(value):
        if value.__module__ != module or id(value) in seen:
            return None
        seen.add(id(value))
        used = [value.__globals__.get(name) for name in _names(value.__code__)]
        used += [cell.cell_contents for cell in value.__closure__ or ()]
        used += [value.__code__, *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        return [_describe(item, module, seen) for item in used]
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        return hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, frozenset | set):
        return sorted(map(repr, value))
    try:
        return json.dumps(value)
    except (TypeError, ValueError):
        return None


def _names(code: CodeType) -> list[str]:
    inner = [name for item in code.co_consts if isinstance(item, CodeType) for name in _names(item)]
    return [*code.co_names, *inner]
