"""GA, PSO and ES against random search, and the paper's settings as pymoo gets them."""

from contextlib import suppress

import numpy as np
import pytest

import linernotes as ln
from linernotes.testing import check_optimizer
from linernotes_plugins.optimizers import EvolutionStrategy, Genetic, ParticleSwarm, RandomSearch

EVOLUTIONARY = [Genetic(), ParticleSwarm(), EvolutionStrategy()]


def sphere(z):
    return np.square(z).sum(axis=1)


def rosenbrock(z):
    x = 4 * z + 1
    return (100 * np.square(x[:, 1:] - x[:, :-1] ** 2) + np.square(1 - x[:, :-1])).sum(axis=1)


def ackley(z):
    x = 64 * z
    waves = np.exp(np.cos(2 * np.pi * x).mean(axis=1))
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.square(x).mean(axis=1))) - waves


def batches(optimizer, function, budget, seed=0, dimensions=6):
    """What the optimizer proposes for a function whose minimum lies where the seed puts it."""
    centre, seen = np.random.default_rng([seed, 1]).uniform(0.2, 0.8, dimensions), []

    def objective(points):
        seen.append(points - centre)
        if sum(map(len, seen)) >= budget:
            raise ln.SearchOver
        return function(seen[-1])

    with suppress(ln.SearchOver):
        optimizer.minimize(objective, dimensions, seed)
    return seen


@pytest.mark.parametrize("name", ["ga", "pso", "es", "random"])
def test_contract(name):
    check_optimizer(name)


@pytest.mark.parametrize("function", [sphere, rosenbrock, ackley])
@pytest.mark.parametrize("optimizer", EVOLUTIONARY, ids=lambda optimizer: optimizer.name)
def test_it_beats_random_search_at_an_equal_budget(optimizer, function):
    ours, control = (
        np.array([function(np.vstack(batches(each, function, 120, seed))[:120]) for seed in range(20)])
        for each in (optimizer, RandomSearch())
    )
    assert ours[:, :48].min(axis=1).mean() < control[:, :48].min(axis=1).mean()
    # By chance, 15 wins of 20 come once in 48 times.
    assert (ours.min(axis=1) < control.min(axis=1)).sum() >= 15


def test_generations_have_the_papers_sizes():
    sizes = [[len(batch) for batch in batches(each, sphere, 24)] for each in EVOLUTIONARY]
    assert sizes == [[8, 8, 8], [8, 8, 8], [6, 12, 12]]


def test_the_papers_coefficients_reach_pymoo():
    mating, swarm = Genetic().algorithm().mating, ParticleSwarm().algorithm()
    assert (mating.crossover.prob.value, mating.mutation.prob_var.value) == (0.8, 0.2)
    assert (swarm.w, swarm.c1, swarm.c2, swarm.adaptive) == (0.7, 1.4, 1.4, False)


@pytest.mark.parametrize("sigma", [0.12, 0.01])
def test_the_strategys_first_steps_are_of_size_sigma(sigma):
    [parent], children = batches(EvolutionStrategy(parents=1, offspring=400, sigma=sigma), sphere, 2)
    # The median of a normal variable's size is 0.674 of its deviation.
    assert np.median(np.abs(children - parent)) / 0.674 == pytest.approx(sigma, rel=0.3)


def test_too_few_offspring_are_refused():
    with pytest.raises(ln.LinernotesError, match="12 or more"):
        EvolutionStrategy().configure(offspring=8)
