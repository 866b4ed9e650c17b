"""Weighting each column by its correlation with the labels."""

from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le

import linernotes as ln
from linernotes_plugins.column_statistics import centred, floored_weights, standardised, thinned


@attrs.frozen(kw_only=True)
class Correlation(ln.Weighter):
    """Weights each column by its correlation with the labels, which costs next to nothing.

    A column's importance is the root mean square of its correlations with the tags, to the power `emphasis`.
    Weights run from `floor`, for no importance, to 1 for the highest.
    """

    name: ClassVar[str] = "correlation"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    emphasis: float = attrs.field(default=1.0, validator=[ge(0), le(10)])
    floor: float = attrs.field(default=0.02, validator=[ge(0), le(1)])

    def fit(self, train: ln.Table, context: ln.Context) -> ln.Weights:
        x = centred(thinned(train.x))
        covariances = x.T @ standardised(thinned(train.y)) / len(x)
        importance = np.sqrt(np.square(covariances).mean(axis=1) / np.maximum(x.var(axis=0), 1e-30))
        summary = f"{train.features[importance.argmax()].name} weighs most"
        return ln.Weights(floored_weights(importance**self.emphasis, self.floor), {"summary": summary})


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Correlation)
