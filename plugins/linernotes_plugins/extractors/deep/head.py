"""The fusion network's head as arrays, and the classifier that tags with it."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar, Literal

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.margins import Margins, require


@attrs.frozen(eq=False)
class Head(Margins):
    """Margins are `relu(x @ inner + inner_bias) @ outer + x @ direct + bias`."""

    stored: ClassVar[tuple[str, ...]] = ("tags", "inner", "inner_bias", "outer", "direct", "bias")

    task: ln.Task
    tags: ln.Array
    inner: ln.Array
    inner_bias: ln.Array
    outer: ln.Array
    direct: ln.Array
    bias: ln.Array

    def __attrs_post_init__(self) -> None:
        (columns, hidden), (tags,) = self.inner.shape, self.tags.shape
        shapes = (self.inner_bias.shape, self.outer.shape, self.direct.shape, self.bias.shape)
        require(shapes == ((hidden,), (hidden, tags), (columns, tags), (tags,)), "shapes")

    def __call__(self, x: ln.Array) -> ln.Array:
        return self.predict_proba(x)

    @property
    def method(self) -> str:
        return "DeepLIFT"

    def margins(self, x: ln.Array) -> ln.Array:
        return np.maximum(x @ self.inner + self.inner_bias, 0) @ self.outer + x @ self.direct + self.bias

    def parts(self, x: ln.Array) -> tuple[ln.Array, ln.Array]:
        """Each hidden unit passes on its change since the row of zeros, in proportion to its inputs'."""
        moved = x.astype(np.float64) @ self.inner
        passed = np.maximum(moved + self.inner_bias, 0) - np.maximum(self.inner_bias, 0)
        slopes = np.divide(passed, moved, out=np.zeros_like(moved), where=moved != 0)
        weights = (slopes[:, None, :] * self.outer.T) @ self.inner.T + self.direct.T
        return weights * x[:, None, :], self.margins(np.zeros(x.shape[1]))


@attrs.frozen(kw_only=True)
class FusionHead(ln.Classifier):
    """The fusion network's own head, which trains no further. It must come straight after `fusion`."""

    name: ClassVar[str] = "fusion-head"
    requires: ClassVar[tuple[str, ...]] = ("torch", "safetensors", "timm", "transformers")
    extra: ClassVar[str] = "deep"

    @property
    def kind(self) -> Literal["neural"]:
        return "neural"

    def fit(self, train: ln.Table, context: ln.Context) -> Head:
        reference = train.reference
        if not (isinstance(reference, ln.Reference) and isinstance(head := reference.head, Head)):
            raise ln.LinernotesError(
                "fusion-head tags with the network of the extractor 'fusion', and no weighter may come "
                "between them. Use --pipeline fusion, or another classifier."
            )
        scale, shift = reference.spread, reference.centre
        tags = [head.tags.tolist().index(tag) for tag in train.tags]

        def over_table(weights: ln.Array) -> ln.Array:
            wide = np.zeros((train.x.shape[1], weights.shape[1]))
            wide[reference.part] = scale[:, None] * weights
            return wide

        return Head(
            head.task,
            head.tags[tags],
            over_table(head.inner),
            head.inner_bias + shift @ head.inner,
            head.outer[:, tags],
            over_table(head.direct[:, tags]),
            (head.bias + shift @ head.direct)[tags],
        )

    def load(self, folder: Path) -> Head:
        return Head.load(folder)
