"""Small pieces that the trained networks share."""

import torch
from torch import nn


class Standardise(nn.Module):
    """A scaler that is saved with its network. A column that did not vary in training is always 0."""

    centre: torch.Tensor
    factor: torch.Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("factor", torch.ones(width))

    def fit(self, x: torch.Tensor) -> None:
        spread = x.std(dim=0, correction=0)
        self.centre, self.factor = x.mean(dim=0), torch.where(spread > 1e-6, 1 / spread, 0)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # A rectified feature that almost never fires has a tiny spread, and then huge values.
        return ((x - self.centre) * self.factor).nan_to_num().clamp(-6, 6)


def keep_buffers(network: nn.Module) -> None:
    """Have every buffer saved: a network is loaded without storage, so nothing is left to rebuild one."""
    for module in network.modules():
        for name, buffer in list(module.named_buffers(recurse=False)):
            module.register_buffer(name, buffer, persistent=True)
