"""The fitted `auto` classifier: a sum of members' margins over the columns' normal scores."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.auto.interactions import Interactions
from linernotes_plugins.classifiers.auto.kernel_model import KernelModel
from linernotes_plugins.classifiers.auto.quantiles import NormalScores
from linernotes_plugins.classifiers.auto.tail import Tail
from linernotes_plugins.classifiers.margins import Affine, Margins, require
from linernotes_plugins.classifiers.trees import Trees

# The names under which the kinds of member are saved.
KINDS: dict[str, type[Margins]] = {
    "nearness": KernelModel,
    "affine": Affine,
    "products": Interactions,
    "trees": Trees,
}


@attrs.frozen(eq=False)
class Blend(Margins):
    """Each column is normalised alone, so the members' contributions belong to the original columns."""

    task: ln.Task
    normaliser: NormalScores
    members: tuple[Margins, ...]
    bias: ln.Array
    tail: Tail
    analysis: Mapping[str, Any] = attrs.field(factory=dict)
    held_out: ln.Array | None = None

    @property
    def method(self) -> str:
        return " and ".join(dict.fromkeys(member.method for member in self.members))

    def margins(self, x: ln.Array) -> ln.Array:
        normal = self.normaliser.apply(x)
        return self.tail.apply(self.bias + sum(member.margins(normal) for member in self.members))

    def parts(self, x: ln.Array) -> tuple[ln.Array, ln.Array]:
        normal = self.normaliser.apply(x)
        values, base = np.zeros((len(x), len(self.bias), x.shape[1])), self.bias.copy()
        for member in self.members:
            own, level = member.parts(normal)
            values += own
            base += level
        return self.tail.shared(values, base)

    def save(self, folder: Path) -> None:
        names = {kind: name for name, kind in KINDS.items()}
        kinds = [names[type(member)] for member in self.members]
        ln.save_arrays(
            folder,
            knots=self.normaliser.knots,
            levels=self.normaliser.levels,
            knee=self.tail.knee,
            gradient=self.tail.gradient,
            ceiling=self.tail.ceiling,
            bias=self.bias,
            kinds=np.array(kinds),
        )
        for position, member in enumerate(self.members):
            member.save(ln.subfolder(folder, position))

    @classmethod
    def load(cls, folder: Path) -> Blend:
        stored = ln.load_arrays(folder)
        require(len(stored["kinds"]) and np.isfinite(stored["bias"]).all(), "members")
        members = tuple(KINDS[str(kind)].load(folder / str(k)) for k, kind in enumerate(stored["kinds"]))
        require(stored["knee"].shape == stored["bias"].shape, "shapes")
        normaliser = NormalScores(stored["knots"], stored["levels"])
        # Format 1 has no ceilings.
        tail = Tail(stored["knee"], float(stored["gradient"]), stored.get("ceiling", np.inf))
        return cls(members[0].task, normaliser, members, stored["bias"], tail)
