"""The settings of `gp`, which every part of its search reads."""

from __future__ import annotations

from typing import Literal

import attrs
from attrs.validators import deep_iterable, ge, in_, le, min_len, optional

import linernotes as ln

from ..expressions.operators import OPERATORS

SEARCHED = tuple(name for name in OPERATORS if name != "raw")
# A node's cost: in the pipeline's metric for "refit", and in the logarithm of the gain for "gradient".
PARSIMONY = {"refit": 0.01, "gradient": 0.05}


def _operators(value: str | tuple[str, ...]) -> tuple[str, ...]:
    parts = [value] if isinstance(value, str) else value
    return tuple(dict.fromkeys(name.strip() for part in parts for name in part.split(",")))


@attrs.frozen(kw_only=True)
class Settings(ln.Constructor):
    """`GP` describes them."""

    features: int = attrs.field(default=20, validator=[ge(0), le(ln.limits.MAX_FORMULAS)])
    fitness: Literal["gradient", "refit"] = attrs.field(default="gradient", validator=in_(tuple(PARSIMONY)))
    population: int = attrs.field(default=150, validator=[ge(2), le(100_000)])
    generations: int = attrs.field(default=5, validator=ge(0))
    operators: tuple[str, ...] = attrs.field(
        default=SEARCHED, converter=_operators, validator=deep_iterable(in_(SEARCHED), min_len(1))
    )
    crossover: float = attrs.field(default=0.8, validator=[ge(0), le(1)])
    mutation: float = attrs.field(default=0.1, validator=[ge(0), le(1)])
    tournament: int = attrs.field(default=3, validator=ge(1))
    height: int = attrs.field(default=6, validator=[ge(1), le(20)])
    parsimony: float | None = attrs.field(default=None, validator=optional(ge(0)))
    stagnation: int = attrs.field(default=15, validator=ge(1))
    convergence: float = attrs.field(default=1e-4, validator=ge(0))
    folds: int = attrs.field(default=3, validator=ge(2))
    finalists: int = attrs.field(default=3, validator=ge(1))
    evidence: float = attrs.field(default=2.0, validator=ge(0))
    patience: int = attrs.field(default=3, validator=ge(1))

    @property
    def node_cost(self) -> float:
        return PARSIMONY[self.fitness] if self.parsimony is None else self.parsimony
