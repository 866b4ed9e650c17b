"""The backbones that come from transformers."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, cast

import attrs
from attrs.validators import ge, le, optional

import linernotes as ln
from linernotes_plugins.extractors.deep.backbone import Backbone
from linernotes_plugins.extractors.deep.weights import Located, locate

if TYPE_CHECKING:
    import torch


@attrs.frozen(kw_only=True)
class Embedding(Backbone):
    """The time-averaged output of any transformers audio model, such as AST or CLAP, by name or folder.

    `layer` cuts the model short after that many transformer layers.
    """

    name: ClassVar[str] = "embedding"
    family: ClassVar[str] = "pretrained audio embedding"
    # Each model has its own rate.
    sample_rate: ClassVar[None] = None

    weights: str = "MIT/ast-finetuned-audioset-10-10-0.4593"
    layer: int | None = attrs.field(default=None, validator=optional(ge(1)))

    def find(self, source: str, revision: str) -> Located:
        return locate(source, revision, processor=True)

    def inputs(self, audio: ln.Audio) -> ln.Array:
        from linernotes_plugins.extractors.deep.networks.pretrained import front_end

        rate = front_end(self.located().path).sampling_rate
        return self.windows(audio.at(rate).levelled().samples, rate)

    def network(self, path: Path) -> torch.nn.Module:
        from linernotes_plugins.extractors.deep.networks.pretrained import AudioModel

        return AudioModel(path, self.layer)


@attrs.frozen(kw_only=True)
class Wav2Vec2(Embedding):
    """The time-averaged middle layer of wav2vec 2.0, whose last layers only spell out speech."""

    name: ClassVar[str] = "wav2vec2"
    family: ClassVar[str] = "wav2vec 2.0 embedding"

    weights: str = "facebook/wav2vec2-base-960h"
    layer: int | None = attrs.field(default=cast(int | None, 6), validator=optional(ge(1)))
    seconds: float = attrs.field(default=12.0, validator=[ge(1), le(360)])
    window: float = attrs.field(default=4.0, validator=[ge(1), le(30)])
