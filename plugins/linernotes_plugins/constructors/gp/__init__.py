"""The constructor `gp`. Its search is imported only when it is fitted."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

import attrs

import linernotes as ln

from ..composites import Composites
from .settings import Settings


@attrs.frozen(kw_only=True)
class GP(Settings):
    """Composite features: short formulas, found by genetic programming and kept if they help on unseen rows.

    It adds up to `features` formulas, one for each run of `population` trees over `generations`. The
    `fitness` "gradient" estimates a formula's gain from the classifier's out-of-fold errors; a run's best
    `finalists` are then tried with the classifier itself on one of `folds` that the run did not search.
    A formula is confirmed if its gain there is as unlikely by chance as one of `evidence` standard errors,
    allowing for all the finalists, and `patience` failed runs end the search. The fitness "refit" trains the
    classifier for every tree and keeps each run's best unconfirmed, as published.
    A run ends early after `stagnation` generations without a better tree, or when the variance of its
    fitness stays under `convergence` for five. `parsimony` is the cost of a node.
    """

    name: ClassVar[str] = "gp"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    def fit(self, train: ln.Table, context: ln.Context) -> Composites:
        from . import confirmed, published
        from .analysis import analyse

        search = (published if self.fitness == "refit" else confirmed).search(self, train, context)
        composites = [each.composite for each in search.added]
        return Composites.over(train, composites, analysis=analyse(self, search))

    def load(self, folder: Path) -> Composites:
        return Composites.load(folder)

    def sections(self, model: ln.Model) -> list[ln.Section]:
        from .plots import section

        return [section(model.analysis[self.name])]


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(GP)
