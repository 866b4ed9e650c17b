"""A track's tags over time. Every part of the file is heard, however long it is."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from linernotes.audio.signal import Audio
from linernotes.errors import AudioError
from linernotes.features.analysis import Analyse, Heard, analyse
from linernotes.tagging.tagged import Tagged
from linernotes.workers.local import WorkerLost
from linernotes.workers.runtime import Runtime, stop

if TYPE_CHECKING:
    from linernotes.tagging.stream import Scorer

WINDOW_SECONDS = 15


@attrs.frozen
class Windows:
    """The task for one file: each window's start, end and analysis."""

    task: Analyse

    @property
    def timeout(self) -> float:
        return self.task.timeout

    def __call__(self, path: str) -> list[tuple[float, float, Heard]]:
        from linernotes.audio.decode import blocks

        windows: list[tuple[float, float, Heard]] = []
        start = 0.0
        for samples, rate, silent in blocks(path, WINDOW_SECONDS):
            audio = Audio(samples, rate, Path(path), start=start)
            if audio.duration >= 1 or not windows:
                windows.append(
                    (
                        start,
                        start + audio.duration,
                        Heard("", error="silent") if silent else self._heard(audio),
                    )
                )
            start += audio.duration
        return windows

    def _heard(self, audio: Audio) -> Heard:
        try:
            return analyse(audio, self.task.extractors, self.task.segment)
        except AudioError as error:
            return Heard("", error=str(error))


def with_timelines(scorer: "Scorer", results: Sequence[Tagged], runtime: Runtime) -> list[Tagged]:
    task = Windows(Analyse(tuple(scorer.layout.tasks), scorer.model.pipeline.segment, runtime.timeout))
    executor, _ = runtime.executor(task.task.extractors)
    futures = {
        i: executor.submit(task, os.path.abspath(r.path)) for i, r in enumerate(results) if not r.error
    }
    finished = list(results)
    try:
        for i in list(futures):
            try:
                windows = futures[i].result()
            except (AudioError, WorkerLost) as error:
                finished[i] = Tagged(path=results[i].path, error=str(error))
            else:
                scored = scorer.results([heard for _, _, heard in windows], explain=False)
                timeline = [_entry(start, end, each) for (start, end, _), each in zip(windows, scored)]
                finished[i] = attrs.evolve(results[i], timeline=timeline)
            del futures[i]
    finally:
        stop(executor, futures.values())
    return finished


def _entry(start: float, end: float, result: Tagged) -> dict[str, Any]:
    entry = {"start": round(start, 2), "end": round(end, 2), "tags": result.tags, "scores": result.scores}
    return entry | ({"error": result.error} if result.error else {})
