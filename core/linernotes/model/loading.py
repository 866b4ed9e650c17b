"""Reading a model. Nothing in the file is run: it holds names, numbers and text."""

import os
import zipfile
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

import attrs
import numpy as np

from linernotes.base import limits
from linernotes.base.arrays import Array
from linernotes.base.errors import LinernotesError, ModelFileError, describe, some
from linernotes.base.private import load_private
from linernotes.base.stored import load_arrays, load_json, subfolder
from linernotes.explain.sample import TrainingSample
from linernotes.extraction.layout import Layout
from linernotes.fitting.acceptance import Acceptance
from linernotes.fitting.fitted import Columns, FittedPipeline
from linernotes.fitting.settings import Settings
from linernotes.model.archive import unpacked
from linernotes.model.migrations import MIGRATIONS
from linernotes.model.schema import FORMAT, FORMAT_VERSION, read_evaluation, read_feature, read_scaler
from linernotes.model.trained import Trained
from linernotes.roles.component import Component
from linernotes.roles.extractor import Seen
from linernotes.roles.registry import STAGES, Registry, installed
from linernotes.roles.sklearn import SklearnClassifier
from linernotes.roles.tagwise import Tagwise
from linernotes.tasks.kinds import TASKS, task_named

M = TypeVar("M", bound=Trained)

# The components given for a model serve the models inside it too.
_outer: ContextVar[Registry | None] = ContextVar("registry", default=None)


def read_model(
    path: str | os.PathLike[str],
    components: Iterable[Component | type[Component]],
    registry: Registry | None,
    model_class: type[M],
    pipeline_class: type[Settings],
) -> M:
    registry = (registry or _outer.get() or installed()).including([SklearnClassifier, *components])
    token = _outer.set(registry)
    try:
        if not os.path.isfile(path):
            raise ModelFileError("there is no such file")
        with unpacked(path) as folder:
            manifest = _manifest(folder)
            return _read(folder, manifest, _pipeline(folder, manifest, registry, pipeline_class), model_class)
    except LinernotesError as error:
        raise ModelFileError(f"Cannot load {path}: {str(error).rstrip('.')}.") from error
    except zipfile.BadZipFile as error:
        raise ModelFileError(
            f"Cannot load {path}: it is damaged, cut short or not a linernotes model."
        ) from error
    except Exception as error:
        raise ModelFileError(
            f"Cannot load {path}: it is damaged or unreadable ({describe(error)})."
        ) from error
    finally:
        _outer.reset(token)


def _manifest(folder: Path) -> dict[str, Any]:
    """The manifest, once the folder is in the present format."""
    manifest = load_json(folder, "manifest")
    if manifest.get("format") != FORMAT:
        raise ModelFileError("it is not a linernotes model")
    if manifest["format_version"] > FORMAT_VERSION:
        raise ModelFileError(
            f"it has the newer format version {manifest['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade linernotes to open it"
        )
    if manifest["task"] not in TASKS:
        raise ModelFileError(f"it has the unknown task {manifest['task']!r}")
    if not 0 < len(set(map(str, manifest["tags"]))) == len(manifest["tags"]) <= limits.MAX_TAGS:
        raise ModelFileError("it is damaged: its tags are repeated, missing or too many")
    for version in range(manifest["format_version"], FORMAT_VERSION):
        MIGRATIONS[version](folder, manifest)
    return manifest


def _pipeline(
    folder: Path, manifest: Mapping[str, Any], registry: Registry, kind: type[Settings]
) -> Settings:
    described = manifest["pipeline"]
    parts = {
        key: [
            _component(role, entry, registry).unpack(subfolder(folder, f"components/{key}/{k}"))
            for k, entry in enumerate(described["stages"][key])
        ]
        for key, role in STAGES.items()
    }
    return kind(parts | described["options"], name=described["name"], registry=registry)


def _read(folder: Path, manifest: Mapping[str, Any], pipeline: Settings, kind: type[M]) -> M:
    layout, decisions, task = (
        Layout(pipeline.extractors),
        load_arrays(folder, "decisions"),
        task_named(manifest["task"]),
    )
    # A feature keeps its meaning, so an older model is explained in its extractors' present words.
    offered = {feature.name: feature for feature in layout.features()}
    columns = Columns(
        features=tuple(offered.get(f.name, f) for f in map(read_feature, manifest["features"])),
        inputs=manifest["inputs"],
        encoders=tuple(
            each.load(subfolder(folder, f"encoders/{k}")) for k, each in enumerate(layout.learned)
        ),
        scaler=read_scaler(load_arrays(folder, "scaler")),
        transforms=tuple(
            (each.load(subfolder(folder, f"transforms/{k}")), read_scaler(load_arrays(folder, f"scaler-{k}")))
            for k, each in enumerate(pipeline.constructors)
        ),
        weights=decisions["weights"],
    )
    if pipeline.extractors and (
        gone := [f.name for f in columns.features[: columns.inputs] if f.name not in offered]
    ):
        raise ModelFileError(f"its extractors no longer give the features {some(gone)}")
    parts = tuple(
        (np.array(tags, np.intp), pipeline.classifier.load(subfolder(folder, f"predictors/{k}")))
        for k, tags in enumerate(manifest["predictors"])
    )
    curves = np.split(decisions["curves"].reshape(-1, 4), decisions["cuts"][: limits.MAX_TAGS].cumsum()[:-1])
    fitted = FittedPipeline(
        columns=columns,
        predictor=Tagwise(task, parts, decisions["constant"]),
        centre=decisions["centre"],
        spread=decisions["spread"],
        thresholds=decisions["thresholds"],
        acceptance=Acceptance(
            curves, manifest["acceptance"]["tracks"], pipeline.precision, manifest["acceptance"]["fixed"]
        ),
        half_widths=decisions["half_widths"],
        analysis=load_json(folder, "analysis"),
    )
    training, sample = load_json(folder, "training"), load_arrays(folder, "training")
    names = training if "names" in training else _private(training, sample)
    model = kind(
        pipeline=pipeline,
        tags=tuple(map(str, manifest["tags"])),
        task=task,
        fitted=fitted,
        memory=TrainingSample(sample["x"], sample["y"], tuple(names["names"]), float(sample["reach"])),
        seen=Seen(frozenset(training["fingerprints"]), frozenset(names["groups"]), bool(names["anonymous"])),
        tracks=manifest["tracks"],
        target=tuple(map(str, manifest["target"])),
        evaluation=read_evaluation(manifest["evaluation"], names["failures"]),
        failures=names["failures"],
    )
    _try_out(model)
    return model


def _private(training: Mapping[str, Any], sample: Mapping[str, Array]) -> dict[str, Any]:
    """The names that stayed on the owner's machine; on any other, numbers in their place."""
    if kept := load_private(training["private"]):
        return kept | {"anonymous": training["anonymous"]}
    return {
        "names": [f"training track {k + 1}" for k in range(len(sample["x"]) if sample["x"].size else 0)],
        "groups": [],
        "anonymous": training["anonymous"] or training["grouped"],
        "failures": {
            f"file {k + 1}": "not named in this model" for k in range(min(training["failed"], 10**5))
        },
    }


def _component(role: str, entry: Mapping[str, Any], registry: Registry) -> Any:
    name, package = entry["name"], entry["package"]
    if name not in registry.names(role) and package != "linernotes":
        remedy = f"Install {package}" if package else "Pass it in Python: ln.load(path, components=[...])"
        failed = "".join(
            f" ({e.package} failed to load: {e.item})" for e in registry.broken if e.package == package
        )
        raise ModelFileError(f"it uses the {role} '{name}', which is not installed{failed}. {remedy}")
    component = registry.get(role, name)
    if role == "extractor" and package != "linernotes" and component.version != entry["version"]:
        raise ModelFileError(
            f"it was trained with version {entry['version']} of the extractor '{name}', and this is version "
            f"{component.version}. Use that version, or train again"
        )
    return component.configure(**entry["settings"])


def _try_out(model: Trained) -> None:
    """Parts that do not fit together should fail now, and not at the first track."""
    fitted, columns, memory = model.fitted, model.fitted.columns, model.memory
    by_tag = [fitted.thresholds, fitted.predictor.constant, fitted.centre, fitted.spread, fitted.half_widths]
    scalers = [array for scaler in columns.scalers for array in attrs.astuple(scaler)]
    if not all(
        np.isfinite(a).all()
        for a in [columns.weights, memory.x, *by_tag, *scalers, *fitted.acceptance.curves]
    ):
        raise ModelFileError("it is damaged: some of its numbers are not finite")
    scaled = attrs.evolve(columns, encoders=()).compute(np.zeros((1, len(columns.scaler.fill))))[1]
    if not (
        {scaled.shape[1], len(columns.weights), memory.x.shape[1]} == {len(columns.features)}
        and {*map(len, by_tag), len(fitted.acceptance.curves), memory.y.shape[1]} == {len(model.tags)}
        and len(memory.x) == len(memory.y) == len(memory.names) > 0
        and np.isfinite(fitted.predict_scaled(scaled)).all()
        and memory.reach >= 0
    ):
        raise ModelFileError("it is damaged: its parts do not fit together")
