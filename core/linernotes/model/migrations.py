"""Bringing the unpacked folder of an older model up to the present format, one version at a time."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from linernotes.base.stored import load_arrays, load_json, save_arrays, save_json, subfolder
from linernotes.model.tagged import USUAL_THRESHOLD


def _from_1(folder: Path, manifest: dict[str, Any]) -> None:
    """Format 1 had one predictor, tags only, one threshold for accepting them, and all its names inside."""
    old, count = load_arrays(folder, "decisions"), len(manifest["tags"])
    learned = np.flatnonzero(old["learned"]).tolist()
    subfolder(folder, "predictor").rename(subfolder(folder, "predictors") / "0")
    manifest |= {
        "target": [],
        "predictors": [learned] if learned else [],
        "acceptance": {"tracks": 0, "fixed": USUAL_THRESHOLD},
    }
    save_arrays(
        folder,
        "decisions",
        weights=old["weights"],
        thresholds=old["thresholds"],
        constant=old["shares"],
        centre=np.zeros(count),
        spread=np.ones(count),
        half_widths=np.zeros(count),
        cuts=np.zeros(count, int),
        curves=np.zeros((0, 4)),
    )
    save_json(
        folder,
        "training",
        load_json(folder, "training") | {"failures": manifest["failures"], "anonymous": False},
    )


# Each takes the folder of its version to the next, and changes the manifest in place.
MIGRATIONS: dict[int, Callable[[Path, dict[str, Any]], None]] = {1: _from_1}
