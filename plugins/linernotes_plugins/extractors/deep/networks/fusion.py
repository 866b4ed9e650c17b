"""The fusion network: a projection for each branch, and a head over them all."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import nn

import linernotes as ln
from linernotes_plugins.extractors.deep.head import Head
from linernotes_plugins.extractors.deep.networks.layers import Standardise, keep_buffers

WIDTHS = {"backbone": 256, "handcrafted": 128, "vae": 128, "wav2vec": 256, "symbolic": 128}
COMPRESSED = 256

# For each branch, an array whose rows are tracks. A trained backbone's rows are arrays of windows.
Inputs: TypeAlias = Mapping[str, ln.Array]


class TrainedBackbone(nn.Module):
    """It learns from one random window of each track, which bounds the memory, and then averages them all."""

    def __init__(self, body: nn.Module, width: int) -> None:
        super().__init__()
        self.body, self.norm = body, nn.LayerNorm(width)

    def forward(self, tracks: ln.Array) -> torch.Tensor:
        def run(windows: Any) -> torch.Tensor:
            x = torch.tensor(np.asarray(windows), dtype=torch.float32, device=self.norm.weight.device)
            return self.norm(self.body(x))

        if self.training:
            return run([track[int(torch.randint(len(track), ()))] for track in tracks])
        return torch.stack([run(track).mean(dim=0) for track in tracks])


class FusionNetwork(nn.Module):
    """`sizes` has the width of each branch before its projection. Those without a reader are standardised.

    The audio branches are compressed to 256 numbers, which the head reads beside the symbolic branch.
    """

    def __init__(
        self, sizes: Mapping[str, int], readers: Mapping[str, nn.Module], tags: int, dropout: float
    ) -> None:
        super().__init__()
        names = [name for name in WIDTHS if name in sizes]
        self.readers = nn.ModuleDict({n: readers.get(n) or Standardise(sizes[n]) for n in names})
        self.projections = nn.ModuleDict(
            {
                n: nn.Sequential(nn.Linear(sizes[n], WIDTHS[n]), nn.LayerNorm(WIDTHS[n]), nn.GELU())
                for n in names
            }
        )
        self.side_heads = nn.ModuleDict({n: nn.Linear(WIDTHS[n], tags) for n in names})
        self.audio_width = sum(WIDTHS[n] for n in names if n != "symbolic")
        self.compress = nn.Linear(self.audio_width, COMPRESSED) if self.audio_width else None
        self.hidden = COMPRESSED if self.audio_width else 0
        self.output = nn.Linear(self.hidden + WIDTHS["symbolic"] * ("symbolic" in names), tags)
        self.dropout = nn.Dropout(dropout)
        keep_buffers(self)

    def forward(self, inputs: Inputs, rows: ln.Array) -> torch.Tensor:
        """The fused columns of some rows."""
        columns = []
        for name, reader in self.readers.items():
            x: Any = inputs[name][rows]
            if not isinstance(reader, TrainedBackbone):
                x = torch.from_numpy(x).to(self.output.weight.device)
            columns.append(self.projections[name](self.dropout(reader(x))))
        return torch.cat(columns, dim=1)

    def logits(self, columns: torch.Tensor) -> list[torch.Tensor]:
        """Those of the head, then those of each branch's side head."""
        columns = self.dropout(columns)
        parts = columns.split([WIDTHS[name] for name in self.readers], dim=1)
        sides = [head(part) for head, part in zip(self.side_heads.values(), parts)]
        if self.compress is not None:
            audio = self.dropout(self.compress(columns[:, : self.audio_width]).relu())
            columns = torch.cat([audio, columns[:, self.audio_width :]], dim=1)
        return [self.output(columns), *sides]

    @torch.no_grad()
    def columns(self, inputs: Inputs, rows: ln.Array) -> torch.Tensor:
        return torch.cat([self(inputs, rows[start : start + 256]) for start in range(0, len(rows), 256)])

    def head(self, tags: tuple[str, ...], task: ln.Task) -> Head:
        output, bias = _arrays(self.output)
        inner, inner_bias = _arrays(self.compress) if self.compress else (np.zeros((0, 0)), np.zeros(0))
        symbolic = len(output) - self.hidden
        return Head(
            task,
            np.array(tags),
            np.pad(inner, ((0, symbolic), (0, 0))),
            inner_bias,
            output[: self.hidden],
            np.pad(output[self.hidden :], ((self.audio_width, 0), (0, 0))),
            bias,
        )


def _arrays(layer: nn.Linear) -> tuple[ln.Array, ln.Array]:
    return layer.weight.detach().cpu().numpy().T, layer.bias.detach().cpu().numpy()
