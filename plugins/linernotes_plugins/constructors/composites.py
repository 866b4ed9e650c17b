"""Columns that are given by formulas, as `gp` and `formula` fit and save them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import linernotes as ln

from .expressions.printing import latex, text
from .expressions.trees import Tree, checked, evaluate, in_units, parents


@attrs.frozen
class Composite:
    """A formula, and the range (if any) to which its values are clipped."""

    name: str
    tree: Tree
    bounds: tuple[float, float] | None = None

    def described(self) -> dict[str, Any]:
        """Its entry in a model's analysis."""
        return {"name": self.name, "formula": text(self.tree), "latex": latex(self.tree)}


@attrs.frozen(eq=False)
class Composites(ln.Transform):
    """`inputs` has each parent's position in the table; `units` its centre and spread, for `raw`.

    A value that overflows is NaN, which the core treats as missing.
    """

    composites: tuple[Composite, ...]
    inputs: Mapping[str, int]
    units: Mapping[str, tuple[float, float]] = attrs.field(factory=dict)
    wording: Mapping[str, str] = attrs.field(factory=dict)
    analysis: Mapping[str, Any] = attrs.field(factory=dict)

    @classmethod
    def over(cls, table: ln.Table, composites: Sequence[Composite], **fields: Any) -> Composites:
        used = {name for each in composites for name in parents(each.tree)}
        found = [(j, feature) for j, feature in enumerate(table.features) if feature.name in used]
        inputs = {feature.name: j for j, feature in found}
        return cls(tuple(composites), inputs, wording={f.name: f.description for _, f in found}, **fields)

    def features(self) -> list[ln.Feature]:
        return [
            ln.Feature(
                each.name, self._in_words(each.tree), formula=text(each.tree), parents=parents(each.tree)
            )
            for each in self.composites
        ]

    def apply(self, x: ln.Array) -> ln.Array:
        columns = {name: x[:, j].astype(np.float64) for name, j in self.inputs.items()}
        result = np.empty((len(x), len(self.composites)))
        for j, each in enumerate(self.composites):
            values = evaluate(in_units(each.tree, self.units), columns)
            result[:, j] = values if each.bounds is None else np.clip(values, *each.bounds)
        result[~(np.abs(result) < np.finfo(np.float32).max)] = np.nan
        return result

    def save(self, folder: Path) -> None:
        composites = [
            {"name": each.name, "tree": each.tree, "bounds": each.bounds} for each in self.composites
        ]
        stored = {"composites": composites, "inputs": dict(self.inputs), "units": dict(self.units)}
        ln.save_json(folder, "formulas", stored)

    @classmethod
    def load(cls, folder: Path) -> Composites:
        try:
            stored = ln.load_json(folder, "formulas")
        except RecursionError as error:
            raise ln.ModelFileError("its formulas are nested too deep") from error
        if len(stored["composites"]) > ln.limits.MAX_FORMULAS:
            raise ln.ModelFileError(f"it has more than {ln.limits.MAX_FORMULAS} formulas")
        composites = tuple(
            Composite(str(each["name"]), checked(each["tree"]), each["bounds"] and _pair(each["bounds"]))
            for each in stored["composites"]
        )
        used = {name for each in composites for name in parents(each.tree)}
        if not used <= stored["inputs"].keys() or len(set(stored["inputs"].values())) < len(stored["inputs"]):
            raise ln.ModelFileError("its formulas do not match its columns")
        inputs = {name: int(stored["inputs"][name]) for name in used}
        return cls(composites, inputs, {name: _pair(unit) for name, unit in stored["units"].items()})

    def _in_words(self, tree: Tree) -> str:
        names = [_lowered(self.wording.get(name, "")) or name for name in parents(tree)]
        if len(names) < 2:
            return f"A function of {names[0]}" if names else "A constant"
        return f"A combination of {'; '.join(names[:-1])}{';' * (len(names) > 2)} and {names[-1]}"


def _lowered(phrase: str) -> str:
    return phrase[0].lower() + phrase[1:] if phrase[1:2].islower() else phrase


def _pair(values: Any) -> tuple[float, float]:
    first, second = values
    return float(first), float(second)
