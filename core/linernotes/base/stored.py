"""What fitted objects write into their folder of a model file: arrays and JSON, never pickle."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from linernotes.base.arrays import Array


def save_arrays(folder: Path, name: str = "arrays", /, **arrays: Any) -> None:
    """Write arrays to `<name>.npz` in the folder."""
    np.savez(folder / f"{name}.npz", allow_pickle=False, **arrays)


def load_arrays(folder: Path, name: str = "arrays") -> dict[str, Array]:
    """Read what `save_arrays` wrote."""
    with np.load(folder / f"{name}.npz", allow_pickle=False) as stored:
        return dict(stored)


def save_json(folder: Path, name: str, value: Any) -> None:
    """Write `<name>.json` in the folder. NumPy values become plain numbers and lists."""
    (folder / f"{name}.json").write_text(json.dumps(value, default=lambda v: v.tolist()), encoding="utf-8")


def load_json(folder: Path, name: str) -> Any:
    """Read what `save_json` wrote."""
    return json.loads((folder / f"{name}.json").read_bytes())


def subfolder(folder: Path, name: str | int) -> Path:
    """A new folder for one part of a fitted object."""
    child = folder / str(name)
    child.mkdir(parents=True, exist_ok=True)
    return child
