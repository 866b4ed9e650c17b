"""Loading XGBoost and LightGBM, whose wheels for macOS need an OpenMP library that they do not bring."""

from importlib import import_module
from typing import Any

import linernotes as ln


def library(name: str) -> Any:
    """The module, or an error that says how to get it to load."""
    try:
        return import_module(name)
    # XGBoost raises a ValueError of its own, and LightGBM lets ctypes' OSError through.
    except (ImportError, OSError, ValueError) as error:
        raise ln.LinernotesError(
            f"{name} cannot be loaded ({str(error).strip().splitlines()[0]}). On "
            "macOS, run: brew install libomp"
        ) from error


def loads(name: str) -> bool:
    try:
        return bool(library(name))
    except ln.LinernotesError:
        return False
