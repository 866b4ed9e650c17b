"""A variational autoencoder of each chunk's MFCC statistics. A track's code is its chunks' mean code."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import torch
from torch import nn

import linernotes as ln
from linernotes_plugins import torch_support
from linernotes_plugins.extractors.deep.backbone import latent_features
from linernotes_plugins.extractors.deep.chunks import CEPSTRAL_WIDTH, pooled_chunks
from linernotes_plugins.extractors.deep.networks.layers import Standardise

FAMILY = "tone colour (MFCC-VAE)"
HIDDEN = 256
# At its full weight, the KL term would leave most of the 128 dimensions unused.
KL_WEIGHT = 0.1


class Posterior(nn.Module):
    """The half of the autoencoder that is kept."""

    def __init__(self, latent: int) -> None:
        super().__init__()
        self.standardise = Standardise(CEPSTRAL_WIDTH)
        self.layers = nn.Sequential(
            nn.Linear(CEPSTRAL_WIDTH, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, 2 * latent)
        )

    def forward(self, cepstra: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Each chunk's mean and log variance."""
        return self.layers(self.standardise(cepstra)).chunk(2, dim=1)


@attrs.frozen(eq=False)
class VaeEncoder(ln.Encoder):
    posterior: Posterior
    latent: int
    analysis: Mapping[str, Any]

    def features(self) -> tuple[ln.Feature, ...]:
        return latent_features("z", FAMILY, self.latent)

    def encode(self, items: Sequence[ln.Item]) -> ln.Array:
        with torch.no_grad(), torch_support.limited_threads(1):
            codes = [self.posterior(torch.tensor(item["chunks.cepstra"]))[0].mean(dim=0) for item in items]
        return torch.stack(codes).numpy()

    def save(self, folder: Path) -> None:
        torch_support.save_network(self.posterior, folder, "vae")


def load_vae(folder: Path, latent: int) -> VaeEncoder:
    return VaeEncoder(torch_support.load_network(lambda: Posterior(latent), folder, "vae"), latent, {})


def fit_vae(items: Sequence[ln.Item], latent: int, epochs: int, seed: int) -> VaeEncoder:
    """Always on the CPU, where a network this small is no slower."""
    x = torch.tensor(pooled_chunks([item["chunks.cepstra"] for item in items], seed))
    with torch_support.seeded(seed):
        posterior = Posterior(latent)
        decoder = nn.Sequential(nn.Linear(latent, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, CEPSTRAL_WIDTH))
        posterior.standardise.fit(x)
        target, both = posterior.standardise(x), nn.ModuleList([posterior, decoder])

        def loss(rows: ln.Array) -> torch.Tensor:
            mean, log_variance = posterior(x[rows])
            log_variance = log_variance.clamp(-10, 10)
            code = mean + torch.randn_like(mean) * torch.exp(log_variance / 2)
            error = (decoder(code) - target[rows]).square().sum(dim=1)
            divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(dim=1)
            return (error + KL_WEIGHT * divergence).mean() / 2

        optimizer = torch.optim.AdamW(both.parameters(), 2e-3, fused=True)
        history = torch_support.train(
            both, optimizer, loss, rows=len(x), batch_size=128, epochs=epochs, seed=seed
        )
        with torch.no_grad():
            error = float((decoder(posterior(x)[0]) - target).square().sum())
    rebuilt = float(np.clip(1 - error / max(float(target.square().sum()), 1e-9), 0, 1))
    summary = (
        f"The {latent}-number code rebuilds {rebuilt:.0%} of the variance of its {len(x):,} training chunks."
    )
    return VaeEncoder(posterior, latent, {"summary": summary, "losses": history.losses, "rebuilt": rebuilt})
