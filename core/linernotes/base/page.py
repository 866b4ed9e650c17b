"""Sections as HTML that needs no network and no script."""

import io
import os
import re
import warnings
from collections.abc import Sequence
from functools import cache

import jinja2
from markupsafe import Markup

from linernotes.base.guard import writing
from linernotes.base.section import INK, Grid, Plot, Section, printable, style


def write_page(path: str | os.PathLike[str], title: str, sections: Sequence[Section], force: bool) -> None:
    page = _templates().get_template("page.html").render(title=title, sections=sections)
    with writing(path, force=force) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace")


def fragment(sections: Sequence[Section]) -> str:
    """HTML for a notebook's cell, in the notebook's own colours."""
    return _templates().get_template("sections.html").render(sections=sections)


def svg(plot: Plot) -> Markup:
    """Matplotlib escapes the plot's text. The browser draws that text, so a glyph missing here is no loss."""
    drawn = io.StringIO()
    with style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        plot.figure().savefig(
            drawn,
            format="svg",
            transparent=True,
            metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")),
        )
    text = drawn.getvalue()
    return Markup(
        re.sub(r"<[^>]*>", lambda tag: tag[0].replace(INK, "currentColor"), text[text.index("<svg") :])
    )


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("linernotes.base"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["svg"] = svg
    environment.tests["grid"] = lambda block: isinstance(block, Grid)
    return environment
