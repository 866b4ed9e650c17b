"""Training the fusion network, and giving its training rows columns like those of new tracks.

A network has learned its training rows' tags by heart, so their columns would promise the next stage more
than new tracks keep. Each inner fold therefore gets its columns from a copy that never saw it. The copies
start from the same weights as the final network and train briefly, so a column means the same in them all.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
import torch

import linernotes as ln
from linernotes_plugins import torch_support
from linernotes_plugins.extractors.deep.fusion_settings import FusionSettings
from linernotes_plugins.extractors.deep.networks.fused import (
    LATENT,
    Blueprint,
    Feeds,
    FusionEncoder,
    families,
)
from linernotes_plugins.extractors.deep.networks.fusion import FusionNetwork, Inputs
from linernotes_plugins.extractors.deep.networks.layers import Standardise
from linernotes_plugins.extractors.deep.networks.sequence import Shape, pretrained_body
from linernotes_plugins.extractors.deep.networks.vae import fit_vae
from linernotes_plugins.extractors.deep.weights import locate

# Label smoothing, at the usual value (Szegedy et al., 2016).
SMOOTHING = 0.1
# Pretrained weights learn at this fraction of the rate.
PRETRAINED_RATE = 0.1
# The most tracks in a batch while a backbone trains.
BACKBONE_BATCH = 16


def fit_fusion(
    settings: FusionSettings, train: ln.Prepared, context: ln.Context
) -> tuple[FusionEncoder, ln.Array]:
    """The encoder, and the training rows' columns."""
    feeds, analysis = _feeds(settings, train, context.seed)
    inputs = feeds(train.items)
    with torch_support.seeded(context.seed, settings.threads):
        blueprint, start = _start(feeds, inputs, train)
        trainer = _Trainer(settings, start, inputs, train, context.seed)
        trials = [trainer.trial(*fold) for fold in _folds(train, settings.folds, context)]
        epochs = round(np.mean([trial.history.best_epoch for trial in trials]))
        network, history = trainer.fit(np.arange(len(train)), epochs)
        columns = network.columns(inputs, np.arange(len(train))).cpu().numpy()
    if settings.folds > 1:
        for trial in trials:
            columns[trial.rows] = trial.columns
    held = train.take(np.concatenate([trial.rows for trial in trials]))
    scores = {
        name: context.measure(held, np.concatenate([trial.proba[k] for trial in trials]))
        for k, name in enumerate(["all branches", *families(settings).values()])
    }
    headline = train.task.headline
    origin = f"{len(trials)} networks that did not see them" if settings.folds > 1 else "that same network"
    analysis |= {
        "summary": f"The network fuses {len(scores) - 1} branches into {columns.shape[1]} columns and "
        f"trained for {epochs} epochs. The training rows' columns come from {origin}.",
        "epochs": epochs,
        "losses": history.losses,
        "held_out_losses": [[-score for score in trial.history.scores] for trial in trials],
        "metric": headline,
        "scores": {name: float(getattr(score, headline)) for name, score in scores.items()},
    }
    return FusionEncoder(feeds, blueprint, network.cpu(), analysis), columns


def _folds(train: ln.Prepared, count: int, context: ln.Context) -> list[tuple[ln.Array, ln.Array]]:
    """One split is enough to choose the epochs. For the columns, every row must be held out once."""
    if count == 1:
        return context.folds(train)[:1]
    return train.folds(count, context.seed) or context.folds(train, count)


def _feeds(settings: FusionSettings, train: ln.Prepared, seed: int) -> tuple[Feeds, dict[str, Any]]:
    vocabulary, autoencoder, analysis = None, None, {}
    if "symbolic" in settings.branches:
        vocabulary, analysis["states"] = settings.vocabulary(train, seed)
    if "vae" in settings.branches:
        autoencoder = fit_vae(train.items, LATENT, settings.vae_epochs, seed)
        analysis["vae"] = dict(autoencoder.analysis)
    return Feeds(settings, vocabulary, autoencoder), analysis


def _start(feeds: Feeds, inputs: Inputs, train: ln.Prepared) -> tuple[Blueprint, FusionNetwork]:
    """The network before training."""
    settings = feeds.settings
    sizes = {name: x.shape[-1] for name, x in inputs.items()}
    shape, text_weights, body, architecture = None, None, None, ""
    if feeds.vocabulary is not None:
        shape = Shape(kind=settings.encoder, layers=settings.encoder_layers)
        if settings.encoder_weights:
            shape, text_weights = pretrained_body(locate(settings.encoder_weights).path, settings.encoder)
        sizes["symbolic"] = shape.width
    if settings.trains_backbone:
        backbone = settings.trained_backbone()
        if settings.from_scratch:
            body = backbone.blank(architecture := backbone.default_architecture)
        else:
            body, architecture = backbone.network(backbone.located().path), backbone.architecture()
        with torch.no_grad():
            sizes["backbone"] = body.eval()(torch.tensor(inputs["backbone"][0][:1]).float()).shape[1]
    blueprint = Blueprint(
        tags=train.tags, task=train.task, sizes=sizes, shape=shape, architecture=architecture
    )
    network = blueprint.build(feeds, body)
    if text_weights:
        network.get_submodule("readers.symbolic.body").load_state_dict(text_weights, strict=False)
    for name, reader in network.readers.items():
        if isinstance(reader, Standardise):
            reader.fit(torch.from_numpy(inputs[name]))
    return blueprint, network


@attrs.frozen(eq=False)
class _Trial:
    """Held-out rows, with their columns and each head's probabilities."""

    rows: ln.Array
    columns: ln.Array
    proba: list[ln.Array]
    history: torch_support.History


@attrs.frozen(eq=False)
class _Trainer:
    settings: FusionSettings
    start: FusionNetwork
    inputs: Inputs
    labels: ln.Rows
    seed: int

    def trial(self, rows: ln.Array, held: ln.Array) -> _Trial:
        def validate(network: FusionNetwork) -> float:
            return -float(self._losses(network, network.columns(self.inputs, held), held)[0])

        network, history = self.fit(rows, self.settings.epochs, validate)
        with torch.no_grad():
            columns = network.columns(self.inputs, held)
            proba = [self.labels.task.link(x.cpu().numpy()) for x in network.logits(columns)]
        return _Trial(held, columns.cpu().numpy(), proba, history)

    def fit(
        self, rows: ln.Array, epochs: int, validate: Callable[[FusionNetwork], float] | None = None
    ) -> tuple[FusionNetwork, torch_support.History]:
        settings = self.settings
        network = copy.deepcopy(self.start).to(torch_support.pick_device(settings.device))

        def loss(batch: ln.Array) -> torch.Tensor:
            main, *sides = self._losses(network, network(self.inputs, rows[batch]), rows[batch])
            # Without heads of their own, the slower branches would never have to learn.
            return main + torch.stack(sides).mean()

        size = min(settings.batch_size, BACKBONE_BATCH) if settings.trains_backbone else settings.batch_size
        return network, torch_support.train(
            network,
            self._optimizer(network),
            loss,
            rows=len(rows),
            batch_size=size,
            epochs=epochs,
            seed=self.seed,
            validate=validate and (lambda: validate(network)),
            patience=settings.patience,
        )

    def _losses(self, network: FusionNetwork, columns: torch.Tensor, rows: ln.Array) -> list[torch.Tensor]:
        y = torch.tensor(self.labels.y[rows], dtype=torch.float32, device=columns.device)
        return [torch_support.tag_loss(x, y, self.labels.task, SMOOTHING) for x in network.logits(columns)]

    def _optimizer(self, network: FusionNetwork) -> torch.optim.Optimizer:
        settings, rate = self.settings, self.settings.learning_rate
        pretrained = {"backbone": not settings.from_scratch, "symbolic": bool(settings.encoder_weights)}
        slow = tuple(f"readers.{name}.body." for name in pretrained if pretrained[name])
        named = list(network.named_parameters())
        groups = [
            {"params": [p for name, p in named if not name.startswith(slow)], "lr": rate},
            {"params": [p for name, p in named if name.startswith(slow)], "lr": PRETRAINED_RATE * rate},
        ]
        return torch.optim.AdamW(groups, fused=True)
