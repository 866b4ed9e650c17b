"""`linernotes plugins` and `linernotes cache`."""

from typing import Annotated

from typer import Argument, Option

import linernotes as ln
from linernotes.base.errors import unknown
from linernotes.cli.display import say, say_grid, say_json
from linernotes.cli.options import Json
from linernotes.extraction.cache import Cache


def plugins(
    run: ln.RunOptions,
    name: Annotated[str | None, Argument(help="Show this component's settings and features.")] = None,
    as_json: Json = False,
) -> None:
    """List the installed components, presets and commands."""
    listing = ln.installed().listing()
    rows = [row for row in listing if name in (None, row["name"])]
    if name and not rows:
        raise unknown("plugin", name, sorted({row["name"] for row in listing}))
    if as_json:
        say_json(rows)
        return
    cells = [
        [r["role"], r["name"], r["package"], "yes" if r["available"] else "no", r["summary"]] for r in rows
    ]
    say_grid(ln.Grid(["Role", "Name", "Package", "Available", "Summary"], cells))
    for row in rows:
        if name and row["available"]:
            from linernotes.report.reference import details

            for grid in details(ln.installed().get(row["role"], name)):
                say()
                say_grid(grid)


def cache(
    prune: Annotated[bool, Option("--prune", help="Drop the entries that 30 days have not used.")] = False,
    days: Annotated[int | None, Option(min=0, help="Drop the entries unused for this many days.")] = None,
    megabytes: Annotated[
        float | None, Option(min=0, help="Drop the least recently used entries beyond this size.")
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Drop every entry.")] = False,
    as_json: Json = False,
) -> None:
    """Show the feature cache's place and size, or prune it."""
    if clear:
        megabytes = 0
    if prune and days is None and megabytes is None:
        days = 30
    with Cache() as store:
        if days is not None or megabytes is not None:
            store.prune(days=days, max_bytes=None if megabytes is None else int(megabytes * 1e6))
        entries, size = store.size()
    if as_json:
        say_json({"path": str(store.path), "entries": entries, "bytes": size})
    else:
        say(f"{store.path}: {entries:,} entries, {size / 1e6:,.1f} MB")
