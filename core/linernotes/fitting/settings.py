"""A pipeline: the stages to fit, and how they validate their choices."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import attrs

from linernotes.base.errors import LinernotesError, some, unknown
from linernotes.fitting.acceptance import PRECISION
from linernotes.roles.classifier import Classifier
from linernotes.roles.component import Component, convert
from linernotes.roles.config import component, read_config
from linernotes.roles.extractor import BaseExtractor
from linernotes.roles.optimizer import Optimizer
from linernotes.roles.registry import STAGES, Registry, installed, listed
from linernotes.roles.stages import Constructor, Weighter
from linernotes.tasks.task import Task

OPTIONS: dict[str, tuple[Any, Any]] = {
    "segment": (float | None, None),
    "scaling": (Literal["standard", "minmax"], "standard"),
    "validation": (Literal["folds", "holdout"], "folds"),
    "metric": (Literal["auto", "accuracy", "macro_f1", "roc_auc", "r2", "log_loss"], "auto"),
    "precision": (float, PRECISION),
}


@attrs.frozen(init=False, eq=False)
class Settings:
    """The stages to fit, and their options. `ln.Pipeline` describes them, and adds the running."""

    name: str
    extractors: tuple[BaseExtractor, ...]
    constructors: tuple[Constructor, ...]
    weighter: Weighter | None
    optimizers: tuple[Optimizer, ...]
    classifier: Classifier
    segment: float | None
    scaling: str
    validation: str
    metric: str
    precision: float

    def __init__(
        self,
        preset: str | Path | Mapping[str, Any] = "default",
        *,
        extractors: Any = ...,
        constructors: Any = ...,
        weighter: Any = ...,
        optimizer: Any = ...,
        classifier: Any = ...,
        settings: Mapping[str, Any] | None = None,
        name: str = "",
        registry: Registry | None = None,
        **options: Any,
    ) -> None:
        registry = registry or installed()
        config = dict(preset) if isinstance(preset, Mapping) else read_config(preset, registry)
        given = dict(zip(STAGES, (extractors, constructors, weighter, optimizer, classifier)))
        replaced = {key: value for key, value in given.items() if value is not ...}
        entries = {key: listed(replaced.get(key, config.get(key))) for key in STAGES}
        tables = {key: value for key, value in config.items() if key not in STAGES and key not in OPTIONS}
        own = {e if isinstance(e, str) else _name(e) for key in STAGES for e in listed(config.get(key))}
        for key, value in tables.items():
            if key not in own or not isinstance(value, Mapping):
                raise unknown("pipeline key", key, [*STAGES, *OPTIONS, "base", *sorted(own)])
        stages: dict[str, list[Any]] = {key: [] for key in STAGES}
        for key, role in STAGES.items():
            for entry in entries[key]:
                made = component(role, entry, registry)
                # An instance brings its own settings.
                table = tables.get(made.name) if isinstance(entry, str | Mapping) else None
                stages[key].append(made.configure(**table) if table else made)
        options = (
            {key: config[key] for key in OPTIONS if key in config} | options | _apply(settings or {}, stages)
        )
        for key in options.keys() - OPTIONS.keys():
            raise unknown("pipeline option", key, [*STAGES, *OPTIONS])
        values = {key: convert(options.get(key, usual), kind, key) for key, (kind, usual) in OPTIONS.items()}
        if len(stages["classifier"]) != 1 or len(stages["weighter"]) > 1:
            raise LinernotesError("A pipeline has exactly one classifier, and at most one weighter.")
        if values["segment"] is not None and not values["segment"] >= 1:
            raise LinernotesError(f"A segment lasts at least 1 second, not {values['segment']}.")
        if not 0 < values["precision"] < 1:
            raise LinernotesError(
                f"The precision is a share between 0 and 1, such as 0.9; not {values['precision']:g}."
            )
        if not name:
            base = "custom" if isinstance(preset, Mapping) else Path(preset).name
            changes = [f"{key}={'+'.join(c.name for c in stages[key]) or 'none'}" for key in replaced]
            name = " ".join([base, *changes, *(f"{key}={value}" for key, value in (settings or {}).items())])
        self.__attrs_init__(
            name,
            tuple(stages["extractors"]),
            tuple(stages["constructors"]),
            next(iter(stages["weighter"]), None),
            tuple(stages["optimizer"]),
            stages["classifier"][0],
            **values,
        )

    @property
    def stages(self) -> dict[str, list[Any]]:
        """The components under the keys of a TOML file."""
        parts = (self.extractors, self.constructors, self.weighter, self.optimizers, self.classifier)
        return {key: listed(part) for key, part in zip(STAGES, parts)}

    @property
    def components(self) -> list[Component]:
        """Every stage's components, in order."""
        return [part for stage in self.stages.values() for part in stage]

    @property
    def options(self) -> dict[str, Any]:
        """The settings of the pipeline itself, by name."""
        return {key: getattr(self, key) for key in OPTIONS}

    def replace(self, **changes: Any) -> Self:
        """Return a copy with other stages, options or `settings`."""
        changes.setdefault("name", self.name)
        return type(self)(self.stages | self.options, **changes)

    def config(self) -> dict[str, Any]:
        """Return the pipeline as JSON values, which `Pipeline(...)` takes back."""
        stages = {k: [{**c.settings(), "name": c.name} for c in parts] for k, parts in self.stages.items()}
        return stages | self.options

    def check_task(self, task: Task) -> None:
        """Refuse a task that one of the stages, or the metric, cannot serve."""
        for part in self.components:
            if task not in part.tasks:
                offered = installed().entries.items()
                others = sorted(
                    n for (role, n), (own, *_) in offered if role == part.role and task in own.item.tasks
                )
                raise LinernotesError(
                    f"The {part.role} '{part.name}' does not serve the task '{task}', "
                    f"only {some(part.tasks)}. "
                    f"Those that do: {some(others, 20) or 'none'}. If the task is wrong, set it with --task."
                )
        if self.metric not in ("auto", "log_loss") and (self.metric == "r2") != task.numeric:
            raise LinernotesError(
                f"The metric {self.metric} does not measure the task '{task}'. Leave it out."
            )

    def __repr__(self) -> str:
        stages = (f"{key}={[part.name for part in parts]}" for key, parts in self.stages.items() if parts)
        return f"Pipeline({', '.join(stages)})"


def _name(entry: Any) -> str:
    return str(entry.get("name") if isinstance(entry, Mapping) else getattr(entry, "name", ""))


def _apply(settings: Mapping[str, Any], stages: dict[str, list[Any]]) -> dict[str, Any]:
    """Change the components that the settings name, and return the settings of the pipeline itself."""
    changes: dict[str, dict[str, Any]] = {}
    for key, value in settings.items():
        owner, _, setting = key.rpartition(".")
        changes.setdefault(owner, {})[setting] = value
    options = changes.pop("", {})
    for owner, values in changes.items():
        places = [
            (parts, i) for parts in stages.values() for i, part in enumerate(parts) if part.name == owner
        ]
        if not places:
            raise unknown(
                "stage of this pipeline", owner, (p.name for parts in stages.values() for p in parts)
            )
        for parts, i in places:
            parts[i] = parts[i].configure(**values)
    return options
