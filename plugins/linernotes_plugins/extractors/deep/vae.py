"""The extractor `mfcc-vae`."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

import attrs
from attrs.validators import ge, le

import linernotes as ln
from linernotes_plugins.extractors.deep.chunks import CHUNK_SECONDS, MAX_SECONDS, Chunks
from linernotes_plugins.extractors.deep.sections import vae_blocks


@attrs.frozen(kw_only=True)
class MfccVae(ln.LearnedExtractor):
    """The code of a variational autoencoder that learns the collection's MFCC statistics, without labels."""

    name: ClassVar[str] = "mfcc-vae"
    requires: ClassVar[tuple[str, ...]] = ("torch", "safetensors")
    extra: ClassVar[str] = "torch"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    latent: int = attrs.field(default=128, validator=[ge(1), le(1024)])
    epochs: int = attrs.field(default=20, validator=ge(1))
    seconds: float = attrs.field(default=60.0, validator=[ge(CHUNK_SECONDS), le(MAX_SECONDS)])

    def cache_key(self) -> Any:
        return None

    def needs(self) -> list[ln.BaseExtractor]:
        return [Chunks(seconds=self.seconds)]

    def fit(self, train: ln.Prepared, context: ln.Context) -> ln.Encoder:
        from linernotes_plugins.extractors.deep.networks.vae import fit_vae

        return fit_vae(train.items, self.latent, self.epochs, context.seed)

    def load(self, folder: Path) -> ln.Encoder:
        from linernotes_plugins.extractors.deep.networks.vae import load_vae

        return load_vae(folder, self.latent)

    def sections(self, model: ln.Model) -> list[ln.Section]:
        analysis = model.analysis.get(self.name)
        return [ln.Section("MFCC-VAE", vae_blocks(analysis, self.name))] if analysis else []
