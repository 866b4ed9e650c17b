"""The settings of `fusion`, and the branches that they choose."""

from __future__ import annotations

from typing import Literal, get_args

import attrs
from attrs.validators import deep_iterable, ge, gt, in_, le, lt, min_len

import linernotes as ln
from linernotes_plugins.extractors.deep.backbone import Backbone, Pin
from linernotes_plugins.extractors.deep.embedding import Embedding, Wav2Vec2
from linernotes_plugins.extractors.deep.handcrafted import Handcrafted
from linernotes_plugins.extractors.deep.spectrogram import Cnn14, MobileNet, ResNet50, SpectrogramBackbone
from linernotes_plugins.extractors.deep.states import Symbolic

Branch = Literal["backbone", "handcrafted", "vae", "wav2vec", "symbolic"]
BACKBONES: dict[str, type[Backbone]] = {
    "cnn14": Cnn14,
    "resnet50": ResNet50,
    "mobilenet": MobileNet,
    "embedding": Embedding,
}


@attrs.frozen(kw_only=True)
class FusionSettings(Symbolic):
    """`Fusion` describes them."""

    branches: tuple[Branch, ...] = attrs.field(
        default=get_args(Branch),
        converter=tuple[Branch, ...],
        validator=deep_iterable(in_(get_args(Branch)), min_len(1)),
    )
    backbone: Literal["cnn14", "resnet50", "mobilenet", "embedding"] = attrs.field(
        default="resnet50", validator=in_(tuple(BACKBONES))
    )
    weights: str = ""
    finetune: bool = False
    from_scratch: bool = False
    wav2vec_weights: str = ""
    encoder: Literal["bert", "roberta", "xlnet"] = attrs.field(
        default="roberta", validator=in_(("bert", "roberta", "xlnet"))
    )
    encoder_weights: str = ""
    encoder_layers: int = attrs.field(default=2, validator=[ge(1), le(48)])
    vae_epochs: int = attrs.field(default=20, validator=ge(1))
    epochs: int = attrs.field(default=40, validator=ge(1))
    patience: int = attrs.field(default=6, validator=ge(1))
    learning_rate: float = attrs.field(default=3e-4, validator=gt(0))
    dropout: float = attrs.field(default=0.3, validator=[ge(0), lt(1)])
    batch_size: int = attrs.field(default=32, validator=ge(2))
    folds: int = attrs.field(default=3, validator=ge(1))
    precision: Literal["float32", "bfloat16"] = "float32"
    device: str = "auto"
    threads: int = attrs.field(default=1, validator=[ge(1), le(256)])
    _pins: tuple[Pin, ...] = attrs.field(default=(), repr=False)

    def __attrs_post_init__(self) -> None:
        if self.trains_backbone and self.backbone == "embedding":
            raise ValueError("only cnn14, resnet50 and mobilenet can be trained; 'embedding' stays frozen")

    @property
    def trains_backbone(self) -> bool:
        return "backbone" in self.branches and (self.finetune or self.from_scratch)

    def backbone_extractor(self) -> Backbone:
        return self._backbone(BACKBONES[self.backbone], self.weights)

    def trained_backbone(self) -> SpectrogramBackbone:
        backbone = self.backbone_extractor()
        assert isinstance(backbone, SpectrogramBackbone)
        return backbone

    def fixed(self) -> dict[str, ln.Extractor]:
        """The branches whose inputs no training changes, and which are therefore cached."""
        every = {"handcrafted": Handcrafted(), "wav2vec": self._backbone(Wav2Vec2, self.wav2vec_weights)}
        if not self.trains_backbone:
            every = {"backbone": self.backbone_extractor(), **every}
        return {name: extractor for name, extractor in every.items() if name in self.branches}

    def _backbone(self, kind: type[Backbone], weights: str) -> Backbone:
        made = kind(precision=self.precision, device=self.device, pins=self._pins)
        return attrs.evolve(made, weights=weights) if weights else made
