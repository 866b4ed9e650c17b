"""The parts of a report. All their text is shown as text, never as markup."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import attrs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# In a page, this ink becomes the colour of the text, in light and in dark.
INK = "#1f2329"
# Each of these reads on both backgrounds.
COLOURS = ("#3b82c4", "#e07b39", "#3fa37a", "#c75a93", "#8f74cf", "#b99b26", "#4fb0bf", "#8b929b")

# Control characters, those that reverse the text after them, and the bytes of a name that are not text.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with what a terminal would obey, or could not show, written as an escape."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def style() -> Any:
    """The context in which plots are drawn and saved."""
    from matplotlib import rc_context
    from matplotlib.rcsetup import cycler

    ink = ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color")
    settings: Any = dict.fromkeys(ink, INK) | {
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.facecolor": "none",
        "legend.frameon": False,
        "font.size": 10,
        "text.parse_math": False,
        "axes.formatter.use_mathtext": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "linernotes",
    }
    return rc_context(settings)


@attrs.frozen
class Plot:
    """`draw` fills an empty Matplotlib figure of `size` inches. `name` is its key in `model.figures()`."""

    name: str
    caption: str
    draw: Callable[["Figure"], Any]
    size: tuple[float, float] = (5.6, 3.2)

    def figure(self) -> "Figure":
        """Draw it as a Matplotlib figure."""
        from matplotlib.figure import Figure

        with style():
            figure = Figure(figsize=self.size, layout="constrained")
            self.draw(figure)
        return figure


@attrs.frozen
class Grid:
    """A table. Floats are shown with three decimals, None as a dash. A `folded` one opens on a click."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""
    folded: bool = False

    def cells(self) -> list[list[str]]:
        return [
            ["–" if v is None else f"{v:.3f}" if isinstance(v, float) else str(v) for v in row]
            for row in self.rows
        ]

    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so are aligned to the right."""
        return [any(isinstance(row[j], int | float) for row in self.rows) for j in range(len(self.header))]


@attrs.frozen
class Section:
    """A heading, then paragraphs (strings), tables and plots."""

    title: str
    blocks: Sequence[str | Grid | Plot]

    @property
    def plots(self) -> list[Plot]:
        """The plots among its blocks."""
        return [block for block in self.blocks if isinstance(block, Plot)]
