"""One run of genetic programming, with DEAP's trees and operators."""

from __future__ import annotations

import random
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from deap import gp, tools

from ..expressions.operators import OPERATORS
from ..expressions.trees import Tree, nodes
from .candidates import CandidatePool
from .settings import Settings

# These four are the paper's.
INITIAL_DEPTH = (1, 3)
MUTATION_DEPTH = (0, 2)
CONSTANTS = (-2.0, 2.0)
CONVERGED_GENERATIONS = 5
_random_lock = threading.Lock()


class Individual(gp.PrimitiveTree):  # type: ignore[misc]
    fitness: float | None = None

    def __deepcopy__(self, memo: Any) -> Individual:
        # Nodes never change, and DEAP's own deep copy would take most of a run's time.
        return Individual(self)


def _constant() -> float:
    # Two decimals are enough, and a printed formula is then exactly the one that was scored.
    return round(random.uniform(*CONSTANTS), 2)


class Evolution:
    """Successive runs over the named columns, from one seed."""

    def __init__(self, settings: Settings, names: Sequence[str], seed: int) -> None:
        self.settings, self.state = settings, random.Random(seed).getstate()
        self.primitives = gp.PrimitiveSet("composite", len(names))
        for name in settings.operators:
            self.primitives.addPrimitive(OPERATORS[name].function, OPERATORS[name].arity, name)
        self.primitives.addEphemeralConstant("constant", _constant)
        self.names = dict(zip(self.primitives.arguments, names))
        self.terminals = {name: self.primitives.mapping[key] for key, name in self.names.items()}
        limited = gp.staticLimit(attrgetter("height"), settings.height)
        subtree = partial(gp.genFull, min_=MUTATION_DEPTH[0], max_=MUTATION_DEPTH[1])
        self.mate = limited(gp.cxOnePoint)
        self.mutate = limited(partial(gp.mutUniform, expr=subtree, pset=self.primitives))

    def run(self, pool: CandidatePool, seeds: Sequence[Tree] = ()) -> None:
        """Fill the pool. The best `seeds` take the place of up to half of the random first generation."""
        settings = self.settings
        given = [self._individual(tree) for tree in seeds if self._allowed(tree)]
        given = [each for each in given if each.height <= settings.height]
        self._score(given, pool)
        population = tools.selBest(given, settings.population // 2)
        depths = [min(depth, settings.height) for depth in INITIAL_DEPTH]
        with self._own_random():
            while len(population) < settings.population:
                population.append(Individual(gp.genHalfAndHalf(self.primitives, *depths)))
        best, stagnant, converged = -np.inf, 0, 0
        for generation in range(settings.generations + 1):
            if generation:
                with self._own_random():
                    population = self._offspring(population)
            self._score(population, pool)
            valid = [each.fitness for each in population if each.fitness > -np.inf]
            top = max(valid, default=-np.inf)
            best, stagnant = max(best, top), 0 if top > best else stagnant + 1
            converged = converged + 1 if valid and np.var(valid) < settings.convergence else 0
            pool.generations = generation
            if stagnant >= settings.stagnation or converged >= CONVERGED_GENERATIONS:
                pool.stopped = "stagnation" if stagnant >= settings.stagnation else "convergence"
                return

    def _offspring(self, population: list[Individual]) -> list[Individual]:
        settings = self.settings
        children: list[Individual] = tools.selTournament(population, len(population), settings.tournament)
        for i in range(1, len(children), 2):
            if random.random() < settings.crossover:
                children[i - 1 : i + 1] = self.mate(Individual(children[i - 1]), Individual(children[i]))
        for i, child in enumerate(children):
            if random.random() < settings.mutation:
                [children[i]] = self.mutate(Individual(child))
        return children

    def _score(self, population: Sequence[Individual], pool: CandidatePool) -> None:
        new = [each for each in population if each.fitness is None]
        for each, fitness in zip(new, pool.fitness([self._tree(each) for each in new])):
            each.fitness = fitness

    def _tree(self, individual: Individual) -> Tree:
        stack: list[Tree] = []
        for node in reversed(individual):
            if arity := node.arity:
                stack[-arity:] = [(node.name, *stack[: -arity - 1 : -1])]
            else:
                stack.append(self.names.get(node.value, node.value))
        return stack[0]

    def _allowed(self, tree: Tree) -> bool:
        return all(node[0] in self.settings.operators for node in nodes(tree) if isinstance(node, tuple))

    def _individual(self, tree: Tree) -> Individual:
        def convert(node: Tree) -> Any:
            if isinstance(node, tuple):
                return self.primitives.mapping[node[0]]
            return self.terminals[node] if isinstance(node, str) else gp.Terminal(node, False, object)

        return Individual(map(convert, nodes(tree)))

    @contextmanager
    def _own_random(self) -> Iterator[None]:
        """DEAP draws from the global generator: lend it this search's state, then put the caller's back."""
        with _random_lock:
            callers = random.getstate()
            random.setstate(self.state)
            try:
                yield
            finally:
                self.state = random.getstate()
                random.setstate(callers)
