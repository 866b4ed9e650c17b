"""What the predictors that add up to log-odds share, and the simplest of them."""

from __future__ import annotations

from abc import abstractmethod
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np

import linernotes as ln


class Margins(ln.Predictor):
    """An attrs class of arrays whose scores are the inputs of a softmax, or of a sigmoid for each tag."""

    task: ln.Task

    @abstractmethod
    def margins(self, x: ln.Array) -> ln.Array:
        """Rows by tags."""

    @abstractmethod
    def parts(self, x: ln.Array) -> tuple[ln.Array, ln.Array]:
        """Contributions (rows, tags, columns), and the base (tags) with which they make the margins."""

    @abstractmethod
    def scaled(self, slope: ln.Array) -> Margins:
        """The model with each tag's margin multiplied by its slope."""

    @property
    def method(self) -> str:
        return "exact"

    def predict_proba(self, x: ln.Array) -> ln.Array:
        return ln.probabilities(self.margins(x), self.task)

    def attribute(self, x: ln.Array) -> ln.Attribution:
        return ln.Attribution.of_margins(*self.parts(x), self.task, self.method)

    def save(self, folder: Path) -> None:
        kind: Any = type(self)
        ln.save_arrays(folder, **{field.name: getattr(self, field.name) for field in attrs.fields(kind)})

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = ln.load_arrays(folder)
        require(all(a.dtype.kind == "U" or np.isfinite(a).all() for a in stored.values()), "numbers")
        require(str(stored["task"]) in ln.TASKS, "task")
        return cls(**{name: array if array.ndim else array.item() for name, array in stored.items()})


def require(condition: Any, part: str) -> None:
    if not condition:
        raise ln.ModelFileError(f"its classifier is damaged (check of its {part} failed)")


@attrs.frozen(eq=False)
class Affine(Margins):
    """`weights` is columns by tags. Contributions are measured from `centre`, the mean training row."""

    task: ln.Task
    weights: ln.Array
    bias: ln.Array
    centre: ln.Array

    def __attrs_post_init__(self) -> None:
        require(self.weights.shape == (*self.centre.shape, *self.bias.shape), "shapes")

    def scaled(self, slope: ln.Array) -> Affine:
        return attrs.evolve(self, weights=self.weights * slope, bias=self.bias * slope)

    def margins(self, x: ln.Array) -> ln.Array:
        return x @ self.weights + self.bias

    def parts(self, x: ln.Array) -> tuple[ln.Array, ln.Array]:
        return (x - self.centre)[:, None, :] * self.weights.T, self.margins(self.centre)
