"""Reading a model. Nothing in the file is run: it holds names, numbers and text."""

import os
import zipfile
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from linernotes import limits
from linernotes.errors import LinernotesError, ModelFileError, describe, some
from linernotes.evaluation.results import Evaluation
from linernotes.explain.memory import Memory
from linernotes.interfaces.component import Component
from linernotes.interfaces.extractor import Seen
from linernotes.interfaces.rows import Array, Feature
from linernotes.pipeline.config import STAGES
from linernotes.pipeline.material import Layout
from linernotes.pipeline.model import Model
from linernotes.pipeline.partial import Partial
from linernotes.pipeline.pipeline import Pipeline
from linernotes.pipeline.scaling import Scaler
from linernotes.pipeline.stages import Columns, Stages
from linernotes.private import load_private
from linernotes.registry import Registry, installed
from linernotes.storage.archive import unpacked
from linernotes.storage.saving import FORMAT_VERSION
from linernotes.stored import load_arrays, load_json, subfolder

# The components given for a model serve the models inside it too.
_outer: ContextVar[Registry | None] = ContextVar("registry", default=None)


def load(
    path: str | os.PathLike[str],
    components: Iterable[Component | type[Component]] = (),
    *,
    registry: Registry | None = None,
) -> Model:
    """The model in a file. `components` are those that it uses and no installed plugin registers."""
    from linernotes.adapters import SklearnClassifier

    registry = (registry or _outer.get() or installed()).including([SklearnClassifier, *components])
    token = _outer.set(registry)
    try:
        if not os.path.isfile(path):
            raise ModelFileError("there is no such file")
        with unpacked(path) as folder:
            return _read(folder, registry)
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


def _read(folder: Path, registry: Registry) -> Model:
    manifest = load_json(folder, "manifest")
    if manifest.get("format") != "linernotes-model":
        raise ModelFileError("it is not a linernotes model")
    if manifest["format_version"] > FORMAT_VERSION:
        raise ModelFileError(
            f"it has the newer format version {manifest['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade linernotes to open it"
        )
    tags = manifest["tags"]
    if manifest["task"] not in ("multiclass", "multilabel"):
        raise ModelFileError(f"it has the unknown task {manifest['task']!r}")
    if not 0 < len(set(map(str, tags))) == len(tags) <= limits.MAX_TAGS:
        raise ModelFileError("it is damaged: its tags are repeated, missing or too many")
    described = manifest["pipeline"]
    parts = {
        key: [
            _component(role, entry, registry).unpack(subfolder(folder, f"components/{key}/{k}"))
            for k, entry in enumerate(described["stages"][key])
        ]
        for key, role in STAGES.items()
    }
    pipeline = Pipeline(parts | described["options"], name=described["name"], registry=registry)
    layout, decisions = Layout(pipeline.extractors), load_arrays(folder, "decisions")
    columns = Columns(
        features=tuple(Feature(**f | {"parents": tuple(f.get("parents", ()))}) for f in manifest["features"]),
        inputs=manifest["inputs"],
        encoders=tuple(
            each.load(subfolder(folder, f"encoders/{k}")) for k, each in enumerate(layout.learned)
        ),
        scaler=Scaler(**load_arrays(folder, "scaler")),
        transforms=tuple(
            (each.load(subfolder(folder, f"transforms/{k}")), Scaler(**load_arrays(folder, f"scaler-{k}")))
            for k, each in enumerate(pipeline.constructors)
        ),
        weights=decisions["weights"],
    )
    offered = {feature.name for feature in layout.features()}
    if pipeline.extractors and (
        gone := [f.name for f in columns.features[: columns.inputs] if f.name not in offered]
    ):
        raise ModelFileError(f"its extractors no longer give the features {some(gone)}")
    inner = pipeline.classifier.load(subfolder(folder, "predictor"))
    training, sample = load_json(folder, "training"), load_arrays(folder, "training")
    # Format 1 keeps the failures in its manifest.
    names = {"failures": manifest.get("failures")} | (
        training if "names" in training else _private(training, sample)
    )
    evaluation = manifest["evaluation"] and Evaluation(
        **manifest["evaluation"] | {"failures": names["failures"]}
    )
    model = Model(
        pipeline=pipeline,
        tags=tuple(map(str, manifest["tags"])),
        task=manifest["task"],
        stages=Stages(
            columns=columns,
            predictor=Partial(inner, decisions["learned"], decisions["shares"], manifest["task"]),
            thresholds=decisions["thresholds"],
            analysis=load_json(folder, "analysis"),
        ),
        memory=Memory(sample["x"], sample["y"], tuple(names["names"]), float(sample["reach"])),
        seen=Seen(
            frozenset(training["fingerprints"]), frozenset(names["groups"]), bool(names.get("anonymous"))
        ),
        tracks=manifest["tracks"],
        evaluation=evaluation,
        failures=names["failures"],
        target=tuple(map(str, manifest.get("target", ()))),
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


def _try_out(model: Model) -> None:
    """Parts that do not fit together should fail now, and not at the first track."""
    columns = model.stages.columns
    scalers = [columns.scaler, *(scaler for _, scaler in columns.transforms)]
    arrays = [columns.weights, model.stages.thresholds, model.stages.predictor.shares, model.memory.x]
    if not all(np.isfinite(a).all() for a in [*arrays, *(a for s in scalers for a in attrs.astuple(s))]):
        raise ModelFileError("it is damaged: some of its numbers are not finite")
    scaled = attrs.evolve(columns, encoders=()).compute(np.zeros((1, len(columns.scaler.fill))))[1]
    proba, memory = model.stages.predict_scaled(scaled), model.memory
    if not (
        {scaled.shape[1], len(columns.weights), memory.x.shape[1]} == {len(columns.features)}
        and {proba.shape[1], len(model.stages.thresholds), memory.y.shape[1]} == {len(model.tags)}
        and len(memory.x) == len(memory.y) == len(memory.names) > 0
        and np.isfinite(proba).all()
        and memory.reach >= 0
    ):
        raise ModelFileError("it is damaged: its parts do not fit together")
