"""A track as a sequence of acoustic states, and that sequence's statistics as plain features."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import deep_iterable, ge, gt, le, lt, min_len

import linernotes as ln
from linernotes_plugins.extractors.deep.chunks import CHUNK_SECONDS, MAX_SECONDS, Chunks
from linernotes_plugins.extractors.deep.sections import state_blocks
from linernotes_plugins.extractors.deep.vocabulary import MAX_STATES, Vocabulary, fit_vocabulary
from linernotes_plugins.extractors.measures import feature

STATISTICS = (
    feature("variety", "Different states for each chunk", "variety", "many kinds of passage", "one sound"),
    feature("entropy", "Entropy of the states", "variety", "many kinds of passage", "one sound", "bit"),
    feature("changes", "Share of chunks that change the state", "change", "restless", "settled"),
    feature(
        "longest_stay", "Longest stay in a state, as a share of the time", "change", "settled", "restless"
    ),
    feature("returns", "Share of changes to an earlier state", "form", "passages come back", "moves on"),
)


@attrs.frozen(kw_only=True)
class Symbolic(ln.LearnedExtractor):
    """The settings of the states: the `seconds` from the middle of a track, the share of the `variance`
    that PCA keeps, and the numbers of `states` among which BIC chooses.
    """

    seconds: float = attrs.field(default=60.0, validator=[ge(CHUNK_SECONDS), le(MAX_SECONDS)])
    variance: float = attrs.field(default=0.95, validator=[gt(0), lt(1)])
    states: tuple[int, ...] = attrs.field(
        default=(8, 16, 24, 32, 40, 48, 56, 64),
        converter=tuple[int, ...],
        validator=deep_iterable([ge(2), le(MAX_STATES)], min_len(1)),
    )

    def cache_key(self) -> Any:
        return None

    def vocabulary(self, train: ln.Prepared, seed: int) -> tuple[Vocabulary, dict[str, Any]]:
        tracks = [item["chunks.vectors"] for item in train.items]
        return fit_vocabulary(tracks, self.states, self.variance, seed)


@attrs.frozen(kw_only=True)
class AcousticStates(Symbolic):
    """How a track moves between kinds of 3-second passage that are learned from the collection."""

    name: ClassVar[str] = "acoustic-states"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    def needs(self) -> list[ln.BaseExtractor]:
        return [Chunks(seconds=self.seconds)]

    def fit(self, train: ln.Prepared, context: ln.Context) -> StateStatistics:
        return StateStatistics(*self.vocabulary(train, context.seed))

    def load(self, folder: Path) -> StateStatistics:
        return StateStatistics(Vocabulary.load(folder), {})

    def sections(self, model: ln.Model) -> list[ln.Section]:
        analysis = model.analysis.get(self.name)
        return [ln.Section("Acoustic states", state_blocks(analysis, self.name))] if analysis else []


@attrs.frozen(eq=False)
class StateStatistics(ln.Encoder):
    vocabulary: Vocabulary
    analysis: Mapping[str, Any]

    def features(self) -> list[ln.Feature]:
        shares = []
        for state in range(len(self.vocabulary)):
            sound = f"passages of state {state} ({self.vocabulary.describe(state)})"
            text = f"Share of the time in {sound}"
            shares.append(feature(f"state_{state}", text, f"state {state}", f"many {sound}", f"few {sound}"))
        return [*STATISTICS, *shares]

    def encode(self, items: Sequence[ln.Item]) -> ln.Array:
        sequences = (self.vocabulary.sequence(item["chunks.vectors"]) for item in items)
        return np.array([statistics(each, len(self.vocabulary)) for each in sequences], np.float32)

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder)


def statistics(sequence: ln.Array, states: int) -> list[float]:
    """The values of `STATISTICS`, then each state's share."""
    length, shares = len(sequence), np.bincount(sequence, minlength=states) / len(sequence)
    used = shares[shares > 0]
    stays = np.diff([0, *(np.flatnonzero(np.diff(sequence)) + 1), length])
    changes = len(stays) - 1
    return [
        len(used) / length,
        float(-used @ np.log2(used)),
        changes / max(1, length - 1),
        stays.max() / length,
        (len(stays) - len(used)) / max(1, changes),
        *shares,
    ]
