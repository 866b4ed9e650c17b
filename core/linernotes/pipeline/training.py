"""Evaluating a pipeline, fitting it, and both together."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

import attrs
import numpy as np

from linernotes.data.dataset import Dataset
from linernotes.evaluation.metrics import known_mean
from linernotes.evaluation.partitions import Partition, Scheme, Unmeasurable, partitions, refuse_seen
from linernotes.evaluation.results import Evaluation
from linernotes.evaluation.runs import FoldRun, Outcome, run_fits
from linernotes.evaluation.summary import bootstrap, interval, summarise
from linernotes.explain.memory import remember
from linernotes.pipeline.corpus import Corpus, gather
from linernotes.pipeline.fitting import fit_stages
from linernotes.pipeline.model import Model
from linernotes.pipeline.pipeline import Pipeline, as_pipeline
from linernotes.workers.runtime import RunOptions, Runtime

log = logging.getLogger("linernotes")


def evaluate(
    pipeline: Pipeline | str | Path, data: Dataset, *, folds: Scheme = None, **options: Unpack[RunOptions]
) -> Evaluation:
    """Score a pipeline on tracks that took no part in any fit or choice.

    `folds` is a number of folds, or the shares of train, validation and test. By default the data's own
    partition is used, or else five grouped folds (one 80/20 split from 20,000 tracks up).
    """
    runtime = Runtime(**options)
    [corpus] = gather([as_pipeline(pipeline)], data, runtime)
    parts, grouping = partitions(corpus, folds, runtime.seed)
    refuse_seen(corpus, parts)
    runs = run_fits([FoldRun([corpus], part, runtime) for part in parts], [corpus], runtime)
    return summarise(corpus, parts, [run[0] for run in runs], grouping)


def fit(pipeline: Pipeline, data: Dataset, **options: Unpack[RunOptions]) -> Model:
    runtime = Runtime(**options)
    [corpus] = gather([pipeline], data, runtime)
    return _fit(corpus, runtime)


def train(
    pipeline: Pipeline | str | Path, data: Dataset, *, folds: Scheme = None, **options: Unpack[RunOptions]
) -> Model:
    """`evaluate`, with what each stage gains, then a fit on every row. The model keeps the evaluation."""
    runtime, pipeline = Runtime(**options), as_pipeline(pipeline)
    for component in pipeline.components:
        component.check_saveable()
    [corpus] = gather([pipeline], data, runtime)
    try:
        parts, grouping = partitions(corpus, folds, runtime.seed)
    except Unmeasurable as error:
        log.warning("%s The model is trained all the same.", error)
        return _fit(corpus, runtime)
    refuse_seen(corpus, parts)
    steps = [attrs.evolve(corpus, pipeline=step) for step in _steps(corpus.pipeline)]
    tests = [FoldRun(steps, part, runtime) for part in parts]
    model, *runs = run_fits([partial(_fit, corpus, runtime), *tests], [corpus], runtime)
    evaluation = summarise(corpus, parts, [run[-1] for run in runs], grouping)
    gains = _gains(steps, parts, runs, evaluation.headline) if len(steps) > 1 else []
    return attrs.evolve(model, pipeline=corpus.pipeline, evaluation=attrs.evolve(evaluation, gains=gains))


def _fit(corpus: Corpus, runtime: Runtime) -> Model:
    data, rows = corpus.data, corpus.rows
    validation = (np.array(data.split) == "validation")[rows.tracks] if data.split else None
    stages = fit_stages(corpus.pipeline, rows, attrs.evolve(runtime, progress=False), validation)
    return Model(
        pipeline=corpus.pipeline,
        tags=data.tags,
        task=data.task,
        stages=stages,
        memory=remember(stages.columns, rows, data, corpus.groups, runtime.seed),
        seen=corpus.seen(),
        tracks=len(data),
        target=data.target,
        failures=corpus.failures,
    )


def _steps(pipeline: Pipeline) -> list[Pipeline]:
    """The classifier alone, then with one more stage each time. Each is named after what it adds."""
    steps = [
        pipeline.replace(constructors=None, weighter=None, optimizer=None, name=pipeline.classifier.name)
    ]
    for count, constructor in enumerate(pipeline.constructors, 1):
        steps.append(
            steps[-1].replace(constructors=pipeline.constructors[:count], name=f"+ {constructor.name}")
        )
    if pipeline.weighter:
        steps.append(steps[-1].replace(weighter=pipeline.weighter, name=f"+ {pipeline.weighter.name}"))
    if pipeline.optimizers:
        names = ", ".join(optimizer.name for optimizer in pipeline.optimizers)
        steps.append(steps[-1].replace(optimizer=pipeline.optimizers, name=f"+ {names}"))
    return steps


def _gains(
    steps: Sequence[Corpus], parts: Sequence[Partition], runs: Sequence[Sequence[Outcome]], metric: str
) -> list[dict[str, object]]:
    drawn = [
        known_mean(bootstrap(step, parts, outcomes)[metric], 0) for step, outcomes in zip(steps, zip(*runs))
    ]
    gains: list[dict[str, object]] = [{"stage": steps[0].pipeline.name, "score": float(drawn[0][0])}]
    for step, before, after in zip(steps[1:], drawn, drawn[1:]):
        change = after - before
        gains.append(
            {
                "stage": step.pipeline.name,
                "score": float(after[0]),
                "gain": float(change[0]),
                "interval": interval(change).tolist(),
            }
        )
    return gains
