"""Running a network whose weights no longer change, as cheaply as gives the same output."""

import copy
from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

import linernotes as ln
from linernotes_plugins.torch_support import pick_device

# On the CPU, a batch whose activations outgrow the cache is slower than its parts.
CPU_VALUES, GPU_VALUES = 200_000, 8_000_000


class Frozen:
    """From a row of inputs for each window to a float32 vector for each."""

    def __init__(self, network: nn.Module, device: str = "auto", precision: str = "float32") -> None:
        self.device = pick_device(device)
        self.network = network.eval().requires_grad_(False).to(self.device)
        self.halved = precision == "bfloat16"
        self._tuned = False

    def __call__(self, inputs: ln.Array) -> ln.Array:
        x = torch.tensor(inputs, dtype=torch.float32, device=self.device)
        if x.ndim == 4 and not self._tuned:
            self.network, self._tuned = _folded(self.network, x[:1]), True
        size = max(1, (CPU_VALUES if self.device.type == "cpu" else GPU_VALUES) // x[0].numel())
        with torch.inference_mode(), torch.autocast(self.device.type, torch.bfloat16, self.halved):
            return np.concatenate([self.network(part).float().cpu().numpy() for part in torch.split(x, size)])


@torch.no_grad()
def _folded(network: nn.Module, sample: torch.Tensor) -> nn.Module:
    """A copy with each batch norm merged into the convolution before it, and channels stored last."""
    folded = copy.deepcopy(network)
    for parent in list(folded.modules()):
        for (name, convolution), (after, norm) in pairwise(list(parent.named_children())):
            if (
                isinstance(convolution, nn.Conv2d)
                and isinstance(norm, nn.BatchNorm2d)
                and norm.num_features == convolution.out_channels
            ):
                setattr(parent, name, fuse_conv_bn_eval(convolution, norm))
                # timm keeps the activation inside the norm.
                setattr(parent, after, getattr(norm, "act", nn.Identity()))
    folded.to(memory_format=torch.channels_last)
    # Neighbours in a module need not be neighbours in its computation.
    expected = network(sample)
    return folded if (folded(sample) - expected).norm() <= 1e-3 * expected.norm() else network
