"""The runs that a user starts: extracting, evaluating, training, comparing and auditing."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import attrs

from linernotes.api.model import Model
from linernotes.api.pipeline import Pipeline, as_pipeline, fit_model
from linernotes.auditing.findings import Audit
from linernotes.base.errors import LinernotesError, some
from linernotes.data.dataset import Dataset
from linernotes.evaluation.comparison import Comparison
from linernotes.evaluation.measuring import measure, stage_by_stage, with_gains
from linernotes.evaluation.partitions import Scheme, Unmeasurable
from linernotes.evaluation.results import Evaluation
from linernotes.extraction.feature_set import FeatureSet
from linernotes.extraction.inputs import Inputs
from linernotes.extraction.layout import Layout
from linernotes.fitting.alignment import align
from linernotes.workers.runtime import RunOptions, Runtime

if TYPE_CHECKING:
    import pandas as pd


def extract(inputs: Inputs, extractors: Any = ..., **options: Any) -> "pd.DataFrame":
    """Analyse audio files into a data frame. `FeatureSet.extract` describes the arguments.

    Returns:
        A row for each file: `path`, then the features. The files that failed are in `attrs["failures"]`.
    """
    chosen = Pipeline(extractors=extractors).extractors
    if learned := Layout(chosen).learned:
        raise LinernotesError(
            f"{some(e.name for e in learned)} learns from labelled tracks, so it has no features "
            "outside a trained pipeline. Use it with train or evaluate."
        )
    return FeatureSet.extract(inputs, chosen, **options).to_frame()


def evaluate(
    pipeline: Pipeline | str | Path, data: Dataset, *, folds: Scheme = None, **options: Unpack[RunOptions]
) -> Evaluation:
    """Score a pipeline on tracks that took no part in any fit or choice.

    Args:
        pipeline: A `Pipeline`, a preset's name or a TOML file.
        data: The labelled tracks.
        folds: A number of folds, or the shares of train, validation and test. By default the data's own
            partition is used, or else five grouped folds (one 80/20 split from 20,000 tracks up).

    Example:
        `ln.evaluate("default", data).intervals["accuracy"]`
    """
    runtime = Runtime(**options)
    return measure(align([as_pipeline(pipeline)], data, runtime), folds, [runtime.seed], runtime).evaluations[
        0
    ]


def train(
    pipeline: Pipeline | str | Path, data: Dataset, *, folds: Scheme = None, **options: Unpack[RunOptions]
) -> Model:
    """Measure a pipeline as `evaluate` does, with what each stage gains; then fit it on every track.

    Returns:
        The model, with the scores in `evaluation`; or with None there, if the data cannot be split.

    Example:
        `ln.train("default", ln.Dataset.load("music")).save("genres.liner")`
    """
    runtime, pipeline = Runtime(**options), as_pipeline(pipeline)
    for component in pipeline.components:
        component.check_saveable()
    [problem] = align([pipeline], data, runtime)
    fit = partial(fit_model, problem, runtime)
    try:
        measured = measure(stage_by_stage(problem), folds, [runtime.seed], runtime, beside=fit)
    except Unmeasurable as error:
        logging.getLogger("linernotes").warning("%s The model is trained all the same.", error)
        return fit()
    evaluation = attrs.evolve(with_gains(measured), pipeline=pipeline.name)
    return attrs.evolve(measured.beside, pipeline=problem.pipeline, evaluation=evaluation)


def compare(
    pipelines: Sequence[Pipeline | str | Path] | Mapping[str, Pipeline | str | Path],
    data: Dataset,
    *,
    seeds: Sequence[int] | None = None,
    folds: Scheme = None,
    **options: Unpack[RunOptions],
) -> Comparison:
    """Score pipelines on the same partitions, and test their differences.

    Stages that pipelines share are fitted once, and a comparison that was stopped goes on where it was.

    Args:
        pipelines: Two or more, which a mapping may name. The first is the baseline.
        data: The labelled tracks.
        seeds: Each makes its own partitions, unless the data fixes them.
        folds: As for `evaluate`.

    Example:
        `ln.compare(["plain", "default"], data).difference("default", "plain")["interval"]`
    """
    runtime = Runtime(**options)
    if isinstance(pipelines, Mapping):
        chosen = [as_pipeline(each).replace(name=name) for name, each in pipelines.items()]
    else:
        chosen = [as_pipeline(each) for each in pipelines]
    if len(chosen) < 2:
        raise LinernotesError("A comparison needs at least two pipelines.")
    names = [each.name for each in chosen]
    names = [f"{name} ({k + 1})" if names.count(name) > 1 else name for k, name in enumerate(names)]
    seeds = [attrs.evolve(runtime, seed=seed).seed for seed in dict.fromkeys(seeds or [runtime.seed])]
    problems = align([each.replace(name=name) for each, name in zip(chosen, names)], data, runtime)
    found = measure(problems, folds, seeds, runtime, comparing=True)
    return Comparison(
        dict(zip(names, found.evaluations)), dict(zip(names, found.estimates)), tuple(seeds), found.units
    )


def audit(data: Dataset, pipeline: Pipeline | str | Path = "default", **options: Unpack[RunOptions]) -> Audit:
    """Look for bad files, duplicates, leaks, rare tags and wrong labels, before training.

    Args:
        data: The labelled tracks.
        pipeline: What judges the labels.
    """
    from linernotes.auditing.checks import run_checks

    return run_checks(data, as_pipeline(pipeline), Runtime(**options))
