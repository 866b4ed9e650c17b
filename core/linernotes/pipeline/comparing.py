"""Running several pipelines on the same partitions and seeds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

import attrs

from linernotes.data.dataset import Dataset
from linernotes.errors import LinernotesError
from linernotes.evaluation.comparison import Comparison
from linernotes.evaluation.partitions import Scheme, partitions, refuse_seen
from linernotes.evaluation.runs import FoldRun, resume_key, run_fits
from linernotes.evaluation.summary import summarise
from linernotes.features.cache import Cache
from linernotes.pipeline.corpus import gather
from linernotes.pipeline.pipeline import Pipeline, as_pipeline
from linernotes.workers.runtime import RunOptions, Runtime


def compare(
    pipelines: Sequence[Pipeline | str | Path] | Mapping[str, Pipeline | str | Path],
    data: Dataset,
    *,
    seeds: Sequence[int] | None = None,
    folds: Scheme = None,
    **options: Unpack[RunOptions],
) -> Comparison:
    """Score pipelines, which a mapping may name, on the same partitions. The first is the baseline.

    Each seed makes its own partitions, unless the data fixes them; `folds` is as in `evaluate`. Stages
    that pipelines share are fitted once, and a comparison that was stopped goes on where it was.
    """
    runtime = Runtime(**options)
    if isinstance(pipelines, Mapping):
        chosen = [as_pipeline(each).replace(name=name) for name, each in pipelines.items()]
    else:
        chosen = [as_pipeline(each) for each in pipelines]
    if len(chosen) < 2:
        raise LinernotesError("A comparison needs at least two pipelines.")
    names = [each.name for each in chosen]
    chosen = [
        each.replace(name=f"{each.name} ({k + 1})") if names.count(each.name) > 1 else each
        for k, each in enumerate(chosen)
    ]
    seeds = [attrs.evolve(runtime, seed=seed).seed for seed in dict.fromkeys(seeds or [runtime.seed])]
    corpora = gather(chosen, data, runtime)
    made = [partitions(corpora[0], folds, seed) for seed in seeds]
    parts, grouping = [part for some, _ in made for part in some], made[0][1]
    for corpus in corpora:
        refuse_seen(corpus, parts)
    tasks = [FoldRun(corpora, part, runtime, [resume_key(c, part) for c in corpora]) for part in parts]
    runs = run_fits(tasks, corpora, runtime)
    evaluations = [summarise(c, parts, outcomes, grouping) for c, outcomes in zip(corpora, zip(*runs))]
    with Cache(runtime.cache) as cache:
        for key in (key for task in tasks for key in task.keys):
            cache.drop(key)
    tests: dict[bytes, int] = {}
    units = [tests.setdefault(part.test.tobytes(), len(tests)) for part in parts]
    return Comparison({each.pipeline: each for each in evaluations}, tuple(seeds), tuple(units))
