"""The report's account of a search: every optimizer's progress, on one plot."""

from collections.abc import Mapping
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from linernotes.base.section import Grid, Plot, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def tuning_section(searches: Mapping[str, Mapping[str, Any]]) -> Section:
    """From each optimizer's analysis, by name."""
    rows = [
        [
            name,
            len(search["trials"]),
            sum(bool(trial["error"]) for trial in search["trials"]),
            search["best_so_far"][-1],
            search["ended"],
        ]
        for name, search in searches.items()
    ]
    caption = "The best selection score after each unique configuration. Dots are single trials."
    return Section(
        "Tuning",
        [
            *(f"{name}: {search['summary']}." for name, search in searches.items() if search["chosen"]),
            "These scores made the choice, so they flatter it. They are not results.",
            Grid(["Optimizer", "Trials", "Failed", "Best selection score", "Ended as"], rows),
            Plot("convergence", caption, partial(_draw, searches)),
        ],
    )


def _draw(searches: Mapping[str, Mapping[str, Any]], figure: "Figure") -> None:
    axes, seen = figure.subplots(), []
    for (name, search), dashes in zip(searches.items(), cycle(("-", "--", ":", "-."))):
        scores = np.array([trial["selection_score"] for trial in search["trials"]], float)
        numbers = np.arange(1, len(scores) + 1)
        [line] = axes.step(numbers, np.array(search["best_so_far"], float), dashes, where="post", label=name)
        axes.plot(numbers, scores, ".", color=line.get_color(), alpha=0.35)
        seen += scores[np.isfinite(scores)].tolist()
    # The worst trials would flatten the curves.
    low, high = np.quantile(seen, [0.2, 1])
    if low < high:
        axes.set_ylim(low - 0.1 * (high - low), high + 0.1 * (high - low))
    axes.set(xlabel="Unique configurations", ylabel="Selection score")
    axes.locator_params(axis="x", integer=True)
    figure.legend(loc="outside upper right", ncols=4)
