"""A pipeline that can be fitted, and loading the models of pipelines."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

import attrs
import numpy as np

from linernotes.api.model import Model
from linernotes.data.dataset import Dataset
from linernotes.explain.sample import training_sample
from linernotes.fitting.alignment import Problem, align
from linernotes.fitting.settings import Settings
from linernotes.fitting.stages import fit_pipeline
from linernotes.model.loading import read_model
from linernotes.roles.component import Component
from linernotes.roles.registry import Registry
from linernotes.workers.runtime import RunOptions, Runtime


class Pipeline(Settings):
    """The stages that train a tagger: a preset or a TOML file, with any stage replaced.

    A stage takes a name, a mapping of a name and settings, or an instance. None or "none" empties it.

    Args:
        preset: A preset's name, a TOML file, or a mapping with such a file's keys.
        extractors: With `constructors`, `weighter`, `optimizer` and `classifier`, the stages to replace.
        settings: Changes such as `{"gp.features": 5}`.
        name: What reports call it.
        **options: `segment` trains on stretches of that many seconds, and pools them per track.
            `scaling` is "standard" or "minmax". `validation` is inner "folds" or one "holdout". `metric` is
            what the stages' choices maximise. `precision` is how often an accepted tag must be right.

    Example:
        `ln.Pipeline(extractors=["timbre"], classifier="svm", settings={"svm.c": 10}).fit(data)`
    """

    def fit(self, data: Dataset, **options: Unpack[RunOptions]) -> Model:
        """Fit a model on all the tracks, without measuring it. `ln.train` does both."""
        runtime = Runtime(**options)
        [problem] = align([self], data, runtime)
        return fit_model(problem, runtime)


def as_pipeline(pipeline: Pipeline | str | Path) -> Pipeline:
    return pipeline if isinstance(pipeline, Pipeline) else Pipeline(pipeline)


def fit_model(problem: Problem, runtime: Runtime) -> Model:
    data, quiet = problem.data, attrs.evolve(runtime, progress=False)
    validation = np.array(data.split) == "validation" if data.split else None
    fitted = fit_pipeline(
        problem.pipeline, problem.features, problem.labels, quiet, validation=validation, fair=problem.fair
    )
    return Model(
        pipeline=problem.pipeline,
        tags=data.tags,
        task=data.task,
        fitted=fitted,
        memory=training_sample(fitted.columns, problem, runtime.seed),
        seen=problem.seen(),
        tracks=len(data),
        target=data.target,
        failures=data.missing,
    )


def load(
    path: str | os.PathLike[str],
    components: Iterable[Component | type[Component]] = (),
    *,
    registry: Registry | None = None,
) -> Model:
    """Read a model file. Nothing in it is run.

    Args:
        path: The file, of this release's format or an earlier one.
        components: Those that the model uses and no installed plugin registers.
        registry: Where to find the others; by default `ln.installed()`.

    Raises:
        ModelFileError: If it is damaged, too large or newer, or needs a plugin that is not installed.
    """
    return read_model(path, components, registry, Model, Pipeline)
