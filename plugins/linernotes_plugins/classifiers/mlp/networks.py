"""Trained networks as arrays, so that tagging does not wait for PyTorch."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.margins import require

# Each layer's weights (inputs by outputs) and biases, with its BatchNorm folded in.
Layers: TypeAlias = "list[tuple[ln.Array, ln.Array]]"

# These bound the memory and the work that a model file can ask for.
MAX_MEMBERS, MAX_LAYERS = 32, 16
ROWS_AT_ONCE = 4096


def _margins(layers: Layers, x: ln.Array) -> ln.Array:
    from scipy.special import ndtr

    for weights, bias in layers[:-1]:
        x = x @ weights + bias
        x = x * ndtr(x)
    return x @ layers[-1][0] + layers[-1][1]


@attrs.frozen(eq=False)
class Networks(ln.Predictor):
    """The mean of its members' predictions."""

    task: ln.Task = attrs.field(converter=ln.task_named)
    members: list[Layers]
    analysis: Mapping[str, Any] = attrs.field(factory=dict)
    held_out: ln.Array | None = None

    def predict_proba(self, x: ln.Array) -> ln.Array:
        blocks = np.split(x, range(ROWS_AT_ONCE, len(x), ROWS_AT_ONCE))
        each = (np.vstack([_margins(layers, block) for block in blocks]) for layers in self.members)
        return np.asarray(sum(self.task.link(margins) for margins in each)) / len(self.members)

    def save(self, folder: Path) -> None:
        # Members have the same shapes, so a layer is stored as one stack.
        arrays: dict[str, Any] = {"task": self.task}
        for depth, layer in enumerate(zip(*self.members)):
            arrays[f"weights{depth}"], arrays[f"bias{depth}"] = (np.stack(part) for part in zip(*layer))
        ln.save_arrays(folder, **arrays)

    @classmethod
    def load(cls, folder: Path) -> Networks:
        stored = ln.load_arrays(folder)
        task = str(stored.pop("task"))
        require(task in ln.TASKS and stored, "task")
        require(all(array.size and np.isfinite(array).all() for array in stored.values()), "numbers")
        stacks = [(stored[f"weights{depth}"], stored[f"bias{depth}"]) for depth in range(len(stored) // 2)]
        require(all(w.ndim == 3 and w.shape[::2] == b.shape for w, b in stacks), "shapes")
        require(all(b.shape == w.shape[:2] for (_, b), (w, _) in pairwise(stacks)), "shapes")
        require(len(stacks[0][0]) <= MAX_MEMBERS and len(stacks) <= MAX_LAYERS + 1, "size")
        return cls(task, [[(w[m], b[m]) for w, b in stacks] for m in range(len(stacks[0][0]))])
