"""The extractor `fusion`: what it needs from each track, and how it is fitted and loaded."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar, Self

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.deep.backbone import DEEP, Backbone, gpu_workers, restored, save_pins
from linernotes_plugins.extractors.deep.chunks import Chunks
from linernotes_plugins.extractors.deep.fusion_settings import FusionSettings
from linernotes_plugins.extractors.deep.sections import fusion_blocks


@attrs.frozen(kw_only=True)
class Fusion(FusionSettings):
    """A network that fuses a backbone, handcrafted features, a VAE, wav2vec and a sequence of states.

    `weights`, `wav2vec_weights` and `encoder_weights` name pretrained weights other than the usual ones.
    The training rows' columns come from `folds` inner networks that did not see them; with 1, from the
    final network itself. `epochs` is the most that a network trains for.
    """

    name: ClassVar[str] = "fusion"
    requires: ClassVar[tuple[str, ...]] = DEEP
    extra: ClassVar[str] = "deep"
    sample_rate: ClassVar[None] = None

    def needs(self) -> list[ln.BaseExtractor]:
        chunked = "vae" in self.branches or "symbolic" in self.branches
        return [*self.fixed().values(), *([Chunks(seconds=self.seconds)] if chunked else [])]

    def prepare(self, audio: ln.Audio) -> ln.Item:
        if not self.trains_backbone:
            return {}
        backbone = self.trained_backbone()
        return {"windows": backbone.inputs(audio.at(backbone.sample_rate)).astype(np.float16)}

    def cache_key(self) -> Any:
        return [self.backbone, self.trained_backbone().version] if self.trains_backbone else None

    def max_workers(self) -> int | None:
        return gpu_workers(self.device)

    def fit(self, train: ln.Prepared, context: ln.Context) -> ln.Encoder:
        return self.fit_encode(train, context)[0]

    def fit_encode(self, train: ln.Prepared, context: ln.Context) -> tuple[ln.Encoder, ln.Array]:
        from linernotes_plugins.extractors.deep.networks.fitting import fit_fusion

        return fit_fusion(self, train, context)

    def load(self, folder: Path) -> ln.Encoder:
        from linernotes_plugins.extractors.deep.networks.fused import load_fusion

        return load_fusion(self, folder)

    def pack(self, folder: Path) -> None:
        save_pins(folder, [each for each in self.fixed().values() if isinstance(each, Backbone)])

    def unpack(self, folder: Path) -> Self:
        return attrs.evolve(self, **restored(folder, self.device))

    def sections(self, model: ln.Model) -> list[ln.Section]:
        analysis = model.analysis.get(self.name)
        return [ln.Section("Fusion network", fusion_blocks(analysis))] if analysis else []
