"""Sections as Markdown, without their plots."""

import re
from collections.abc import Iterable, Sequence

from linernotes.base.section import Grid, Section, printable


def markdown(sections: Iterable[Section], level: int = 2) -> str:
    parts = []
    for section in sections:
        parts.append(f"{'#' * level} {_text(section.title)}")
        for block in section.blocks:
            if isinstance(block, str):
                parts.append(_text(block))
            elif isinstance(block, Grid):
                rule = "|" + "".join("--:|" if numeric else "---|" for numeric in block.numeric())
                parts += [
                    _text(block.caption),
                    "\n".join([_row(block.header), rule, *map(_row, block.cells())]),
                ]
    return "\n\n".join(filter(None, parts))


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _text(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|#]|(?<!\w)_|_(?!\w)", r"\\\g<0>", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;")
