"""A fitted pipeline: from raw columns to probabilities."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from linernotes.evaluation.metrics import pooled
from linernotes.interfaces.extractor import Encoder
from linernotes.interfaces.rows import Array, Feature, Item
from linernotes.interfaces.stages import Transform
from linernotes.pipeline.material import Material
from linernotes.pipeline.partial import Partial
from linernotes.pipeline.scaling import Scaler


@attrs.frozen(kw_only=True, eq=False)
class Columns:
    """The stages before the classifier. `features` are the inputs, then encoded, then constructed ones."""

    features: tuple[Feature, ...]
    inputs: int
    encoders: tuple[Encoder, ...]
    scaler: Scaler
    transforms: tuple[tuple[Transform, Scaler], ...] = ()
    weights: Array
    analysis: Mapping[str, Any] = attrs.field(factory=dict)

    def compute(self, x: Array, items: Sequence[Sequence[Item]] = ()) -> tuple[Array, Array]:
        """Every feature's own value, and its scaled value."""
        if self.encoders:
            x = np.hstack([x, *(encoder.encode(rows) for encoder, rows in zip(self.encoders, items))])
        scaled = self.scaler.apply(x)
        for transform, scaler in self.transforms:
            if len(scaler.fill):
                added = transform.apply(scaled)
                x, scaled = np.hstack([x, added]), np.hstack([scaled, scaler.apply(added)])
        return x, scaled

    def weighted(self, scaled: Array) -> Array:
        """What the classifier sees."""
        kept = np.flatnonzero(self.weights)
        return scaled[:, kept] * self.weights[kept].astype(np.float32)


@attrs.frozen(kw_only=True, eq=False)
class Stages:
    """Everything that was fitted, and what each stage has to say about its fit."""

    columns: Columns
    predictor: Partial
    thresholds: Array
    analysis: Mapping[str, Any]

    def predict_scaled(self, scaled: Array) -> Array:
        return self.predictor.predict_proba(self.columns.weighted(scaled))

    def predict(self, rows: Material) -> Array:
        """Probabilities for each track."""
        return pooled(self.predict_scaled(self.columns.compute(rows.x, rows.items)[1]), rows.tracks)
