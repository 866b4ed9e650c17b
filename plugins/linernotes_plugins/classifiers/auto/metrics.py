"""Ways to measure the distance between two tracks, each learned from the training rows."""

from __future__ import annotations

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.column_statistics import centred, standardised, thinned

# A metric lengthens or shortens at most this many directions.
AXES = 32
# A wide table of audio features is taken to vary in about this many independent directions.
DIRECTIONS = 150
# Empirical. A direction's variance is halved where it is this many times the usual;
# the ridge of the focusing model, relative to the usual; the share of variance that it adds.
ECHO, FOCUS_RIDGE, FOCUS_SHARE = 3, 0.5, 0.5


@attrs.frozen(eq=False)
class Metric:
    """The squared distance d·Q·d, where Q scales the columns and then adds `stretch` along `axes`.

    `spread` is each column's part in the mean squared distance from the centre; `of` makes it add up to 1.
    """

    scale: ln.Array
    axes: ln.Array
    stretch: ln.Array
    spread: ln.Array

    @classmethod
    def of(
        cls, x: ln.Array, scale: ln.Array, axes: ln.Array | None = None, stretch: ln.Array | None = None
    ) -> Metric:
        count = min(AXES, len(scale))
        padded, amounts = np.zeros((len(scale), count)), np.zeros(count)
        if axes is not None and stretch is not None:
            padded[:, : len(stretch)], amounts[: len(stretch)] = axes, stretch
        x = centred(thinned(x))
        spread = (cls(scale, padded, amounts, scale).times_form(x) * x).mean(axis=0)
        total = max(float(spread.sum()), 1e-12)
        return cls(scale / np.sqrt(total), padded, amounts, spread / total)

    def sharpened(self, factor: float) -> Metric:
        """The metric with every distance multiplied."""
        return attrs.evolve(self, scale=self.scale * factor, spread=self.spread * factor**2)

    def times_form(self, x: ln.Array) -> ln.Array:
        """x·Q."""
        x = x * self.scale
        if self.stretch.any():
            x += (x @ self.axes * self.stretch) @ self.axes.T
        return x * self.scale

    def lengths(self, x: ln.Array) -> ln.Array:
        """x·Q·x for each row."""
        x = x * self.scale
        return np.einsum("ij,ij->i", x, x) + np.square(x @ self.axes) @ self.stretch

    def distances(self, x: ln.Array, stored: ln.Array, lengths: ln.Array) -> ln.Array:
        """From each row to each stored row, whose `lengths` are given."""
        result = -2 * self.times_form(x) @ stored.T
        result += self.lengths(x)[:, None]
        result += lengths
        return np.sqrt(np.maximum(result, 0, out=result), out=result)


def decorrelated(train: ln.Table, scale: ln.Array) -> Metric:
    """Shortens the directions in which tracks with the same tags vary most, so that echoes count once."""
    x = centred(thinned(train.x)) * scale
    if train.task.exclusive:
        y = thinned(train.y).astype(np.float64)
        x -= y @ (y.T @ x / np.maximum(y.sum(axis=0), 1)[:, None])
    axes, power = _principal(x)
    usual = max(float(np.square(x).sum()) / min(x.shape[1], DIRECTIONS), 1e-30)
    return Metric.of(train.x, scale, axes, 1 / (1 + power / (ECHO * usual)) - 1)


def focused(train: ln.Table, scale: ln.Array) -> Metric:
    """Lengthens the directions along which a linear model tells the tags apart."""
    x, y = centred(thinned(train.x)) * scale, standardised(thinned(train.y))
    total = max(float(np.square(x).sum()), 1e-30)
    ridge = FOCUS_RIDGE * total / min(x.shape[1], DIRECTIONS) * np.eye(min(x.shape))
    wide = x.shape[1] > len(x)
    slopes = x.T @ np.linalg.solve(x @ x.T + ridge, y) if wide else np.linalg.solve(x.T @ x + ridge, x.T @ y)
    axes, power = _principal(slopes.T)
    return Metric.of(
        train.x, scale, axes, FOCUS_SHARE * power * total / max(float(np.square(x @ slopes).sum()), 1e-30)
    )


def _principal(x: ln.Array) -> tuple[ln.Array, ln.Array]:
    """The leading right singular vectors, and the squares of their values."""
    wide = x.shape[1] > len(x)
    power, axes = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    kept = np.flatnonzero(power > max(power[-1], 1e-30) * 1e-9)[-AXES:]
    return x.T @ axes[:, kept] / np.sqrt(power[kept]) if wide else axes[:, kept], power[kept]
