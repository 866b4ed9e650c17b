"""Optimizers: searches over the unit cube, which the core maps to a classifier's settings."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import attrs
from attrs.validators import ge, gt, optional

from linernotes.base.arrays import Array
from linernotes.base.section import Section
from linernotes.roles.component import Component
from linernotes.roles.convergence import tuning_section


class SearchOver(Exception):
    """The objective raises this when the search must end. Let it pass."""


@attrs.frozen(kw_only=True)
class Optimizer(Component):
    """Proposes points. The core decodes, scores, counts and records them.

    `budget` counts unique decoded configurations; `seconds` ends the search after that much time.
    """

    role: ClassVar[str] = "optimizer"

    budget: int = attrs.field(default=48, validator=ge(1))
    seconds: float | None = attrs.field(default=None, validator=optional(gt(0)))

    @abstractmethod
    def minimize(self, objective: Callable[[Array], Array], dimensions: int, seed: int) -> None:
        """Call `objective` with batches of points in [0, 1], shape (points, dimensions), until it raises.

        It returns a finite loss for each point, and scores a batch in parallel.
        """

    def sections(self, model: Any) -> Sequence[Section]:
        """The pipeline's first optimizer reports on them all."""
        names = [optimizer.name for optimizer in model.pipeline.optimizers]
        searches = {n: model.analysis[n] for n in names if model.analysis.get(n, {}).get("trials")}
        return [tuning_section(searches)] if searches and self is model.pipeline.optimizers[0] else ()
