"""Loading XGBoost and LightGBM, and stating a task in XGBoost's terms."""

from importlib import import_module
from typing import Any

import linernotes as ln


def library(name: str) -> Any:
    """Import the module, or say how to: its wheel for macOS needs an OpenMP that it does not bring."""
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


def xgboost_objective(train: ln.Rows) -> tuple[dict[str, Any], ln.Array]:
    """Return the options and the labels with which XGBoost gives a margin for each tag."""
    if train.task.exclusive:
        return {"objective": "multi:softprob", "num_class": len(train.tags)}, train.classes
    return {"objective": "reg:squarederror" if train.task.numeric else "binary:logistic"}, train.y
