"""Training one perceptron with PyTorch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
import torch
from torch import nn
from torch.optim.adamw import adamw

import linernotes as ln
from linernotes_plugins import torch_support
from linernotes_plugins.classifiers.mlp.networks import Layers
from linernotes_plugins.classifiers.mlp.settings import MlpSettings

# The quantile of the earlier trials that a trial must match after its first epoch, and after later ones.
QUANTILES_TO_MATCH = (0.5, 0.8)
# A trial that has not gained for this many epochs seldom wins.
STALLED_EPOCHS = 2
# The first generation has too few rivals to be scored by, and only sets the pace.
FEWEST_RIVALS = 4
SCOUTING_EPOCHS = 6


class Dropout(nn.Dropout):
    """On a CPU, PyTorch spends a tenth of a step drawing its mask. NumPy's raw bits take far less."""

    def __init__(self, p: float, random: np.random.Generator) -> None:
        super().__init__(p)
        self.bits = random.bit_generator

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if not (self.training and x.is_cpu):
            return super().forward(x)
        drawn = np.asarray(self.bits.random_raw(x.numel() // 4 + 1)).view(np.uint16)[: x.numel()]
        mask = (drawn >= int(self.p * 2**16)) * np.float32(1 / (1 - self.p))
        return x * torch.from_numpy(mask).view(x.shape)


class ClippedAdamW:
    """Gradient clipping and AdamW in one pass over the weights.

    It uses PyTorch's functional AdamW. The class `torch.optim.AdamW` imports PyTorch's compiler,
    which takes each worker as long as a dozen trials.
    """

    def __init__(self, network: nn.Module, rate: float, weight_decay: float, clip: float) -> None:
        self.parameters, self.clip = list(network.parameters()), clip
        self.weights = [parameter.detach() for parameter in self.parameters]
        self.moments = [[torch.zeros_like(weights) for weights in self.weights] for _ in range(2)]
        self.steps = [torch.zeros((), device=weights.device) for weights in self.weights]
        self.settings: dict[str, Any] = {"lr": rate, "weight_decay": weight_decay}

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = None

    def step(self) -> None:
        gradients: list[Any] = [parameter.grad for parameter in self.parameters]
        norm = torch.stack([flat @ flat for flat in map(torch.flatten, gradients)]).sum().sqrt()
        adamw(
            self.weights, gradients, self.moments[0], self.moments[1], [], self.steps, fused=True,
            beta1=0.9, beta2=0.999, eps=1e-8, amsgrad=False, maximize=False,
            grad_scale=(norm / self.clip).clamp(min=1), **self.settings,
        )  # fmt: skip


def build(mlp: MlpSettings, train: ln.Table, seed: int) -> nn.Sequential:
    parts: list[nn.Module] = []
    dropout = Dropout(mlp.dropout, np.random.default_rng([seed, 1]))
    for inputs in [train.x.shape[1]] + [mlp.width] * (mlp.layers - 1):
        parts += [nn.Linear(inputs, mlp.width), nn.BatchNorm1d(mlp.width), nn.GELU(), dropout]
    output = nn.Linear(mlp.width, len(train.tags))
    if not train.task.exclusive:
        # Otherwise the first epochs go to learning that rare tags are rare.
        output.bias.data = torch.tensor(train.task.prior(train.y), dtype=torch.float32)
    return nn.Sequential(*parts, output)


def folded(network: nn.Sequential) -> Layers:
    """The network in evaluation mode as affine layers."""
    parts: list[Any] = list(network)
    linear = [nn.utils.fuse_linear_bn_eval(*parts[at : at + 2]) for at in range(0, len(parts) - 1, 4)]
    return [
        (layer.weight.numpy(force=True).T.copy(), layer.bias.numpy(force=True).copy())
        for layer in (*linear, parts[-1])
    ]


def hopeless(scores: Sequence[float], rivals: Sequence[Sequence[float]]) -> bool:
    """Whether a trial has stalled, or trails where the earlier ones were by this epoch."""
    epochs = len(scores)
    if epochs - 1 - np.argmax(scores) >= STALLED_EPOCHS:
        return True
    if len(rivals) < FEWEST_RIVALS:
        return epochs >= SCOUTING_EPOCHS
    reached = [max(rival[:epochs]) for rival in rivals]
    return bool(max(scores) < np.quantile(reached, QUANTILES_TO_MATCH[epochs > 1]))


def _has_bfloat16(device: torch.device) -> bool:
    """Without instructions for it, bfloat16 is slower than float32."""
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def train_network(
    mlp: MlpSettings, train: ln.Table, valid: ln.Table | None, context: ln.Context
) -> tuple[Layers, dict[str, Any]]:
    """The network at its best epoch on `valid`, and the history of its training."""
    device, trial = torch_support.pick_device(mlp.device), mlp.rivals is not None
    rivals = [rival["histories"][0]["scores"] for rival in mlp.rivals or () if rival]
    mixed = mlp.mixed_precision and _has_bfloat16(device)
    x, y, held = (
        torch.tensor(array, dtype=torch.float32, device=device)
        for array in (train.x, train.y, train.x[:0] if valid is None else valid.x)
    )

    def loss(batch: ln.Array) -> torch.Tensor:
        rows = torch.from_numpy(batch).to(device)
        with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
            logits = network(x.index_select(0, rows))
        return torch_support.tag_loss(logits.float(), y.index_select(0, rows), train.task)

    def validate() -> float:
        assert valid is not None
        margins = np.nan_to_num(network(held).numpy(force=True))
        score = context.measure(valid, train.task.link(margins))
        # Macro-F1 breaks ties, and log loss breaks those that remain.
        return score.plain(context.metric, train.task) + 1e-6 * score.macro_f1 - 1e-11 * score.log_loss

    with torch_support.seeded(context.seed):
        network = build(mlp, train, context.seed).to(device)
        history = torch_support.train(
            network,
            ClippedAdamW(network, mlp.rate, mlp.weight_decay, mlp.clip),
            loss,
            rows=len(train),
            batch_size=mlp.batch_size,
            epochs=mlp.trial_epochs if trial else mlp.epochs,
            patience=mlp.trial_patience if trial else mlp.patience,
            seed=context.seed,
            validate=None if valid is None else validate,
            after_epoch=lambda scores: trial and mlp.drop_hopeless and hopeless(scores, rivals),
        )
        layers = folded(network)
    if not all(np.isfinite(array).all() for layer in layers for array in layer):
        raise ln.LinernotesError("Training diverged. Lower mlp.rate.")
    return layers, attrs.asdict(history)
