"""Running extractors over many files: from the cache where it can, on the workers where it must."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from pathlib import Path

import attrs

from linernotes.audio.embedded.fields import audio_digest
from linernotes.errors import describe
from linernotes.features.analysis import Analyse, Heard, pack, unpack
from linernotes.features.cache import Cache
from linernotes.features.keys import extractor_key
from linernotes.guard import file_digest
from linernotes.interfaces.extractor import BaseExtractor
from linernotes.workers.local import WorkerLost
from linernotes.workers.runtime import Runtime, stop

# How far the run may get ahead of a slow file, whose result must come out first.
LOOK_AHEAD = 256


@attrs.define
class _Job:
    path: str
    keys: list[str]
    parts: list[Heard | None]
    error: str = ""

    def result(self) -> Heard:
        parts = [part for part in self.parts if part]
        if self.error:
            return Heard(self.path, error=self.error)
        return attrs.evolve(parts[0], path=self.path, outputs=tuple(part.outputs[0] for part in parts))

    @property
    def done(self) -> bool:
        return bool(self.error) or all(self.parts)


def hear(
    paths: Iterable[str],
    total: int,
    extractors: Sequence[BaseExtractor],
    segment: float | None,
    runtime: Runtime,
) -> Iterator[Heard]:
    """A result for each path, in order, in memory that does not grow with their number."""
    keyed = [extractor_key(extractor, segment) for extractor in extractors]
    keys, sources = [key for key, _ in keyed], {path: own for _, each in keyed for path, own in each.items()}
    executor, width = runtime.executor(extractors)
    waiting: deque[_Job] = deque()
    running: dict[Future[Heard], _Job] = {}

    def collect() -> None:
        for future in wait(running, return_when="FIRST_COMPLETED").done:
            _finish(running.pop(future), future, cache)

    with Cache(runtime.cache) as cache, runtime.bar("Listening", total) as advance:

        def ready() -> Iterator[Heard]:
            while waiting and waiting[0].done:
                advance()
                yield waiting.popleft().result()

        try:
            for path in paths:
                job = _look_up(path, extractors, keys, cache)
                waiting.append(job)
                if not job.done:
                    absent = tuple(e for e, part in zip(extractors, job.parts) if part is None)
                    task = Analyse(absent, segment, runtime.timeout, sources)
                    running[executor.submit(task, os.path.abspath(path))] = job
                yield from ready()
                while running and (len(running) >= 3 * width or len(waiting) >= LOOK_AHEAD + 3 * width):
                    collect()
                    yield from ready()
            while running:
                collect()
                yield from ready()
        finally:
            stop(executor, running)


def _look_up(path: str, extractors: Sequence[BaseExtractor], keys: list[str], cache: Cache) -> _Job:
    job = _Job(path, [], [None] * len(extractors))
    # The worker names the cause for a path that is no readable file.
    if not (cache.enabled and os.path.isfile(path)):
        return job
    try:
        content = cache.of_file(path, "audio", audio_digest)
        for position, (extractor, key) in enumerate(zip(extractors, keys)):
            beside = [file_digest(file) if file.is_file() else "" for file in extractor.sidecars(Path(path))]
            job.keys.append("/".join([content, key, *beside]))
            if entry := cache.get(job.keys[-1]):
                job.parts[position] = unpack(path, entry)
    except OSError as error:
        job.error = describe(error)
    return job


def _finish(job: _Job, future: Future[Heard], cache: Cache) -> None:
    try:
        heard = future.result()
    except WorkerLost as error:
        heard = Heard(job.path, error=str(error))
    job.error = heard.error
    absent = [position for position, part in enumerate(job.parts) if part is None]
    for position, items in zip(absent, heard.outputs):
        job.parts[position] = attrs.evolve(heard, outputs=(items,))
        if job.keys:
            cache.put(job.keys[position], pack(heard, items))
