"""What a model remembers of its training tracks, so as to compare a new track with them."""

from functools import cached_property

import attrs
import numpy as np

from linernotes.base.arrays import Array, pooled
from linernotes.fitting.alignment import Problem
from linernotes.fitting.fitted import Columns

MAX_TRACKS = 20_000
MAX_CELLS = 6_000_000
# One wild value should not decide which tracks are near.
CLIP = 5.0


@attrs.frozen(eq=False, slots=False)
class TrainingSample:
    """Scaled features of the training tracks, or of a random sample of them, with their names and labels.

    A track is unfamiliar when it is further than `reach` from all of them.
    """

    x: Array
    y: Array
    names: tuple[str, ...]
    reach: float

    @cached_property
    def typical(self) -> Array:
        """Each feature's median."""
        return np.median(self.x.astype(np.float32), axis=0)

    @cached_property
    def _standard(self) -> tuple[Array, Array, Array]:
        x = self.x.astype(np.float32)
        spread = np.where(x.std(axis=0) > 0, x.std(axis=0), np.inf)
        points = np.clip((x - self.typical) / spread, -CLIP, CLIP)
        return points, np.einsum("ij,ij->i", points, points), spread

    def distances(self, scaled: Array) -> Array:
        """From each row to each remembered track: the root mean square difference in standard deviations."""
        points, norms, spread = self._standard
        rows = np.clip((scaled - self.typical) / spread, -CLIP, CLIP)
        squares = np.einsum("ij,ij->i", rows, rows)[:, None] + norms - 2 * rows @ points.T
        return np.sqrt(np.maximum(squares, 0) / points.shape[1])

    def shares(self, column: int, value: float) -> tuple[float, float]:
        """The shares of the tracks with a lower and with a higher value."""
        known, own = self.x[:, column], _half(np.array(value))
        return float((known < own).mean()), float((known > own).mean())


def training_sample(columns: Columns, problem: Problem, seed: int) -> TrainingSample:
    data, groups = problem.data, problem.labels.groups
    size = min(len(data), MAX_TRACKS, MAX_CELLS // len(columns.features))
    tracks = np.sort(np.random.default_rng(seed).choice(len(data), size, replace=False))
    sample = problem.features.take(tracks)
    x = _half(pooled(columns.compute(sample.x, sample.items)[1], sample.tracks))
    memory = TrainingSample(x, data.y[tracks], tuple(data.names[i] for i in tracks), np.inf)
    # New music comes from other artists, so the yardstick is the distance to the nearest other group.
    probes = np.arange(0, size, max(1, size // 1000))
    distances = memory.distances(x[probes].astype(np.float32))
    own = groups[tracks] if len(np.unique(groups[tracks])) > 1 else tracks
    nearest = np.where(own[probes, None] == own, np.inf, distances).min(axis=1)
    return attrs.evolve(memory, reach=float(1.1 * np.quantile(nearest, 0.99, method="higher")))


def _half(values: Array) -> Array:
    return np.clip(values, -6e4, 6e4).astype(np.float16)
