"""The perceptron's settings, which the classifier and its training both read."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
from attrs.validators import ge, gt, le, lt

import linernotes as ln
from linernotes_plugins.classifiers.mlp.networks import MAX_LAYERS, MAX_MEMBERS


@attrs.frozen(kw_only=True)
class MlpSettings(ln.Classifier):
    """`Mlp` describes them."""

    rate: float = attrs.field(default=1e-3, validator=gt(0))
    weight_decay: float = attrs.field(default=1e-4, validator=ge(0))
    dropout: float = attrs.field(default=0.2, validator=[ge(0), lt(1)])
    width: int = attrs.field(default=256, validator=[ge(1), le(8192)])
    layers: int = attrs.field(default=2, validator=[ge(1), le(MAX_LAYERS)])
    batch_size: int = attrs.field(default=64, validator=ge(2))
    clip: float = attrs.field(default=1.0, validator=gt(0))
    epochs: int = attrs.field(default=50, validator=ge(1))
    patience: int = attrs.field(default=7, validator=ge(1))
    trial_epochs: int = attrs.field(default=25, validator=ge(1))
    trial_patience: int = attrs.field(default=4, validator=ge(1))
    drop_hopeless: bool = True
    mixed_precision: bool = True
    members: int = attrs.field(default=4, validator=[ge(1), le(MAX_MEMBERS)])
    device: str = "auto"
    _rivals: Sequence[Mapping[str, Any]] | None = attrs.field(default=None, eq=False, repr=False)

    @property
    def rivals(self) -> Sequence[Mapping[str, Any]] | None:
        """In a tuning trial, the analyses of the earlier ones."""
        return self._rivals
