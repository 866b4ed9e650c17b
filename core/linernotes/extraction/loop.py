"""The one loop over files: from the cache where it can, on the workers where it must."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path

import attrs

from linernotes.audio.embedded.fields import audio_digest
from linernotes.base.errors import describe
from linernotes.base.guard import file_digest
from linernotes.extraction.analysis import Analyse, Analysis, pack, unpack
from linernotes.extraction.cache import Cache
from linernotes.extraction.keys import extractor_key
from linernotes.roles.extractor import BaseExtractor
from linernotes.workers.local import WorkerLost
from linernotes.workers.runtime import Runtime

# How far the run may get ahead of a slow file, whose result must come out first.
LOOK_AHEAD = 256


@attrs.define
class _Job:
    """One file: its cache key and cached analysis for each extractor, and at last its `result`."""

    name: str
    path: str
    keys: list[str]
    parts: list[Analysis | None]
    result: Analysis | None = None

    def complete(self) -> None:
        if all(self.parts) and (parts := [part for part in self.parts if part]):
            self.result = attrs.evolve(parts[0], path=self.path, outputs=tuple(p.outputs[0] for p in parts))


def analyse_files(
    files: Iterable[tuple[str, str]],
    total: int,
    extractors: Sequence[BaseExtractor],
    segment: float | None,
    runtime: Runtime,
    window: float | None = None,
    most_windows: int | None = None,
) -> Generator[tuple[str, Analysis], None, None]:
    """Each (name, path)'s name and analysis, in order, in memory that does not grow with their number.

    With `window`, each stretch of that many seconds is analysed by itself, and nothing is cached.
    """
    keyed = [extractor_key(extractor, segment) for extractor in extractors]
    keys, sources = [key for key, _ in keyed], {path: own for _, each in keyed for path, own in each.items()}
    most = min(filter(None, (extractor.max_workers() for extractor in extractors)), default=None)
    waiting: deque[_Job] = deque()
    running: dict[Future[Analysis], _Job] = {}
    with (
        runtime.workers(most) as (executor, width),
        Cache(runtime.cache and not window) as cache,
        runtime.bar("Listening", total) as advance,
    ):

        def ready(most_running: int) -> Iterator[tuple[str, Analysis]]:
            while True:
                while waiting and (result := waiting[0].result):
                    runtime.check()
                    advance()
                    yield waiting.popleft().name, result
                if not running or (len(running) < most_running and len(waiting) < LOOK_AHEAD + most_running):
                    return
                for future in runtime.finished(running):
                    _finish(running.pop(future), future, cache)

        for name, path in files:
            waiting.append(
                job := _look_up(_Job(name, path, [], [None] * len(extractors)), extractors, keys, cache)
            )
            if not job.result:
                absent = tuple(each for each, part in zip(extractors, job.parts) if part is None)
                task = Analyse(absent, segment, window, runtime.timeout, sources, most_windows)
                running[executor.submit(task, os.path.abspath(path))] = job
            yield from ready(3 * width)
        yield from ready(0)


def _look_up(job: _Job, extractors: Sequence[BaseExtractor], keys: list[str], cache: Cache) -> _Job:
    # The worker names the cause for a path that is no readable file.
    if cache.enabled and os.path.isfile(job.path):
        try:
            content = cache.of_file(job.path, "audio", audio_digest)
            for position, (extractor, key) in enumerate(zip(extractors, keys)):
                beside = [file_digest(f) if f.is_file() else "" for f in extractor.sidecars(Path(job.path))]
                job.keys.append("/".join([content, key, *beside]))
                if entry := cache.get(job.keys[-1]):
                    job.parts[position] = unpack(job.path, entry)
            job.complete()
        except OSError as error:
            job.result = Analysis(job.path, error=describe(error))
    return job


def _finish(job: _Job, future: Future[Analysis], cache: Cache) -> None:
    try:
        found = future.result()
    except WorkerLost as error:
        found = Analysis(job.path, error=str(error))
    job.result = attrs.evolve(found, path=job.path)
    absent = [position for position, part in enumerate(job.parts) if part is None]
    for position, items in zip(absent, found.outputs):
        job.parts[position] = attrs.evolve(found, outputs=(items,))
        if job.keys:
            cache.put(job.keys[position], pack(found, items))
    job.complete()
