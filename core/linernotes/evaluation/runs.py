"""Fitting pipelines on partitions, on the workers where that pays."""

import hashlib
import io
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from linernotes.evaluation.metrics import decide
from linernotes.evaluation.partitions import Partition
from linernotes.features.cache import Cache, digest
from linernotes.interfaces.rows import Array
from linernotes.pipeline.corpus import Corpus
from linernotes.pipeline.fitting import Memo, fit_stages
from linernotes.pipeline.material import Layout
from linernotes.workers.runtime import Runtime

# Tables beyond this many cells are not copied to workers: the fits use threads instead.
SHARED_CELLS = 20_000_000


@attrs.frozen(eq=False)
class Outcome:
    """The test tracks' probabilities, and the tags that they were given."""

    proba: Array
    chosen: Array


@attrs.frozen(eq=False)
class FoldRun:
    """Every pipeline on one partition, sharing the stages that they have in common.

    With `keys`, each outcome is kept in the cache as it is reached, so that a stopped run can go on.
    """

    corpora: Sequence[Corpus]
    part: Partition
    runtime: Runtime
    keys: Sequence[str] = ()

    def __call__(self) -> list[Outcome]:
        memo, outcomes = Memo(), []
        runtime = attrs.evolve(self.runtime, seed=self.part.seed, progress=False)
        with Cache(runtime.cache and bool(self.keys)) as cache:
            for corpus, key in zip(self.corpora, self.keys or [""] * len(self.corpora)):
                if stored := cache.get(key):
                    outcomes.append(Outcome(**np.load(io.BytesIO(stored))))
                    continue
                train = corpus.of_tracks(self.part.train)
                validation = np.isin(train.tracks, self.part.validation)
                stages = fit_stages(corpus.pipeline, train, runtime, validation, memo)
                proba = stages.predict(corpus.of_tracks(self.part.test))
                outcomes.append(Outcome(proba, decide(proba, train.task, stages.thresholds)))
                np.savez(buffer := io.BytesIO(), proba=proba, chosen=outcomes[-1].chosen)
                cache.put(key, buffer.getvalue())
        return outcomes


def resume_key(corpus: Corpus, part: Partition) -> str:
    """Everything that an outcome depends on, down to the age of its components' source files."""
    code = [
        (
            each.version,
            getattr(each, "cache_key", str)(),
            source and Path(source).exists() and Path(source).stat().st_mtime,
        )
        for each in corpus.pipeline.components
        for source in [getattr(sys.modules.get(type(each).__module__), "__file__", "")]
    ]
    arrays = (corpus.rows.x, corpus.rows.y, corpus.groups, part.train, part.test, part.validation)
    content = [hashlib.sha256(np.ascontiguousarray(a).data).hexdigest() for a in arrays]
    return digest("outcome", corpus.pipeline.config(), code, content, corpus.fingerprints, part.seed)


def run_fits(tasks: Sequence[Callable[[], Any]], corpora: Sequence[Corpus], runtime: Runtime) -> list[Any]:
    """The tasks' results. They run one at a time when each can use the cores or the memory better."""
    pipelines = [corpus.pipeline for corpus in corpora]
    if runtime.scheduler is not None:
        width, heavy = runtime.executor()[1], False
    else:
        width = runtime.cores
        heavy = any(corpus.rows.x.size > SHARED_CELLS for corpus in corpora) or any(
            extractor.max_workers() for p in pipelines for extractor in Layout(p.extractors).learned
        )
    if heavy or (len(tasks) < width and any(p.optimizers for p in pipelines)):
        runtime = attrs.evolve(runtime, jobs=1, scheduler=None)
    return list(runtime.map(_call, tasks, "Fitting"))


def _call(task: Callable[[], Any]) -> Any:
    return task()
