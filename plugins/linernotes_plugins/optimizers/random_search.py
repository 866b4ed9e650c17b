"""The control that a cleverer search must beat."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge

import linernotes as ln


@attrs.frozen(kw_only=True)
class RandomSearch(ln.Optimizer):
    """Uniform random search, the control for the other optimizers."""

    name: ClassVar[str] = "random"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    population: int = attrs.field(default=8, validator=ge(1))

    def minimize(self, objective: Callable[[ln.Array], ln.Array], dimensions: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        while True:
            objective(random.random((self.population, dimensions)))
