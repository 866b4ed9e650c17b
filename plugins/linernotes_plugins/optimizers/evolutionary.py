"""pymoo's algorithms, driven one generation at a time."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from itertools import count
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import ge, gt, le

import linernotes as ln


@attrs.frozen(kw_only=True)
class Evolutionary(ln.Optimizer):
    """An optimizer from any single-objective pymoo algorithm."""

    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    @abstractmethod
    def algorithm(self) -> Any: ...

    def prepare(self, founders: Any) -> None:
        """Change the first generation once it is scored."""

    def minimize(self, objective: Callable[[ln.Array], ln.Array], dimensions: int, seed: int) -> None:
        from pymoo.core.problem import Problem
        from pymoo.core.termination import NoTermination

        algorithm = self.algorithm()
        problem = Problem(n_var=dimensions, n_obj=1, xl=0.0, xu=1.0)
        algorithm.setup(problem, termination=NoTermination(), seed=seed)
        for generation in count():
            # pymoo gives None when it can breed nothing new.
            if (proposed := algorithm.ask()) is None:
                return
            proposed.set("F", objective(np.clip(proposed.get("X"), 0, 1))[:, None])
            algorithm.tell(infills=proposed)
            if generation == 0:
                self.prepare(algorithm.pop)


@attrs.frozen(kw_only=True)
class Genetic(Evolutionary):
    """A genetic algorithm: tournaments, simulated binary crossover and polynomial mutation.

    `crossover` is the probability for a pair of parents, and `mutation` that for each coordinate.
    """

    name: ClassVar[str] = "ga"

    population: int = attrs.field(default=8, validator=ge(2))
    crossover: float = attrs.field(default=0.8, validator=[ge(0), le(1)])
    mutation: float = attrs.field(default=0.2, validator=[ge(0), le(1)])

    def algorithm(self) -> Any:
        from pymoo.algorithms.soo.nonconvex.ga import GA
        from pymoo.operators.crossover.sbx import SBX
        from pymoo.operators.mutation.pm import PM

        # pymoo's own distribution indices, 15 and 20, take steps too short for six generations.
        return GA(
            pop_size=self.population,
            crossover=SBX(prob=self.crossover, eta=3),
            mutation=PM(prob=1.0, prob_var=self.mutation, eta=5),
        )


@attrs.frozen(kw_only=True)
class ParticleSwarm(Evolutionary):
    """Particle swarm optimisation with fixed coefficients."""

    name: ClassVar[str] = "pso"

    population: int = attrs.field(default=8, validator=ge(2))
    inertia: float = attrs.field(default=0.7, validator=[ge(0), le(1)])
    cognitive: float = attrs.field(default=1.4, validator=[ge(0), le(4)])
    social: float = attrs.field(default=1.4, validator=[ge(0), le(4)])

    def algorithm(self) -> Any:
        from pymoo.algorithms.soo.nonconvex.pso import PSO

        # Left alone, pymoo adapts the coefficients, mutates the best particle and starts all moving upwards.
        return PSO(
            pop_size=self.population,
            w=self.inertia,
            c1=self.cognitive,
            c2=self.social,
            adaptive=False,
            pertube_best=False,
            initial_velocity="zero",
        )


@attrs.frozen(kw_only=True)
class EvolutionStrategy(Evolutionary):
    """A (μ, λ) evolution strategy whose step sizes start at `sigma` and adapt."""

    name: ClassVar[str] = "es"

    parents: int = attrs.field(default=6, validator=ge(1))
    offspring: int = 12
    sigma: float = attrs.field(default=0.12, validator=[gt(0), le(1)])

    def __attrs_post_init__(self) -> None:
        if self.offspring < 2 * self.parents:
            raise ValueError(f"'offspring' must be at least twice 'parents', so {2 * self.parents} or more")

    def algorithm(self) -> Any:
        from pymoo.algorithms.soo.nonconvex.es import ES

        return ES(pop_size=self.parents, n_offsprings=self.offspring)

    def prepare(self, founders: Any) -> None:
        # pymoo starts from the largest step that it allows, and has no argument for another.
        founders.set("sigma", np.full(founders.get("X").shape, self.sigma))
