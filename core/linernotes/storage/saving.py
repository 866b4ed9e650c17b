"""Writing a model."""

import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

import attrs

from linernotes.errors import LinernotesError, ModelFileError
from linernotes.interfaces.component import Component
from linernotes.pipeline.model import Model
from linernotes.registry import installed
from linernotes.storage.archive import packing
from linernotes.stored import save_arrays, save_json, subfolder

FORMAT_VERSION = 1


def save(model: Model, path: str | os.PathLike[str]) -> None:
    for component in model.pipeline.components:
        component.check_saveable()
    try:
        with packing(path) as folder:
            _write(model, folder)
    except ModelFileError as error:
        raise LinernotesError(f"Cannot write {path}, which would not load again: {error}.") from error


def _write(model: Model, folder: Path) -> None:
    stages, columns = model.stages, model.stages.columns
    described = {
        key: [_describe(part, subfolder(folder, f"components/{key}/{k}")) for k, part in enumerate(parts)]
        for key, parts in model.pipeline.stages.items()
    }
    manifest = {
        "format": "linernotes-model",
        "format_version": FORMAT_VERSION,
        "linernotes": version("linernotes"),
        "task": model.task,
        "tags": model.tags,
        "tracks": model.tracks,
        "pipeline": {"name": model.pipeline.name, "options": model.pipeline.options, "stages": described},
        "inputs": columns.inputs,
        "features": [
            attrs.asdict(f, filter=lambda field, value: value != field.default) for f in columns.features
        ],
        "evaluation": model.evaluation and model.evaluation.to_dict(),
        "failures": dict(model.failures),
    }
    save_json(folder, "manifest", manifest)
    save_json(folder, "analysis", dict(stages.analysis))
    seen = {"fingerprints": sorted(model.seen.fingerprints), "groups": sorted(model.seen.groups)}
    save_json(folder, "training", {"names": model.memory.names, **seen})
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


def _describe(component: Component, folder: Path) -> dict[str, Any]:
    component.pack(folder)
    origin = installed().origin(component)
    return {
        "name": component.name,
        "version": component.version,
        "package": origin.package,
        "package_version": origin.package_version,
        "settings": component.settings(),
    }
