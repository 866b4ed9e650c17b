"""The glass-box classifier, and the command that prints its model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

import attrs
from attrs.validators import ge, le

import linernotes as ln
from linernotes_plugins.classifiers.additive.printing import blocks, page
from linernotes_plugins.classifiers.additive.scorecard import MAX_TERMS, Scorecard


@attrs.frozen(kw_only=True)
class Additive(ln.Classifier):
    """A scorecard of a few features and formulas, which prints whole on a page.

    It has at most `terms` terms, over at most as many features. With `formulas`, a term may join two.
    """

    name: ClassVar[str] = "additive"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    terms: int = attrs.field(default=30, validator=[ge(1), le(MAX_TERMS)])
    formulas: bool = True

    @property
    def scale_sensitive(self) -> bool:
        return False

    def search_space(self) -> Mapping[str, ln.Range | ln.Choice]:
        return {"terms": ln.Range(5, 30, integer=True), "formulas": ln.Choice((True, False))}

    def fit(self, train: ln.Table, context: ln.Context) -> Scorecard:
        from linernotes_plugins.classifiers.additive.fitting import fit_scorecard

        return fit_scorecard(train, context, self.terms, self.formulas)

    def load(self, folder: Path) -> Scorecard:
        return Scorecard.load(folder)

    def sections(self, model: ln.Model) -> Sequence[ln.Section]:
        return [ln.Section("The whole model", blocks(model))]


def scorecard(model: Path) -> None:
    """Print the whole of a glass-box model."""
    print(page(ln.load(model)))


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Additive)
    registry.add(ln.Command("scorecard", "Print the whole of a glass-box model", scorecard))
