"""The kinds of plot that the report's own sections share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from linernotes.base.section import COLOURS, INK, Plot, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def short(labels: Sequence[str], width: int = 30) -> list[str]:
    return [text if len(text) <= width else f"{text[: width - 1]}…" for text in map(printable, labels)]


def bars(
    name: str,
    caption: str,
    labels: Sequence[str],
    values: Sequence[float],
    axis: str,
    *,
    intervals: Sequence[Sequence[float] | None] = (),
    marks: Sequence[float] = (),
    limits: tuple[float, float] | None = None,
) -> Plot:
    """A horizontal bar for each label, with its interval and a mark such as a baseline."""

    def draw(figure: "Figure") -> None:
        axes, places = figure.subplots(), np.arange(len(labels))
        axes.barh(places, values, height=0.62)
        for place, interval in zip(places, intervals):
            if interval:
                axes.plot(interval, [place, place], color=INK, marker="|")
        if len(marks):
            axes.plot(marks, places, linestyle="", marker="D", markersize=5, color=COLOURS[1])
        axes.set_yticks(places, short(labels))
        axes.set(xlabel=axis, xlim=limits, ylim=(len(labels) - 0.4, -0.6))
        axes.tick_params(axis="y", length=0)

    return Plot(name, caption, draw, (5.6, 0.8 + len(labels) * (0.3 if len(labels) < 15 else 0.19)))


def confusion_plot(name: str, tags: Sequence[str], counts: Any) -> Plot:
    counts, count = np.array(counts), len(tags)

    def draw(figure: "Figure") -> None:
        from matplotlib.colors import to_rgb

        axes = figure.subplots()
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        # Opacity carries the value, so the plot reads on any background.
        colours = np.dstack([np.broadcast_to(to_rgb(COLOURS[0]), (count, count, 3)), 0.85 * shares])
        axes.imshow(colours, interpolation="none")
        size = 10 if count <= 12 else 7
        if count <= 25:
            for (row, column), value in np.ndenumerate(counts):
                if value:
                    axes.text(column, row, str(value), ha="center", va="center", fontsize=size)
        axes.set_xticks(
            range(count), short(tags, 18), rotation=45, ha="right", rotation_mode="anchor", size=size
        )
        axes.set_yticks(range(count), short(tags, 18), size=size)
        axes.set(xlabel="Tagged as", ylabel="Labelled as")

    side = float(np.clip(2.6 + 0.3 * count, 4, 9))
    caption = "Held-out tracks by their label and the tag that they got. Shading is the share of the row."
    return Plot(name, caption, draw, (side, side * 0.92))
