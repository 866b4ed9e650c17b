"""The VGG-style network, its training and its predictions. This module imports torch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import nn

import linernotes as ln
from linernotes_plugins import torch_support

# The sizes are ours: the paper says only that the network is VGG-style.
BLOCKS, BATCH = 3, 16


class Vgg(nn.Module):
    """Blocks of two 3 x 3 convolutions and a pooling, each twice as wide as the last; then a linear layer."""

    def __init__(self, coefficients: int, width: int, outputs: int) -> None:
        super().__init__()
        self.standardise = nn.BatchNorm1d(coefficients, affine=False)
        layers: list[nn.Module] = []
        channels = 1
        for block in range(BLOCKS):
            for _ in range(2):
                # The first stride halves the cost, and loses little: frames overlap by half.
                stride = (1, 1) if layers else (1, 2)
                layers.append(nn.Conv2d(channels, width << block, 3, stride, padding=1, bias=False))
                channels = width << block
                layers += [nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]
            layers.append(nn.MaxPool2d(2))
        self.blocks = nn.Sequential(*layers)
        summary = channels * (coefficients >> BLOCKS)
        last = nn.Linear(summary, outputs)
        # Training starts from the mean rating, not from noise around it.
        nn.init.zeros_(last.weight)
        self.head = nn.Sequential(nn.BatchNorm1d(summary), nn.Dropout(0.3), last)
        self.to(memory_format=torch.channels_last)

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        """Only time is averaged away: each coefficient means something of its own."""
        return self.head(self.blocks(self.standardise(clips)[:, None]).mean(dim=3).flatten(1))


def train_network(
    tracks: Sequence[ln.Array],
    targets: ln.Array,
    *,
    width: int,
    epochs: int,
    learning_rate: float,
    device: str,
    seed: int,
) -> dict[str, ln.Array]:
    """Least squares on the targets that are not NaN. An epoch takes one clip of each track."""
    place, random = torch_support.pick_device(device), np.random.default_rng(seed)
    known = torch.tensor(np.isfinite(targets), device=place)
    wanted = torch.tensor(np.nan_to_num(targets), dtype=torch.float32, device=place)
    with torch_support.seeded(seed):
        network = Vgg(tracks[0].shape[1], width, targets.shape[1]).to(place)
        optimizer = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=0.05)
        steps = epochs * len(torch_support.batches(len(tracks), BATCH, random))
        done = iter(range(steps))

        def loss(batch: ln.Array) -> torch.Tensor:
            step = next(done)
            optimizer.param_groups[0]["lr"] = learning_rate * min(10 * (step + 1) / steps, 1 - step / steps)
            chosen = [tracks[i][random.integers(len(tracks[i]))] for i in batch]
            clips = np.stack([np.roll(clip, random.integers(clip.shape[1]), axis=1) for clip in chosen])
            errors = network(torch.tensor(clips, dtype=torch.float32, device=place)) - wanted[batch]
            return errors[known[batch]].square().mean()

        torch_support.train(
            network, optimizer, loss, rows=len(tracks), batch_size=BATCH, epochs=epochs, seed=seed
        )
    return {name: tensor.cpu().contiguous().numpy() for name, tensor in network.state_dict().items()}


def predict(weights: Mapping[str, ln.Array], tracks: Sequence[ln.Array]) -> ln.Array:
    """Each track's outputs, averaged over its clips. One thread on the CPU gives the same bits every time."""
    # Built without storage, so a stranger's file allocates no more than it holds.
    with torch.device("meta"):
        network = Vgg(tracks[0].shape[1], len(weights["blocks.0.weight"]), len(weights["head.2.bias"]))
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()}, assign=True)
    network.eval()
    with torch.no_grad(), torch_support.limited_threads(1):
        return np.array(
            [network(torch.tensor(clips, dtype=torch.float32)).mean(0).numpy() for clips in tracks]
        )
