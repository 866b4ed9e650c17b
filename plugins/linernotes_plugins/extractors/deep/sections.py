"""What the learned deep extractors add to a model's report."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import linernotes as ln

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def state_blocks(analysis: Mapping[str, Any], owner: str) -> list[Any]:
    def draw(figure: Figure) -> None:
        axes, lowest = figure.subplots(), min(analysis["bic"])
        axes.plot(analysis["tried"], [score - lowest for score in analysis["bic"]], marker="o")
        axes.set(xlabel="Acoustic states", ylabel="BIC above the lowest", xticks=analysis["tried"])

    rows = [
        (state, f"{share:.1%}", words)
        for state, (share, words) in enumerate(zip(analysis["shares"], analysis["descriptions"]))
    ]
    return [
        analysis["summary"],
        ln.Plot(f"{owner}-bic", "The number of states with the lowest BIC is kept.", draw),
        ln.Grid(("State", "Share of chunks", "Sound"), rows, "The acoustic states", folded=True),
    ]


def vae_blocks(analysis: Mapping[str, Any], owner: str) -> list[Any]:
    def draw(figure: Figure) -> None:
        _curves(figure, [analysis["losses"]], "Training loss")

    caption = "The autoencoder's reconstruction error and KL term together."
    return [analysis["summary"], ln.Plot(f"{owner}-loss", caption, draw)]


def fusion_blocks(analysis: Mapping[str, Any]) -> list[Any]:
    def draw(figure: Figure) -> None:
        axes = _curves(figure, analysis["held_out_losses"], "Held-out loss")
        axes.axvline(analysis["epochs"], color="grey", linestyle=":")

    metric = "Accuracy" if analysis["metric"] == "accuracy" else "ROC-AUC"
    note = "On the inner folds that also chose the epochs. These compare the branches; they are not a result."
    caption = "A line for each inner fold. The final network trains up to the dotted line."
    blocks = [
        analysis["summary"],
        ln.Grid(("Branch", metric), list(analysis["scores"].items()), note),
        ln.Plot("fusion-epochs", caption, draw),
    ]
    if "states" in analysis:
        blocks += state_blocks(analysis["states"], "fusion-states")
    if "vae" in analysis:
        blocks += vae_blocks(analysis["vae"], "fusion-vae")
    return blocks


def _curves(figure: Figure, curves: list[list[float]], label: str) -> Any:
    axes = figure.subplots()
    for curve in curves:
        axes.plot(range(1, len(curve) + 1), curve, marker=".")
    axes.set(xlabel="Epoch", ylabel=label)
    axes.locator_params(axis="x", integer=True)
    return axes
