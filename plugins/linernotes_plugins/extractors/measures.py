"""What `timbre`, `rhythm` and `tonality` are made of: functions that each declare their own features."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

import linernotes as ln

TINY = 1e-12


@attrs.frozen
class Measure:
    """Some features, and the function that gives their values in the same order."""

    features: tuple[ln.Feature, ...]
    compute: Callable[[ln.Audio], Iterable[Any]]

    def __call__(self, audio: ln.Audio) -> ln.Array:
        return np.concatenate([np.ravel(part) for part in self.compute(audio)], dtype=np.float32)


def measure(*features: ln.Feature) -> Callable[[Callable[[ln.Audio], Iterable[Any]]], Measure]:
    return lambda compute: Measure(features, compute)


def feature(name: str, description: str, idea: str, high: str, low: str, unit: str = "") -> ln.Feature:
    return ln.Feature(name, description, unit=unit, idea=idea, high=high, low=low)


@attrs.frozen(kw_only=True)
class Measured(ln.Extractor):
    """An extractor whose measures hear the audio at a standard level, without its digital silence."""

    measures: ClassVar[tuple[Measure, ...]]

    def features(self) -> Sequence[ln.Feature]:
        return [each for group in self.measures for each in group.features]

    def extract(self, audio: ln.Audio) -> ln.Array:
        levelled = audio.levelled()
        return np.concatenate([group(levelled) for group in self.measures])
