"""Writing a model."""

import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

import attrs

from linernotes.errors import LinernotesError, ModelFileError
from linernotes.interfaces.component import Component
from linernotes.pipeline.model import Model
from linernotes.private import store_private
from linernotes.registry import installed
from linernotes.storage.archive import packing
from linernotes.stored import save_arrays, save_json, subfolder

FORMAT_VERSION = 2


def save(model: Model, path: str | os.PathLike[str], keep_names: bool, force: bool) -> None:
    for component in model.pipeline.components:
        component.check_saveable()
    try:
        with packing(path, force) as folder:
            _write(model, folder, keep_names)
    except ModelFileError as error:
        raise LinernotesError(f"Cannot write {path}, which would not load again: {error}.") from error


def _write(model: Model, folder: Path, keep_names: bool) -> None:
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
    stages, columns = model.stages, model.stages.columns
    described = {
        key: [
            _describe(part, subfolder(folder, f"components/{key}/{k}"), paths) for k, part in enumerate(parts)
        ]
        for key, parts in model.pipeline.stages.items()
    }
    manifest = {
        "format": "linernotes-model",
        "format_version": FORMAT_VERSION,
        "linernotes": version("linernotes"),
        "task": model.task,
        "tags": model.tags,
        "tracks": model.tracks,
        "target": model.target,
        "pipeline": {"name": name, "options": model.pipeline.options, "stages": described},
        "inputs": columns.inputs,
        "features": [
            attrs.asdict(f, filter=lambda field, value: value != field.default) for f in columns.features
        ],
        "evaluation": model.evaluation and model.evaluation.to_dict() | {"pipeline": name, "failures": {}},
    }
    save_json(folder, "manifest", manifest)
    save_json(folder, "analysis", dict(stages.analysis))
    seen = {"fingerprints": sorted(model.seen.fingerprints), "anonymous": model.seen.anonymous}
    private = {
        "private": store_private(names),
        "grouped": bool(model.seen.groups),
        "failed": len(model.failures),
    }
    save_json(folder, "training", seen | (names if keep_names else private))
    save_arrays(folder, "training", x=model.memory.x, y=model.memory.y, reach=model.memory.reach)
    save_arrays(folder, "scaler", **attrs.asdict(columns.scaler))
    save_arrays(
        folder,
        "decisions",
        weights=columns.weights,
        thresholds=stages.thresholds,
        learned=stages.predictor.learned,
        shares=stages.predictor.shares,
    )
    for k, encoder in enumerate(columns.encoders):
        encoder.save(subfolder(folder, f"encoders/{k}"))
    for k, (transform, scaler) in enumerate(columns.transforms):
        transform.save(subfolder(folder, f"transforms/{k}"))
        save_arrays(folder, f"scaler-{k}", **attrs.asdict(scaler))
    stages.predictor.save(subfolder(folder, "predictor"))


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
