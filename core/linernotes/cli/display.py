"""Printing. Results go to standard output and messages to standard error; users' text stays text."""

import json
import logging
import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import typer

from linernotes.base.section import Grid, Section, printable


def say(*lines: str) -> None:
    for line in lines or [""]:
        print(printable(line))


def tell(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def quoted(path: str) -> str:
    """As sh, cmd and PowerShell all read it. Only sh knows single quotes."""
    if re.fullmatch(r"[\w./:-]+", path):
        return path
    return shlex.quote(path) if re.search('[$`"!]', path) and os.name != "nt" else f'"{path}"'


def say_json(value: Any) -> None:
    print(json.dumps(value, default=lambda each: each.tolist()), flush=True)


def say_grid(grid: Grid) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, numeric in zip(grid.header, grid.numeric()):
        table.add_column(Text(printable(name)), justify="right" if numeric else "left", overflow="fold")
    for row in grid.cells():
        table.add_row(*(Text(printable(cell)) for cell in row))
    if grid.caption:
        say(grid.caption)
    Console(width=None if sys.stdout.isatty() else 400).print(table)


def say_sections(sections: Iterable[Section]) -> None:
    """The paragraphs and the open tables."""
    for section in sections:
        for block in section.blocks:
            if isinstance(block, str):
                say(block, "")
            elif isinstance(block, Grid) and not block.folded:
                say_grid(block)
                say()


def finish(failures: Mapping[str, str]) -> None:
    """End with status 1 if files were left out. Each was named when it failed."""
    if failures:
        tell(f"{len(failures)} of the files could not be used.")
        raise typer.Exit(1)


class TerminalLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())
