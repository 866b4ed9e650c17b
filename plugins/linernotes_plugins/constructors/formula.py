"""The constructor `formula`."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

import attrs

import linernotes as ln

from .composites import Composite, Composites
from .expressions.parsing import parse
from .expressions.trees import nodes


def _readable(_: Any, __: Any, expressions: tuple[str, ...]) -> None:
    count = 0
    for source in expressions:
        if (count := count + len(parse(source))) > ln.limits.MAX_FORMULAS:
            raise ln.LinernotesError(f"There may be at most {ln.limits.MAX_FORMULAS} formulas.")


def _several(value: Any) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


@attrs.frozen(kw_only=True)
class Formula(ln.Constructor):
    """Your own formulas as features, such as `punch = raw(loudness) / raw(tempo)`.

    Each of `expressions` is one formula, or several separated by semicolons.
    """

    name: ClassVar[str] = "formula"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    expressions: tuple[str, ...] = attrs.field(default=(), converter=_several, validator=_readable)

    def fit(self, train: ln.Table, context: ln.Context) -> Composites:
        if not self.expressions:
            raise ln.LinernotesError(
                "formula has no expressions. Give some: --set 'formula.expressions=a * b; c / d'."
            )
        known = dict.fromkeys(train.names)
        found = [each for source in self.expressions for each in parse(source, known)]
        composites = [
            Composite(f"formula.{name or f'f{k}'}", tree) for k, (name, tree) in enumerate(found, 1)
        ]
        for each in composites:
            if each.name in known:
                raise ln.LinernotesError(
                    f"Two features are called {each.name}. Give the formula another name."
                )
            known[each.name] = None
        raw = {n[1] for _, tree in found for n in nodes(tree) if isinstance(n, tuple) and n[0] == "raw"}
        units = {
            name: (float(centre), float(spread))
            for name, centre, spread in zip(train.names, train.centre, train.spread)
            if name in raw
        }
        analysis = {
            "summary": f"Added {ln.counted(len(composites), 'formula')} of your own.",
            "features": [each.described() for each in composites],
        }
        return Composites.over(train, composites, units=units, analysis=analysis)

    def load(self, folder: Path) -> Composites:
        return Composites.load(folder)

    def sections(self, model: ln.Model) -> list[ln.Section]:
        rows = [
            [each["name"], each["formula"], each["latex"]] for each in model.analysis[self.name]["features"]
        ]
        note = "A name stands for the scaled feature, and raw(name) for the feature in its own unit."
        return [ln.Section("Your formulas", [note, ln.Grid(["Feature", "Formula", "LaTeX"], rows)])]


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Formula)
