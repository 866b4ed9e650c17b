"""What `timbre`, `rhythm` and `tonality` are made of: functions that each declare their own features."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.passage import BAND_EDGES, RATE, Passage, passages

Compute = Callable[[Passage], Iterable[Any]]

BAND_NAMES = ("bass", "upper bass", "low mids", "mids", "high mids", "low treble", "treble")
# The idea to which each band's weight belongs.
WEIGHTS = ("bass", "bass", "tone", "tone", "tone", "tone", "tone")
BANDS = tuple(
    {"band": band, "weight": weight, "where": f"the {band} ({low} to {high} Hz)"}
    for band, weight, (low, high) in zip(BAND_NAMES, WEIGHTS, pairwise(BAND_EDGES))
)
# Ideas that a listener names early. `concepts` has the first three too, and speaks before these.
SALIENCE = dict.fromkeys(("tempo", "beat", "drums", "key", "groove", "bass"), 1.5)


def feature(
    name: str, description: str, idea: str, high: str, low: str, unit: str = "", **more: Any
) -> ln.Feature:
    more = {"salience": SALIENCE.get(idea, 1)} | more
    return ln.Feature(ln.snake_case(name), description, unit=unit, idea=idea, high=high, low=low, **more)


def per_band(*texts: str, bands: Sequence[dict[str, str]] = BANDS) -> list[ln.Feature]:
    """A feature for each band, from the arguments of `feature` with {band}, {weight} and {where} in them."""
    return [feature(*(text.format_map(band) for text in texts)) for band in bands]


@attrs.frozen
class Measure:
    """Some features, and the function that gives their values in the same order.

    A long track has the mean of its passages' values; if `typical`, those of the passage whose first
    value is the median, since the mean of two tempos is neither of them.
    """

    features: tuple[ln.Feature, ...]
    compute: Compute
    typical: bool = False

    def values(self, passage: Passage) -> ln.Array:
        return np.concatenate([np.ravel(part) for part in self.compute(passage)], dtype=np.float32)

    def over(self, rows: Sequence[ln.Array]) -> ln.Array:
        return sorted(rows, key=lambda row: row[0])[len(rows) // 2] if self.typical else np.mean(rows, axis=0)


def measure(*features: ln.Feature, typical: bool = False) -> Callable[[Compute], Measure]:
    return lambda compute: Measure(features, compute, typical)


@attrs.frozen(kw_only=True)
class Measured(ln.Extractor):
    """An extractor that applies its measures to each passage of a track."""

    sample_rate = RATE
    measures: ClassVar[tuple[Measure, ...]]

    def features(self) -> Sequence[ln.Feature]:
        return [each for group in self.measures for each in group.features]

    def extract(self, audio: ln.Audio) -> ln.Array:
        rows = []
        for passage in audio.memo(Passage, lambda: [Passage(part) for part in passages(audio)]):
            rows.append([group.values(passage) for group in self.measures])
            passage.scratch.release()
        return np.concatenate([group.over(column) for group, column in zip(self.measures, zip(*rows))])
