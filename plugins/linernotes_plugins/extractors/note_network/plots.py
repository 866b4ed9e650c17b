"""Pictures of a note network and of the two analyses."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

import linernotes as ln

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# More names than this would overlap around the circle.
MOST_NAMES = 80


def network_plot(graph: Any) -> ln.Plot:
    """Notes lie on a circle, rising clockwise from the top, so that small intervals are short edges."""

    def draw(figure: Figure) -> None:
        from matplotlib.collections import LineCollection

        axes = figure.add_subplot(aspect="equal", xlim=(-1.3, 1.3), ylim=(-1.3, 1.3))
        axes.set_axis_off()
        angles = np.linspace(0, 2 * np.pi, len(graph), endpoint=False)
        points = np.column_stack([np.sin(angles), np.cos(angles)])
        places = dict(zip(graph, points))
        if edges := list(graph.edges(data="weight")):
            share = np.array([weight for *_, weight in edges]) / max(weight for *_, weight in edges)
            lines = [(places[one], places[other]) for one, other, _ in edges]
            axes.add_collection(LineCollection(lines, linewidths=0.5 + 4 * share, alpha=0.25 + 0.6 * share))
        moves = np.array([count for _, count in graph.degree(weight="weight")], float)
        axes.scatter(
            points[:, 0], points[:, 1], s=15 + 180 * moves / moves.max(initial=1), color="C1", zorder=3
        )
        for node in np.argsort(-moves, kind="stable")[:MOST_NAMES]:
            name, turn = list(graph)[node], 90 - np.degrees(angles[node]) % 180
            crowded = len(graph) > 24 or " " in name
            style: dict[str, Any] = {"rotation": turn, "fontsize": 7} if crowded else {}
            x, y = 1.16 * points[node]
            axes.text(x, y, name, ha="center", va="center", **style)

    caption = "The notes heard, rising clockwise from the top. A thicker line is a move made more often."
    return ln.Plot("note_network", caption, draw, (5.0, 5.0))


def threshold_plot(evaluations: Mapping[int, ln.Evaluation]) -> ln.Plot:
    def draw(figure: Figure) -> None:
        first = next(iter(evaluations.values()))
        metric, axes = first.headline, figure.add_subplot()
        low, high = zip(*(each.intervals[metric] for each in evaluations.values()))
        axes.fill_between(list(evaluations), low, high, alpha=0.2, linewidth=0, label="95% interval")
        axes.plot(list(evaluations), [each.metrics[metric] for each in evaluations.values()], "o-")
        axes.axhline(first.baseline[metric], color="C7", linestyle="--", label="Guessing")
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.set(
            xlabel="Highest threshold",
            ylabel={"accuracy": "Accuracy", "roc_auc": "ROC-AUC", "r2": "R²"}[metric],
        )
        figure.legend(loc="outside upper right", ncols=2)

    return ln.Plot(
        "note_thresholds", "The held-out score as the measures of more thresholds are added.", draw
    )


def use_plot(shares: Mapping[str, float]) -> ln.Plot:
    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        axes.barh([name.replace("_", " ") for name in shares], [100 * share for share in shares.values()])
        axes.invert_yaxis()
        axes.set_xlabel("Share of the forest's splits (%)")

    caption = "How often a random forest, grown on the training tracks, splits on each measure."
    return ln.Plot("note_measures", caption, draw)
