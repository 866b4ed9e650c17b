"""Results that describe themselves in sections."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from linernotes.base.section import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Reportable:
    """Shows its sections in a notebook, and gives their plots as figures."""

    def sections(self) -> Sequence[Section]:
        """The paragraphs, tables and plots that describe it."""
        raise NotImplementedError

    def figures(self) -> "dict[str, Figure]":
        """Draw each plot as a Matplotlib figure, and return them by name."""
        return {plot.name: plot.figure() for section in self.sections() for plot in section.plots}

    def _repr_html_(self) -> str:
        from linernotes.base.page import fragment

        return fragment(self.sections())
