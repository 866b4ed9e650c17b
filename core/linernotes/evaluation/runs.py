"""Fitting pipelines on partitions, on the workers where that pays."""

import hashlib
import io
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.evaluation.partitions import Partition
from linernotes.extraction.cache import Cache, digest
from linernotes.extraction.layout import Layout
from linernotes.fitting.alignment import Problem
from linernotes.fitting.stages import Memo, fit_pipeline
from linernotes.workers.runtime import Runtime

# Tables beyond this many cells are not copied to workers: the fits use threads instead.
SHARED_CELLS = 20_000_000


@attrs.frozen(eq=False)
class Outcome:
    """The test tracks' predictions, the tags given and accepted, and how far the intervals reach."""

    predicted: Array
    chosen: Array
    accepted: Array
    half_widths: Array


@attrs.frozen(eq=False)
class FoldRun:
    """Every pipeline on one partition, sharing the stages that they have in common.

    With `keys`, as in a comparison, each outcome is kept in the cache as it is reached, so that a stopped run
    can go on. Otherwise the last pipeline also finds the thresholds and intervals that tagging would use.
    """

    problems: Sequence[Problem]
    part: Partition
    runtime: Runtime
    keys: Sequence[str] = ()

    def __call__(self) -> list[Outcome]:
        memo, outcomes = Memo(), []
        with Cache(self.runtime.cache and bool(self.keys)) as cache:
            for problem, key in zip(self.problems, self.keys or [""] * len(self.problems)):
                if stored := cache.get(key):
                    outcomes.append(Outcome(**np.load(io.BytesIO(stored))))
                    continue
                outcomes.append(self._outcome(problem, memo, not key and problem is self.problems[-1]))
                np.savez(buffer := io.BytesIO(), **attrs.asdict(outcomes[-1]))
                cache.put(key, buffer.getvalue())
        return outcomes

    def _outcome(self, problem: Problem, memo: Memo, accepting: bool) -> Outcome:
        train = self.part.train
        fitted = fit_pipeline(
            problem.pipeline,
            problem.features.take(train),
            problem.labels.take(train),
            attrs.evolve(self.runtime, seed=self.part.seed, progress=False),
            validation=np.isin(train, self.part.validation),
            fair=problem.fair[train],
            memo=memo,
            accepting=accepting,
        )
        predicted = fitted.predict(problem.features.take(self.part.test))
        chosen = problem.labels.task.decide(predicted, fitted.thresholds)
        accepted = chosen & (predicted >= fitted.acceptance.thresholds())
        return Outcome(predicted, chosen, accepted, np.tile(fitted.half_widths, (len(predicted), 1)))


def resume_key(problem: Problem, part: Partition) -> str:
    """Everything that an outcome depends on, down to the age of its components' source files."""
    code = [
        (
            each.version,
            getattr(each, "cache_key", str)(),
            source and Path(source).exists() and Path(source).stat().st_mtime,
        )
        for each in problem.pipeline.components
        for source in [getattr(sys.modules.get(type(each).__module__), "__file__", "")]
    ]
    arrays = (
        problem.features.x,
        problem.labels.y,
        problem.labels.groups,
        problem.fair,
        part.train,
        part.test,
        part.validation,
    )
    content = [hashlib.sha256(np.ascontiguousarray(a).data).hexdigest() for a in arrays]
    return digest(
        "outcome", problem.pipeline.config(), code, content, problem.features.fingerprints, part.seed
    )


def run_fits(tasks: Sequence[Callable[[], Any]], problems: Sequence[Problem], runtime: Runtime) -> list[Any]:
    """The tasks' results. They run one at a time when each can use the cores or the memory better."""
    pipelines = [problem.pipeline for problem in problems]
    if runtime.scheduler is not None:
        with runtime.workers() as (_, width):
            heavy = False
    else:
        width = runtime.cores
        heavy = any(problem.features.x.size > SHARED_CELLS for problem in problems) or any(
            extractor.max_workers() for p in pipelines for extractor in Layout(p.extractors).learned
        )
    if heavy or (len(tasks) < width and any(p.optimizers for p in pipelines)):
        runtime = attrs.evolve(runtime, jobs=1, scheduler=None)
    return list(runtime.map(_call, tasks, "Fitting"))


def _call(task: Callable[[], Any]) -> Any:
    return task()
