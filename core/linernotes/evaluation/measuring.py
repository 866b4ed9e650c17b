"""Measuring pipelines side by side: for `evaluate`, for the stages of `train`, and for `compare`."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs

from linernotes.evaluation.partitions import Scheme, Unmeasurable, partitions, refuse_seen
from linernotes.evaluation.results import Evaluation
from linernotes.evaluation.runs import FoldRun, resume_key, run_fits
from linernotes.evaluation.summary import summarise
from linernotes.extraction.cache import Cache
from linernotes.fitting.alignment import Problem
from linernotes.tasks.uncertainty import Estimate
from linernotes.workers.runtime import Runtime


@attrs.frozen(eq=False)
class Measured:
    """An evaluation and estimates for each pipeline. `units` numbers each partition's test set."""

    evaluations: Sequence[Evaluation]
    estimates: Sequence[dict[str, Estimate]]
    units: tuple[int, ...]
    beside: Any = None


def measure(
    problems: Sequence[Problem],
    scheme: Scheme,
    seeds: Sequence[int],
    runtime: Runtime,
    *,
    comparing: bool = False,
    beside: Callable[[], Any] | None = None,
) -> Measured:
    """`beside` is one more fit to run with the folds. When `comparing`, a stopped run can go on.

    What tagging would accept is measured for the last pipeline, unless `comparing`.
    """
    made = [partitions(problems[0], scheme, seed) for seed in seeds]
    parts = [part for some, _ in made for part in some]
    for problem in problems:
        refuse_seen(problem, parts)
    tasks = [
        FoldRun(problems, p, runtime, [resume_key(each, p) for each in problems if comparing]) for p in parts
    ]
    done = run_fits([*filter(None, [beside]), *tasks], problems, runtime)
    results = [
        summarise(each, parts, own, made[0][1]) for each, own in zip(problems, zip(*done[-len(tasks) :]))
    ]
    if not results[0][1]:
        raise Unmeasurable("Accuracy cannot be measured: the test tracks have no labels that differ.")
    with Cache(runtime.cache and comparing) as cache:
        for key in (key for task in tasks for key in task.keys):
            cache.drop(key)
    tests: dict[bytes, int] = {}
    units = tuple(tests.setdefault(part.test.tobytes(), len(tests)) for part in parts)
    return Measured([each for each, _ in results], [each for _, each in results], units, beside and done[0])


def stage_by_stage(problem: Problem) -> list[Problem]:
    """The classifier alone, then with one more stage each time. Each is named after what it adds."""
    pipeline = problem.pipeline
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
    return [attrs.evolve(problem, pipeline=step) for step in steps]


def with_gains(steps: Measured) -> Evaluation:
    """The last step's evaluation, with what each step gained over the one before."""
    last = steps.evaluations[-1]
    scores = [each[last.headline] for each in steps.estimates]
    gains = [{"stage": step.pipeline, "score": own.value} for step, own in zip(steps.evaluations, scores)]
    for gain, after, before in zip(gains[1:], scores[1:], scores):
        change = after.less(before)
        gain |= {"gain": change["mean"], "interval": change["interval"]}
    return attrs.evolve(last, gains=gains if len(gains) > 1 else [])
