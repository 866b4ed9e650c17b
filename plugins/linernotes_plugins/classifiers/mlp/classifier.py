"""The perceptron, and which rows each network learns from and stops on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeAlias

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.mlp.networks import Layers, Networks
from linernotes_plugins.classifiers.mlp.settings import MlpSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Split: TypeAlias = tuple[ln.Table, ln.Table | None]

# With fewer rows, a held-out part says nothing about when to stop.
FEWEST_TO_SPLIT = 30


@attrs.frozen(kw_only=True)
class Mlp(MlpSettings):
    """Multilayer perceptron: Linear, BatchNorm, GELU and Dropout layers, trained by AdamW.

    A tuning trial has `trial_epochs` and `trial_patience`; with `drop_hopeless` it also ends once it trails
    the earlier trials. The final model averages `members` networks that each stop on another inner fold.
    With one member and a validation set, it is the paper's: trained on the rest, and stopped on that set.
    `mixed_precision` multiplies in bfloat16 while training, on processors that have instructions for it.
    """

    name: ClassVar[str] = "mlp"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS
    requires: ClassVar[tuple[str, ...]] = ("torch", "safetensors")
    extra: ClassVar[str] = "torch"
    tuning_folds: ClassVar[int] = 6
    tuning_splits: ClassVar[int] = 1

    def for_trial(self, earlier: Sequence[Mapping[str, Any]]) -> Self:
        return attrs.evolve(self, rivals=earlier)

    @property
    def kind(self) -> Literal["neural"]:
        return "neural"

    def search_space(self) -> Mapping[str, ln.Range | ln.Choice]:
        return {
            "rate": ln.Range(10**-4.5, 1e-2, log=True),
            "weight_decay": ln.Range(1e-6, 1e-2, log=True),
            "dropout": ln.Range(0.05, 0.5),
            "width": ln.Choice((64, 128, 256, 384, 512)),
            "layers": ln.Choice((1, 2, 3)),
            "batch_size": ln.Choice((32, 64, 128)),
        }

    def fit(self, train: ln.Table, context: ln.Context) -> Networks:
        if context.valid is None:
            return self._on_folds(train, context, 1)
        layers, history = self._train(context, (train, context.valid))
        return Networks(train.task, [layers], _analysis([history]))

    def fit_final(self, train: ln.Table, context: ln.Context) -> Networks:
        if self.members == 1:
            return self.fit(train, context)
        whole = train if context.valid is None else train.joined(context.valid)
        return self._on_folds(whole, context, self.members)

    def load(self, folder: Path) -> Networks:
        return Networks.load(folder)

    def sections(self, model: ln.Model) -> Sequence[ln.Section]:
        histories = [h for h in model.analysis.get(self.name, {}).get("histories", ()) if h["scores"]]
        caption = "Each network's training. The ring marks the epoch that was kept."
        plot = ln.Plot("mlp-training", caption, partial(_draw, histories), (7.4, 3.0))
        return [ln.Section("Training the perceptron", [plot])] if histories else ()

    def _on_folds(self, train: ln.Table, context: ln.Context, count: int) -> Networks:
        folds = self._folds(train, context, count)
        splits = [(train.take(fit), train.take(held)) for fit, held in folds]
        shared = context.replace(valid=None)
        tasks: list[tuple[int, Split]] = list(enumerate(splits)) if splits else [(0, (train, None))]
        members, histories = zip(*context.map(partial(self._member, shared), tasks))
        held_out = None
        if len(folds) > 1:
            held_out = np.full(train.y.shape, np.nan)
            for layers, (_, held) in zip(members, folds):
                held_out[held] = Networks(train.task, [layers]).predict_proba(train.x[held])
        return Networks(train.task, list(members), _analysis(histories), held_out)

    def _folds(self, train: ln.Table, context: ln.Context, count: int) -> list[tuple[ln.Array, ln.Array]]:
        """Inner folds to stop on. One that would take most of the rows, or all of a class, is no use."""
        if len(train) < FEWEST_TO_SPLIT or len(np.unique(train.tracks)) < 2:
            return []
        return [
            (fit, held)
            for fit, held in context.folds(train, max(count, self.tuning_folds))
            if len(fit) >= len(held) and (not train.task.exclusive or train.y[fit].any(axis=0).all())
        ][:count]

    def _member(self, context: ln.Context, task: tuple[int, Split]) -> tuple[Layers, dict[str, Any]]:
        return self._train(context.replace(seed=context.seed + task[0]), task[1])

    def _train(self, context: ln.Context, split: Split) -> tuple[Layers, dict[str, Any]]:
        from linernotes_plugins.classifiers.mlp.training import train_network

        return train_network(self, *split, context)


def _analysis(histories: Sequence[dict[str, Any]]) -> dict[str, Any]:
    epochs = ", ".join(str(history["best_epoch"]) for history in histories)
    networks = "one network" if len(histories) == 1 else f"{len(histories)} networks"
    return {"summary": f"{networks}, kept at epoch {epochs}", "histories": list(histories)}


def _draw(histories: Sequence[Mapping[str, Any]], figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    for history in histories:
        epochs, kept = range(1, len(history["scores"]) + 1), history["best_epoch"]
        [line] = left.plot(epochs, history["losses"])
        right.plot(epochs, history["scores"], color=line.get_color())
        right.plot(kept, history["scores"][kept - 1], "o", fillstyle="none", color=line.get_color())
    for axes, label in ((left, "Training loss"), (right, "Selection score")):
        axes.set(xlabel="Epoch", ylabel=label)
        axes.locator_params(axis="x", integer=True)
