"""What the predictors that add up to margins share, and the simplest of them."""

from __future__ import annotations

from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self, cast

import attrs
import numpy as np

import linernotes as ln


class Margins(ln.Predictor):
    """An attrs class of a task and then arrays, whose scores are the inputs of the task's link.

    `stored` is the file's schema: the name under which each field after the task is saved, in their order.
    Fields may be renamed, and these names may not.
    """

    stored: ClassVar[tuple[str, ...]]
    task: ln.Task

    @abstractmethod
    def margins(self, x: ln.Array) -> ln.Array:
        """Rows by tags."""

    @abstractmethod
    def parts(self, x: ln.Array) -> tuple[ln.Array, ln.Array]:
        """Contributions (rows, tags, columns), and the base (tags) with which they make the margins."""

    @property
    def method(self) -> str:
        return "exact"

    def predict_proba(self, x: ln.Array) -> ln.Array:
        return self.task.link(self.margins(x))

    def attribute(self, x: ln.Array) -> ln.Attribution:
        return ln.Attribution.of_margins(*self.parts(x), self.task, self.method)

    def save(self, folder: Path) -> None:
        values = attrs.astuple(cast(Any, self), recurse=False)
        ln.save_arrays(folder, **dict(zip(("task", *self.stored), values, strict=True)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays, make = ln.load_arrays(folder), cast(Any, cls)
        require(arrays.keys() == {"task", *cls.stored} and str(arrays["task"]) in ln.TASKS, "parts")
        require(all(a.dtype.kind == "U" or np.isfinite(a).all() for a in arrays.values()), "numbers")
        values = (arrays[name] if arrays[name].ndim else arrays[name].item() for name in cls.stored)
        return make(ln.task_named(str(arrays["task"])), *values)


class Scalable(Margins):
    """A model that a calibration can be folded into."""

    def scaled(self, slope: ln.Array) -> Self:
        """Multiply each tag's margin by its slope. This serves a model that is linear in `weights`."""
        model: Any = self
        return attrs.evolve(model, weights=model.weights * slope, bias=model.bias * slope)


def require(condition: Any, part: str) -> None:
    if not condition:
        raise ln.ModelFileError(f"its classifier is damaged (check of its {part} failed)")


@attrs.frozen(eq=False)
class Affine(Scalable):
    """`weights` is columns by tags. Contributions are measured from `centre`, the mean training row."""

    stored: ClassVar[tuple[str, ...]] = ("weights", "bias", "centre")

    task: ln.Task
    weights: ln.Array
    bias: ln.Array
    centre: ln.Array

    def __attrs_post_init__(self) -> None:
        require(self.weights.shape == (*self.centre.shape, *self.bias.shape), "shapes")

    def margins(self, x: ln.Array) -> ln.Array:
        return x @ self.weights + self.bias

    def parts(self, x: ln.Array) -> tuple[ln.Array, ln.Array]:
        return (x - self.centre)[:, None, :] * self.weights.T, self.margins(self.centre)
