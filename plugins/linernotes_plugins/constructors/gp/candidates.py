"""The candidates of one run. No expression, and no equivalent column, is scored twice."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

import linernotes as ln

from ..expressions.simplifying import simplify
from ..expressions.trees import Tree, evaluate, size

BATCH_CELLS = 500_000
# Columns are equivalent when their projections on a few random directions agree to this many decimals.
PROBES, DECIMALS = 4, 3


class Scorer(ABC):
    """Scores candidates over `columns`, the searched rows of each feature."""

    columns: Mapping[str, ln.Array]
    rows: int

    def reduced(self, tree: Tree) -> Tree | None:
        """The tree as it should be offered to the classifier, or None if it should not be."""
        return tree

    def shaped(self, values: ln.Array) -> ln.Array:
        """Candidates by rows, as the classifier experiences them."""
        return values

    def excluded(self) -> Sequence[Tree]:
        """Trees whose columns, and whatever is equivalent to them, are not worth scoring."""
        return ()

    def merit(self, score: float) -> float:
        """The score on the scale on which nodes are charged."""
        return score

    @abstractmethod
    def scores(self, trees: Sequence[Tree], values: ln.Array) -> ln.Array:
        """Higher is better. `values` is shaped and standardised, candidates by rows."""


@attrs.define(eq=False)
class Candidate:
    """A distinct column, and the shortest formula seen to give it. An unusable one has the score -inf."""

    tree: Tree
    score: float = -np.inf
    fitness: float = -np.inf


class CandidatePool:
    """`scored` is in the order of evaluation. `offered` counts every tree, repeats included."""

    def __init__(self, scorer: Scorer, node_cost: float) -> None:
        self.scorer, self.node_cost = scorer, node_cost
        self.scored: list[Candidate] = []
        self.offered, self.generations, self.stopped = 0, 0, "generations"
        self._probes = np.random.default_rng(0).standard_normal((scorer.rows, PROBES)) / np.sqrt(scorer.rows)
        self._by_tree: dict[Tree, Candidate | None] = {}
        self._by_column: dict[bytes, Candidate | None] = {}
        for batch in self._batches(scorer.excluded()):
            self._by_column.update(dict.fromkeys(self._signatures(self.values(batch))))

    def fitness(self, trees: Sequence[Tree]) -> list[float]:
        """Each tree's merit less the cost of its nodes; -inf if it is constant, overflows or is of no use."""
        self.offered += len(trees)
        simple = [self.scorer.reduced(simplify(tree)) for tree in trees]
        new = [tree for tree in dict.fromkeys(simple) if tree is not None and tree not in self._by_tree]
        for batch in self._batches(new):
            self._score(batch)
        results = []
        for tree, short in zip(trees, simple):
            fitness, count = -np.inf, size(tree)
            if (
                short is not None
                and (candidate := self._by_tree[short])
                and count <= ln.limits.MAX_FORMULA_NODES
            ):
                fitness = self.scorer.merit(candidate.score) - self.node_cost * count
                if fitness > candidate.fitness:
                    candidate.tree, candidate.fitness = short, fitness
            results.append(fitness)
        return results

    def ranked(self) -> list[Candidate]:
        return sorted(
            (each for each in self.scored if each.fitness > -np.inf), key=lambda each: -each.fitness
        )

    def values(self, trees: Sequence[Tree]) -> ln.Array:
        """Candidates by rows, shaped and standardised; all 0 for one that is constant or not finite."""
        values = np.empty((len(trees), self.scorer.rows), np.float32)
        with np.errstate(all="ignore"):
            for row, tree in zip(values, trees):
                row[:] = evaluate(tree, self.scorer.columns)
            values[~np.isfinite(values.sum(axis=1))] = 0
            values = self.scorer.shaped(values)
            centre = values.mean(axis=1, keepdims=True)
            values -= centre
            spread = np.sqrt(np.einsum("ij,ij->i", values, values) / values.shape[1])[:, None]
            # Below this, the variation is rounding error.
            values *= np.where(spread > 1e-4 * np.abs(centre) + 1e-6, 1 / spread, 0)
        values[~np.isfinite(spread[:, 0])] = 0
        return values

    def _batches(self, trees: Sequence[Tree]) -> list[Sequence[Tree]]:
        step = max(64, BATCH_CELLS // self.scorer.rows)
        return [trees[start : start + step] for start in range(0, len(trees), step)]

    def _signatures(self, values: ln.Array) -> list[bytes]:
        return [row.tobytes() for row in np.abs(values @ self._probes).round(DECIMALS)]

    def _score(self, trees: Sequence[Tree]) -> None:
        values = self.values(trees)
        fresh: dict[int, Candidate] = {}
        for j, (tree, key) in enumerate(zip(trees, self._signatures(values))):
            if key not in self._by_column and values[j].any():
                self._by_column[key] = fresh[j] = Candidate(tree)
            self._by_tree[tree] = self._by_column.get(key)
        if fresh:
            scores = self.scorer.scores([trees[j] for j in fresh], values[list(fresh)])
            for candidate, score in zip(fresh.values(), scores.tolist()):
                candidate.score = score
            self.scored.extend(fresh.values())
