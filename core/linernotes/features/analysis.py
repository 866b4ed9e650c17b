"""What a worker does with one file: decode it once, and run each extractor on it."""

import json
import math
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from linernotes.audio.signal import Audio
from linernotes.errors import AudioError, describe
from linernotes.interfaces.extractor import BaseExtractor
from linernotes.interfaces.rows import Item


@attrs.frozen(eq=False)
class Heard:
    """One file's results: for each extractor, an item for each segment. Or the cause of its failure."""

    path: str
    outputs: tuple[list[Item], ...] = ()
    fingerprint: str = ""
    seconds: float = 0.0
    excerpts: int = 0
    lost: float = 0.0
    error: str = ""

    @property
    def item(self) -> Item:
        """The first extractor's arrays for a whole track."""
        return self.outputs[0][0]

    @property
    def damage(self) -> str:
        """How much of the file could not be decoded, in words; empty for a sound one."""
        return f"{self.lost:.1f} s of {self.seconds + self.lost:.1f} s are damaged or missing" * bool(
            self.lost
        )


def analyse(audio: Audio, extractors: Sequence[BaseExtractor], segment: float | None) -> Heard:
    outputs: list[list[Item]] = [[] for _ in extractors]
    for piece in audio.segments(segment) if segment else [audio]:
        for output, extractor in zip(outputs, extractors):
            try:
                output.append(extractor.prepare(piece.at(extractor.sample_rate)))
            except Exception as error:
                raise AudioError(f"{extractor.name}: {describe(error)}") from error
        piece.release()
    return Heard(
        str(audio.path), tuple(outputs), audio.fingerprint, audio.file_seconds, audio.excerpts, audio.lost
    )


@attrs.frozen
class Analyse:
    """The task for one file. The executors read `timeout`, and `sources`: digests of the code by path."""

    extractors: tuple[BaseExtractor, ...]
    segment: float | None
    timeout: float
    sources: Mapping[str, str] = attrs.field(factory=dict)

    def __call__(self, path: str) -> Heard:
        from linernotes.audio.decode import decode

        try:
            return analyse(decode(path), self.extractors, self.segment)
        except Exception as error:
            return Heard(path, error=describe(error))


def pack(heard: Heard, items: list[Item]) -> bytes:
    """One extractor's results as a cache entry: a line of JSON, then the arrays' bytes."""
    arrays = [{key: np.asarray(value) for key, value in item.items()} for item in items]
    layout = [[(key, a.dtype.str, a.shape) for key, a in item.items()] for item in arrays]
    header = json.dumps([heard.fingerprint, heard.seconds, heard.excerpts, heard.lost, layout]).encode()
    return b"".join([header, b"\n", *(a.tobytes() for item in arrays for a in item.values())])


def unpack(path: str, entry: bytes) -> Heard:
    offset = entry.index(b"\n") + 1
    fingerprint, seconds, excerpts, lost, layout = json.loads(entry[:offset])
    items: list[Item] = []
    for arrays in layout:
        item = {}
        for key, kind, shape in arrays:
            item[key] = np.frombuffer(entry, kind, math.prod(shape), offset).reshape(shape).copy()
            offset += item[key].nbytes
        items.append(item)
    return Heard(path, (items,), fingerprint, seconds, excerpts, lost)
