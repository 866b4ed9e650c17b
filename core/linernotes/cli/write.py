"""`linernotes tag --write` and `linernotes undo`."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import linernotes as ln
from linernotes.base.errors import some
from linernotes.base.section import printable
from linernotes.cli.display import quoted, tell
from linernotes.cli.options import BreakLinks

REMEDIES = {
    "already": "--replace replaces it",
    "uncertain": "see --min-score",
    "training music": "--min-score 0 writes them too",
}


def undo(
    record: Annotated[
        Path | None, Argument(metavar="[RECORD]", help="An undo record.  [default: the latest]")
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Go ahead without asking.")] = False,
    break_links: BreakLinks = False,
) -> None:
    """Put back the tags that tag --write changed, after a preview."""
    raise typer.Exit(carry_out(ln.plan_undo(record, break_links=break_links), yes))


def carry_out(plan: "ln.TagPlan", yes: bool) -> int:
    """Show what would change, ask unless `yes`, and write. Returns the exit status."""
    _preview(plan)
    if plan.changes and not yes:
        print(f"Change {_files(len(plan.changes))}? [y/N] ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline() if sys.stdin else ""
        if not answer:
            tell("\nNothing was changed, as there was no answer. Add --yes to go ahead without one.")
            return 2
        if answer.strip().lower() not in ("y", "yes"):
            tell("Nothing was changed.")
            return 0
    try:
        written = plan.apply(progress=sys.stderr.isatty())
    except KeyboardInterrupt:
        tell("Stopped. Every file is whole, and `linernotes undo` puts back the earlier tags.")
        raise
    for path, cause in written.failures.items():
        if path not in plan.failures:
            tell(printable(f"Cannot change {path}: {cause}"))
    tell(f"Changed {_files(len(written.changes))}.")
    if plan.undoes and written.failures:
        tell("Once those files can be changed, `linernotes undo` takes them up again.")
    if written.record:
        tell(f"To take that back: linernotes undo {quoted(str(written.record))}")
    return 0 if not written.failures else 1 if written.changes or plan.skipped else 2


def _preview(plan: "ln.TagPlan") -> None:
    for change in plan.changes:
        before, after = ("; ".join(values) or "(empty)" for values in (change.before, change.after))
        tell(printable(f"{change.path}: {change.field}: {before} -> {after}"))
    by_cause = defaultdict(list)
    for path, cause in plan.skipped.items():
        by_cause[cause].append(path)
    for cause, paths in by_cause.items():
        remedy = next((f"; {text}" for end, text in REMEDIES.items() if cause.endswith(end)), "")
        tell(printable(f"Leaving {_files(len(paths))} ({cause}{remedy}): {some(paths, 3)}"))
    for path, cause in plan.failures.items():
        tell(printable(f"Cannot change {path}: {cause}"))


def _files(count: int) -> str:
    return f"{count:,} file{'' if count == 1 else 's'}"
