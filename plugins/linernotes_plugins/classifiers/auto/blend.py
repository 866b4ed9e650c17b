"""The fitted `auto` classifier: a sum of members' log-odds over warped columns."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.auto.nearness import Nearness
from linernotes_plugins.classifiers.auto.products import Products
from linernotes_plugins.classifiers.auto.tail import Tail
from linernotes_plugins.classifiers.auto.warp import Warp
from linernotes_plugins.classifiers.margins import Affine, Margins, require
from linernotes_plugins.classifiers.trees import Trees

KINDS: dict[str, type[Margins]] = {
    "nearness": Nearness,
    "affine": Affine,
    "products": Products,
    "trees": Trees,
}


@attrs.frozen(eq=False)
class Blend(Margins):
    """The warp treats each column alone, so the members' contributions belong to the original columns."""

    task: ln.Task
    warp: Warp
    members: tuple[Margins, ...]
    bias: ln.Array
    tail: Tail
    analysis: Mapping[str, Any] = attrs.field(factory=dict)
    held_out: ln.Array | None = None

    @property
    def method(self) -> str:
        return " and ".join(dict.fromkeys(member.method for member in self.members))

    def scaled(self, slope: ln.Array) -> Blend:
        members, tail = tuple(m.scaled(slope) for m in self.members), self.tail
        return attrs.evolve(
            self, members=members, bias=self.bias * slope, tail=Tail(tail.knee * slope, tail.gradient)
        )

    def margins(self, x: ln.Array) -> ln.Array:
        warped = self.warp.apply(x)
        return self.tail.apply(self.bias + sum(member.margins(warped) for member in self.members))

    def parts(self, x: ln.Array) -> tuple[ln.Array, ln.Array]:
        warped = self.warp.apply(x)
        values, base = np.zeros((len(x), len(self.bias), x.shape[1])), self.bias.copy()
        for member in self.members:
            own, level = member.parts(warped)
            values += own
            base += level
        return self.tail.shared(values, base)

    def save(self, folder: Path) -> None:
        names = {kind: name for name, kind in KINDS.items()}
        kinds = [names[type(member)] for member in self.members]
        ln.save_arrays(
            folder,
            **attrs.asdict(self.warp),
            **attrs.asdict(self.tail),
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
        warp, tail = Warp(stored["knots"], stored["levels"]), Tail(stored["knee"], float(stored["gradient"]))
        return cls(members[0].task, warp, members, stored["bias"], tail)
