"""CNN14 (Kong et al., 2020), with the parameter names of the authors' checkpoint."""

from itertools import pairwise
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

import linernotes as ln

CHANNELS = (1, 64, 128, 256, 512, 1024, 2048)
BANDS = 64
# The checkpoint also stores its fixed front end and its AudioSet head.
UNUSED = ("spectrogram_extractor.", "logmel_extractor.", "fc_audioset.")


class _Block(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(before, after, 3, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(after)
        self.conv2 = nn.Conv2d(after, after, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(after)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for convolution, norm in ((self.conv1, self.bn1), (self.conv2, self.bn2)):
            x = norm(convolution(x)).relu_()
        return x


class Cnn14Network(nn.Module):
    """From (windows, 1, frames, 64 bands) in dB to the 2,048 numbers before the AudioSet head."""

    def __init__(self) -> None:
        super().__init__()
        self.bn0 = nn.BatchNorm2d(BANDS)
        for number, pair in enumerate(pairwise(CHANNELS), 1):
            self.add_module(f"conv_block{number}", _Block(*pair))
        self.fc1 = nn.Linear(CHANNELS[-1], CHANNELS[-1])

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.bn0(x.swapaxes(1, 3)).swapaxes(1, 3)
        for number in range(1, len(CHANNELS)):
            x = self.get_submodule(f"conv_block{number}")(x if number == 1 else functional.avg_pool2d(x, 2))
            x = functional.dropout(x, 0.2, self.training)
        frames = x.mean(dim=3)
        return self.fc1(frames.amax(dim=2) + frames.mean(dim=2)).relu()


def from_checkpoint(path: Path) -> Cnn14Network:
    """Only tensors are read: a file that would run code is refused."""
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        state = stored.get("model", stored)
        bank = state.get("logmel_extractor.melW")
        with torch.device("meta"):
            network = Cnn14Network()
        network.load_state_dict({k: v for k, v in state.items() if not k.startswith(UNUSED)}, assign=True)
    except Exception as error:
        raise ln.LinernotesError(f"{path} is not a CNN14 checkpoint of plain tensors.") from error
    if bank is not None and tuple(bank.shape) != (513, BANDS):
        raise ln.LinernotesError(f"{path} is a CNN14 for another sample rate than 32 kHz.")
    return network
