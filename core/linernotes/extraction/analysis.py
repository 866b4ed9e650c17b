"""What a worker does with one file: decode it once, and run each extractor on it."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import attrs
import numpy as np

from linernotes.audio.signal import Audio
from linernotes.base.arrays import Item
from linernotes.base.errors import AudioError, describe
from linernotes.roles.extractor import BaseExtractor

T = TypeVar("T")


@attrs.frozen(eq=False)
class Analysis:
    """One file's results: for each extractor, an item for each segment. Or the cause of its failure.

    For a timeline, `windows` has each stretch's start, end and own analysis.
    """

    path: str
    outputs: tuple[list[Item], ...] = ()
    fingerprint: str = ""
    seconds: float = 0.0
    excerpts: int = 0
    lost: float = 0.0
    error: str = ""
    windows: Sequence[tuple[float, float, "Analysis"]] = ()

    @property
    def damage(self) -> str:
        """How much of the file could not be decoded, in words; empty for a sound one."""
        return f"{self.lost:.1f} s of {self.seconds + self.lost:.1f} s are damaged or missing" * bool(
            self.lost
        )


def analyse(audio: Audio, extractors: Sequence[BaseExtractor], segment: float | None) -> Analysis:
    outputs: list[list[Item]] = [[] for _ in extractors]
    for piece in audio.segments(segment) if segment else [audio]:
        for output, extractor in zip(outputs, extractors):
            try:
                output.append(extractor.prepare(piece.at(extractor.sample_rate)))
            except Exception as error:
                raise AudioError(f"{extractor.name}: {describe(error)}") from error
        piece.release()
    return Analysis(
        str(audio.path), tuple(outputs), audio.fingerprint, audio.file_seconds, audio.excerpts, audio.lost
    )


@attrs.frozen
class Analyse:
    """The task for one file, or for each `window` of it. The executors read `timeout` and `sources`.

    Of more windows than `most_windows`, evenly spaced ones are analysed.
    """

    extractors: tuple[BaseExtractor, ...]
    segment: float | None
    window: float | None
    timeout: float
    sources: Mapping[str, str]
    most_windows: int | None = None

    def __call__(self, path: str) -> Analysis:
        try:
            return self._by_window(path, self.window) if self.window else self._analysed(Audio.load(path))
        except Exception as error:
            return Analysis(path, error=describe(error))

    def _analysed(self, audio: Audio) -> Analysis:
        try:
            return analyse(audio, self.extractors, self.segment)
        except AudioError as error:
            return Analysis(str(audio.path), error=str(error))

    def _by_window(self, path: str, seconds: float) -> Analysis:
        from linernotes.audio.decode import blocks

        def pieces() -> Iterator[tuple[float, Audio, bool]]:
            start = 0.0
            for samples, rate, silent in blocks(path, seconds):
                audio = Audio(samples, rate, Path(path), start=start)
                if audio.duration >= 1 or not start:
                    yield start, audio, silent
                start += audio.duration

        windows = [
            (at, at + audio.duration, Analysis(path, error="silent") if silent else self._analysed(audio))
            for at, audio, silent in (
                _thinned(pieces(), self.most_windows) if self.most_windows else pieces()
            )
        ]
        return Analysis(path, windows=windows)


def _thinned(items: Iterable[T], most: int) -> list[T]:
    """At most so many items, evenly spaced, without holding the others or knowing their number."""
    kept: list[T] = []
    stride = 1
    for count, item in enumerate(items):
        if count % stride == 0:
            kept.append(item)
            if len(kept) > most:
                kept, stride = kept[::2], stride * 2
    return kept


def pack(found: Analysis, items: list[Item]) -> bytes:
    """One extractor's results as a cache entry: a line of JSON, then the arrays' bytes."""
    arrays = [{key: np.asarray(value) for key, value in item.items()} for item in items]
    layout = [[(key, a.dtype.str, a.shape) for key, a in item.items()] for item in arrays]
    header = json.dumps([found.fingerprint, found.seconds, found.excerpts, found.lost, layout]).encode()
    return b"".join([header, b"\n", *(a.tobytes() for item in arrays for a in item.values())])


def unpack(path: str, entry: bytes) -> Analysis:
    offset = entry.index(b"\n") + 1
    fingerprint, seconds, excerpts, lost, layout = json.loads(entry[:offset])
    items: list[Item] = []
    for arrays in layout:
        item = {}
        for key, kind, shape in arrays:
            item[key] = np.frombuffer(entry, kind, math.prod(shape), offset).reshape(shape).copy()
            offset += item[key].nbytes
        items.append(item)
    return Analysis(path, (items,), fingerprint, seconds, excerpts, lost)
