"""A trained fusion network with all that feeds it, and how it is stored."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import torch

import linernotes as ln
from linernotes_plugins import torch_support
from linernotes_plugins.extractors.deep.backbone import latent_features
from linernotes_plugins.extractors.deep.embedding import Wav2Vec2
from linernotes_plugins.extractors.deep.fusion_settings import FusionSettings
from linernotes_plugins.extractors.deep.head import Head
from linernotes_plugins.extractors.deep.networks import vae
from linernotes_plugins.extractors.deep.networks.fusion import WIDTHS, FusionNetwork, Inputs, TrainedBackbone
from linernotes_plugins.extractors.deep.networks.sequence import SequenceEncoder, Shape
from linernotes_plugins.extractors.deep.vocabulary import Vocabulary

# The width of the paper's MFCC-VAE.
LATENT = 128
ENCODERS = {"bert": "BERT", "roberta": "RoBERTa", "xlnet": "XLNet"}


@attrs.frozen(eq=False)
class Feeds:
    """From items to the network's inputs, through the parts that were fitted without labels."""

    settings: FusionSettings
    vocabulary: Vocabulary | None
    autoencoder: vae.VaeEncoder | None

    def __call__(self, items: Sequence[ln.Item]) -> Inputs:
        inputs = {
            branch: np.stack([item[f"{extractor.prefix}.values"] for item in items])
            for branch, extractor in self.settings.fixed().items()
        }
        if self.settings.trains_backbone:
            inputs["backbone"] = np.fromiter((item["windows"] for item in items), object)
        if self.autoencoder is not None:
            inputs["vae"] = self.autoencoder.encode(items)
        if self.vocabulary is not None:
            sequences = [self.vocabulary.sequence(item["chunks.vectors"]) for item in items]
            inputs["symbolic"] = np.full((len(items), max(map(len, sequences))), -1)
            for row, sequence in zip(inputs["symbolic"], sequences):
                row[: len(sequence)] = sequence
        return inputs


@attrs.frozen(kw_only=True)
class Blueprint:
    """What is needed besides the settings to build the network again."""

    tags: tuple[str, ...] = attrs.field(converter=tuple[str, ...])
    task: ln.Task = attrs.field(converter=ln.task_named)
    sizes: Mapping[str, int]
    shape: Shape | None = None
    architecture: str = ""

    def stored(self) -> dict[str, Any]:
        return {
            "tags": self.tags,
            "task": self.task,
            "sizes": dict(self.sizes),
            "shape": self.shape and self.shape.stored(),
            "architecture": self.architecture,
        }

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Blueprint:
        return cls(
            tags=stored["tags"],
            task=stored["task"],
            sizes=stored["sizes"],
            shape=stored["shape"] and Shape.from_stored(stored["shape"]),
            architecture=stored["architecture"],
        )

    def build(self, feeds: Feeds, backbone: torch.nn.Module | None = None) -> FusionNetwork:
        settings, readers = feeds.settings, dict[str, torch.nn.Module]()
        if settings.trains_backbone:
            body = backbone or settings.trained_backbone().blank(self.architecture)
            readers["backbone"] = TrainedBackbone(body, self.sizes["backbone"])
        if self.shape is not None and feeds.vocabulary is not None:
            readers["symbolic"] = SequenceEncoder(self.shape, len(feeds.vocabulary))
        return FusionNetwork(self.sizes, readers, len(self.tags), settings.dropout)


@attrs.frozen(eq=False)
class FusionEncoder(ln.Encoder):
    feeds: Feeds
    blueprint: Blueprint
    network: FusionNetwork
    analysis: Mapping[str, Any]

    @property
    def vocabulary(self) -> Vocabulary | None:
        return self.feeds.vocabulary

    def features(self) -> list[ln.Feature]:
        named = families(self.feeds.settings)
        return [f for name in named for f in latent_features(f"{name}_", named[name], WIDTHS[name])]

    def encode(self, items: Sequence[ln.Item]) -> ln.Array:
        settings = self.feeds.settings
        try:
            self.network.to(torch_support.pick_device(settings.device))
            with torch_support.limited_threads(settings.threads):
                return self.network.columns(self.feeds(items), np.arange(len(items))).cpu().numpy()
        finally:
            self.network.cpu()

    def head(self) -> Head:
        return self.network.head(self.blueprint.tags, self.blueprint.task)

    def save(self, folder: Path) -> None:
        ln.save_json(folder, "blueprint", self.blueprint.stored())
        torch_support.save_network(self.network, folder)
        for part in (self.feeds.vocabulary, self.feeds.autoencoder):
            if part is not None:
                part.save(folder)


def families(settings: FusionSettings) -> dict[str, str]:
    """What explanations call each of the chosen branches, in the order of their columns."""
    names = {
        "backbone": settings.backbone_extractor().family,
        "handcrafted": "handcrafted timbre and rhythm",
        "vae": vae.FAMILY,
        "wav2vec": Wav2Vec2.family,
        "symbolic": f"sequence of acoustic states ({ENCODERS[settings.encoder]})",
    }
    return {name: names[name] for name in WIDTHS if name in settings.branches}


def load_fusion(settings: FusionSettings, folder: Path) -> FusionEncoder:
    blueprint = Blueprint.from_stored(ln.load_json(folder, "blueprint"))
    if set(blueprint.sizes) != set(settings.branches):
        raise ln.ModelFileError("its fusion network has other branches than its settings")
    feeds = Feeds(
        settings,
        Vocabulary.load(folder) if "symbolic" in settings.branches else None,
        vae.load_vae(folder, LATENT) if "vae" in settings.branches else None,
    )
    return FusionEncoder(
        feeds, blueprint, torch_support.load_network(lambda: blueprint.build(feeds), folder), {}
    )
