"""The parts of the search: evolution, the pool and the fast fitness."""

import numpy as np
import pytest
from scipy.stats import rankdata

import linernotes as ln
from linernotes_plugins.constructors.expressions.parsing import parse
from linernotes_plugins.constructors.expressions.trees import nodes, operators
from linernotes_plugins.constructors.gp import GP
from linernotes_plugins.constructors.gp.candidates import CandidatePool, Scorer
from linernotes_plugins.constructors.gp.evolution import Evolution
from linernotes_plugins.constructors.gp.gradients import BINS, PENALTY, ScoreTest, SplitGain
from linernotes_plugins.constructors.gp.settings import SEARCHED

ROWS = 10 * BINS
X = np.random.default_rng(0).normal(size=(ROWS, 3)).astype(np.float32)


class Likeness(Scorer):
    """The size of the correlation with a target, which remembers what it was asked."""

    def __init__(self, target):
        self.rows, self.columns, self.asked = ROWS, dict(zip("abc", X.T)), []
        self.target = (target - target.mean()) / (target.std() or 1)

    def scores(self, trees, values):
        self.asked += trees
        return np.abs(values @ self.target) / ROWS


def trees(source):
    return [tree for _, tree in parse(source)]


def height(tree):
    return 1 + max(map(height, tree[1:])) if isinstance(tree, tuple) else 0


def evolved(target, node_cost=0.0, **settings):
    pool = CandidatePool(Likeness(target), node_cost)
    Evolution(GP(**settings), "abc", 0).run(pool)
    return pool


def labelled(task):
    on = X[:, 0] * X[:, 1] + X[:, 2] > 0
    y, ids = np.column_stack([on, ~on]).astype(np.int8), np.arange(ROWS)
    features = tuple(map(ln.Feature, "abc"))
    return ln.Table(x=X, y=y, tags=("p", "q"), task=task, tracks=ids, groups=ids, features=features)


def test_evolution_climbs_to_a_formula_that_no_first_tree_is():
    target = X[:, 0] * X[:, 1] * X[:, 1] + X[:, 2] * X[:, 0] + X[:, 1]
    first, last = (evolved(target, generations=n, operators="add,mul").ranked()[0].score for n in (0, 30))
    assert first < 0.95 and last > 0.99


def test_the_first_generation_uses_every_operator_and_small_constants():
    asked = evolved(X[:, 0], generations=0, population=600).scorer.asked
    assert {name for tree in asked for name in operators(tree)} == set(SEARCHED)
    assert {height(tree) for tree in asked} - {0} == {1, 2, 3}
    asked = evolved(X[:, 0], generations=0, operators="min").scorer.asked
    constants = [node for tree in asked for node in nodes(tree) if isinstance(node, float)]
    assert -2 <= min(constants) < -1 and 1 < max(constants) <= 2


def test_the_height_limit_holds():
    asked = evolved(np.sin(np.arange(ROWS)), generations=15, population=60, height=4).scorer.asked
    assert max(map(height, asked)) == 4


def test_both_early_stops():
    flat = np.zeros(ROWS)
    stagnant = evolved(flat, generations=50, population=20, convergence=0)
    assert (stagnant.stopped, stagnant.generations) == ("stagnation", 15)
    converged = evolved(flat, generations=50, population=20)
    assert (converged.stopped, converged.generations) == ("convergence", 4)


def test_equivalent_columns_are_scored_once_and_nodes_are_charged():
    pool = CandidatePool(Likeness(X[:, 0] + X[:, 1]), 0.01)
    fitness = pool.fitness(trees("3 - 2 * (a + b); b + a; a + b; a - a; exp(exp(exp(exp(a + 9))))"))
    assert fitness == pytest.approx([0.93, 0.97, 0.97, -np.inf, -np.inf])
    pool.fitness(trees("a + b"))
    assert len(pool.scorer.asked) == 1
    assert [each.tree for each in pool.ranked()] == trees("a + b")


def test_the_split_gain_is_the_best_of_the_bins_and_ignores_monotone_functions():
    scorer = SplitGain(labelled("multiclass"), np.full((ROWS, 2), 0.5), [])
    pool = CandidatePool(scorer, 0)
    fitness = pool.fitness(
        trees("a * b; tanh(a * b) + 1; (a * b)^3; exp(a); square(a); a + 0.0001 * tanh(a)")
    )
    assert fitness[0] == fitness[1] == fitness[2] and fitness[3:] == [-np.inf] * 3

    def worth(side):
        return np.square(scorer.residual[side].sum(axis=0)) / (scorer.weight[side].sum(axis=0) + PENALTY)

    rank = rankdata(X[:, 0] * X[:, 1])
    gains = [worth(rank <= cut) + worth(rank > cut) - worth(rank > 0) for cut in range(10, ROWS, 10)]
    [candidate] = pool.scored
    assert candidate.score == pytest.approx(np.max(gains, axis=0).sum() / 2 / ROWS, rel=1e-4)


@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_a_linear_model_is_not_offered_what_it_can_express(task):
    pool = CandidatePool(
        ScoreTest(labelled(task), np.full((ROWS, 2), 0.5), [], False, np.random.default_rng(0)), 0
    )
    pool.fitness(trees("a * b; c + 0.1 * a"))
    product, line = pool.scored
    assert product.score > 10 * line.score
