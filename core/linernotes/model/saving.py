"""Writing a model."""

import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from linernotes.base.errors import LinernotesError, ModelFileError
from linernotes.base.private import store_private
from linernotes.base.stored import save_arrays, save_json, subfolder
from linernotes.model.archive import packing
from linernotes.model.schema import FORMAT, FORMAT_VERSION, feature_entry, scaler_arrays
from linernotes.model.trained import Trained
from linernotes.roles.component import Component
from linernotes.roles.registry import installed


def save(model: Trained, path: str | os.PathLike[str], keep_names: bool, force: bool) -> None:
    for component in model.pipeline.components:
        component.check_saveable()
    try:
        with packing(path, force) as folder:
            _write(model, folder, keep_names)
    except ModelFileError as error:
        raise LinernotesError(f"Cannot write {path}, which would not load again: {error}.") from error


def _write(model: Trained, folder: Path, keep_names: bool) -> None:
    names = {
        "names": model.memory.names,
        "groups": sorted(model.seen.groups),
        "failures": dict(model.failures),
    }
    # Each path in a setting, and what is left of it.
    paths = {
        str(value): Path(value).name
        for part in ([] if keep_names else model.pipeline.components)
        for value in (getattr(part, setting) for setting in part.files)
    }
    name = model.pipeline.name
    for path, short in paths.items():
        name = name.replace(path, short)
    fitted, columns, acceptance = model.fitted, model.fitted.columns, model.fitted.acceptance
    described = {
        key: [
            _describe(part, subfolder(folder, f"components/{key}/{k}"), paths) for k, part in enumerate(parts)
        ]
        for key, parts in model.pipeline.stages.items()
    }
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "linernotes": version("linernotes"),
        "task": model.task,
        "tags": model.tags,
        "tracks": model.tracks,
        "target": model.target,
        "pipeline": {"name": name, "options": model.pipeline.options, "stages": described},
        "inputs": columns.inputs,
        "features": list(map(feature_entry, columns.features)),
        "predictors": [tags for tags, _ in fitted.predictor.parts],
        "acceptance": {"tracks": acceptance.tracks, "fixed": acceptance.fixed},
        "evaluation": model.evaluation and model.evaluation.to_dict() | {"pipeline": name, "failures": {}},
    }
    save_json(folder, "manifest", manifest)
    save_json(folder, "analysis", dict(fitted.analysis))
    seen = {"fingerprints": sorted(model.seen.fingerprints), "anonymous": model.seen.anonymous}
    private = {
        "private": store_private(names),
        "grouped": bool(model.seen.groups),
        "failed": len(model.failures),
    }
    save_json(folder, "training", seen | (names if keep_names else private))
    save_arrays(folder, "training", x=model.memory.x, y=model.memory.y, reach=model.memory.reach)
    save_arrays(folder, "scaler", **scaler_arrays(columns.scaler))
    save_arrays(
        folder,
        "decisions",
        weights=columns.weights,
        thresholds=fitted.thresholds,
        constant=fitted.predictor.constant,
        centre=fitted.centre,
        spread=fitted.spread,
        half_widths=fitted.half_widths,
        cuts=list(map(len, acceptance.curves)),
        curves=np.vstack(acceptance.curves),
    )
    for k, encoder in enumerate(columns.encoders):
        encoder.save(subfolder(folder, f"encoders/{k}"))
    for k, (transform, scaler) in enumerate(columns.transforms):
        transform.save(subfolder(folder, f"transforms/{k}"))
        save_arrays(folder, f"scaler-{k}", **scaler_arrays(scaler))
    fitted.predictor.save(subfolder(folder, "predictors"))


def _describe(component: Component, folder: Path, paths: dict[str, str]) -> dict[str, Any]:
    component.pack(folder)
    origin = installed().origin(component)
    return {
        "name": component.name,
        "version": component.version,
        "package": origin.package,
        "package_version": origin.package_version,
        "settings": {
            k: paths.get(v, v) if k in component.files else v for k, v in component.settings().items()
        },
    }
