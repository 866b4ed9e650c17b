"""A fitted pipeline: from raw columns to probabilities."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from linernotes.base.arrays import Array, Item, pooled
from linernotes.extraction.feature_set import FeatureSet
from linernotes.fitting.acceptance import Acceptance
from linernotes.fitting.scaling import Scaler
from linernotes.roles.extractor import Encoder
from linernotes.roles.rows import Feature
from linernotes.roles.stages import Transform
from linernotes.roles.tagwise import Tagwise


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

    @property
    def scalers(self) -> list[Scaler]:
        return [self.scaler, *(scaler for _, scaler in self.transforms)]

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
class FittedPipeline:
    """Everything that was fitted, and what each stage has to say about its fit.

    The predictor's output, times `spread` plus `centre`, is in the targets' own units. A multi-label model
    gives a tag from its `thresholds` on, and a numeric one's intervals reach `half_widths` to either side.
    """

    columns: Columns
    predictor: Tagwise
    centre: Array
    spread: Array
    thresholds: Array
    acceptance: Acceptance
    half_widths: Array
    analysis: Mapping[str, Any]

    def predict_scaled(self, scaled: Array) -> Array:
        return self.predictor.predict_proba(self.columns.weighted(scaled)) * self.spread + self.centre

    def predict(self, features: FeatureSet) -> Array:
        """Probabilities or values for each track."""
        return pooled(
            self.predict_scaled(self.columns.compute(features.x, features.items)[1]), features.tracks
        )
