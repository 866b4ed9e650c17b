"""Ways to measure the distance between two tracks, each learned from the training rows."""

from __future__ import annotations

import attrs
import numpy as np

import linernotes as ln

# A view lengthens or shortens at most this many directions.
AXES = 32
SAMPLE_ROWS = 10_000


@attrs.frozen(eq=False)
class View:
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
    ) -> View:
        count = min(AXES, len(scale))
        padded, amounts = np.zeros((len(scale), count)), np.zeros(count)
        if axes is not None and stretch is not None:
            padded[:, : len(stretch)], amounts[: len(stretch)] = axes, stretch
        x = _centred(_sample(x))
        spread = (cls(scale, padded, amounts, scale).pull(x) * x).mean(axis=0)
        total = max(float(spread.sum()), 1e-12)
        return cls(scale / np.sqrt(total), padded, amounts, spread / total)

    def sharpened(self, factor: float) -> View:
        """The view with every distance multiplied."""
        return attrs.evolve(self, scale=self.scale * factor, spread=self.spread * factor**2)

    def pull(self, x: ln.Array) -> ln.Array:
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
        result = -2 * self.pull(x) @ stored.T
        result += self.lengths(x)[:, None]
        result += lengths
        return np.sqrt(np.maximum(result, 0, out=result), out=result)


def standardised(y: ln.Array) -> ln.Array:
    """Labels with a mean of 0 and a deviation of 1, so that a rare tag counts as much as a common one."""
    share = y.mean(axis=0)
    return (y - share) / np.maximum(np.sqrt(share * (1 - share)), 1e-6)


def linear_importance(train: ln.Table) -> ln.Array:
    """The root mean square SHAP value of each column in a naive linear surrogate.

    The surrogate regresses each tag on each column alone, so its SHAP values have a closed form.
    """
    x = _centred(_sample(train.x))
    slopes = x.T @ standardised(_sample(train.y)) / len(x)
    return np.sqrt(np.square(slopes).mean(axis=1) / np.maximum(x.var(axis=0), 1e-30))


def decorrelated(train: ln.Table, scale: ln.Array) -> View:
    """Shortens the directions in which tracks with the same tags vary most, so that echoes count once."""
    x = _centred(_sample(train.x)) * scale
    if train.task == "multiclass":
        y = _sample(train.y).astype(np.float64)
        x -= y @ (y.T @ x / np.maximum(y.sum(axis=0), 1)[:, None])
    axes, power = _principal(x)
    usual = max(float(np.square(x).sum()) / min(x.shape[1], 150), 1e-30)
    return View.of(train.x, scale, axes, 1 / (1 + power / (3 * usual)) - 1)


def focused(train: ln.Table, scale: ln.Array) -> View:
    """Lengthens the directions along which a linear model tells the tags apart."""
    x, y = _centred(_sample(train.x)) * scale, standardised(_sample(train.y))
    total = max(float(np.square(x).sum()), 1e-30)
    ridge = 0.5 * total / min(x.shape[1], 150) * np.eye(min(x.shape))
    wide = x.shape[1] > len(x)
    slopes = x.T @ np.linalg.solve(x @ x.T + ridge, y) if wide else np.linalg.solve(x.T @ x + ridge, x.T @ y)
    axes, power = _principal(slopes.T)
    return View.of(train.x, scale, axes, 0.5 * power * total / max(float(np.square(x @ slopes).sum()), 1e-30))


def _principal(x: ln.Array) -> tuple[ln.Array, ln.Array]:
    """The leading right singular vectors, and the squares of their values."""
    wide = x.shape[1] > len(x)
    power, axes = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    kept = np.flatnonzero(power > max(power[-1], 1e-30) * 1e-9)[-AXES:]
    return x.T @ axes[:, kept] / np.sqrt(power[kept]) if wide else axes[:, kept], power[kept]


def _sample(x: ln.Array) -> ln.Array:
    return x[:: -(-len(x) // SAMPLE_ROWS)]


def _centred(x: ln.Array) -> ln.Array:
    return x - x.mean(axis=0, dtype=np.float64)
