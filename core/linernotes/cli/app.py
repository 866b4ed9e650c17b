"""The `linernotes` program: its commands, and how it ends."""

import io
import logging
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from linernotes.base.errors import LinernotesError, describe
from linernotes.cli.display import TerminalLog, tell
from linernotes.cli.options import cli_command
from linernotes.roles.registry import installed

# Each command's module.
COMMANDS = {
    "demo": "demo",
    "train": "train",
    "tag": "tag",
    "evaluate": "measure",
    "compare": "measure",
    "report": "train",
    "audit": "audit",
    "extract": "extract",
    "undo": "write",
    "plugins": "manage",
    "cache": "manage",
}


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"linernotes {version('linernotes')}")
        raise typer.Exit


def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Train a tagger on your own labelled music, learn how accurate it is, and get a reason for each tag."""


def application(only: str = "") -> typer.Typer:
    """All the commands, plugins' included; or just one built-in command, which starts sooner."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_about)
    for name in [only] if only in COMMANDS else COMMANDS:
        app.command(name)(cli_command(getattr(import_module(f"linernotes.cli.{COMMANDS[name]}"), name)))
    if only not in COMMANDS:
        for row in installed().listing():
            if row["role"] == "command" and row["available"] and row["name"] not in COMMANDS:
                command = installed().get("command", row["name"])
                app.command(command.name, short_help=command.summary)(cli_command(command.function))
    return app


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0; with 1 if some files failed and the rest were done; with 2 if nothing could be done."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if os.name == "nt":
        arguments = [os.path.expanduser(each) if each[:2] in ("~/", "~\\") else each for each in arguments]
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows gives redirected output a code page that lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    log, handler = logging.getLogger("linernotes"), TerminalLog()
    log.addHandler(handler)
    try:
        application(arguments[0] if arguments else "")(arguments, prog_name="linernotes")
    except (LinernotesError, OSError, MemoryError) as error:
        place = f" ({error.filename})" if isinstance(error, OSError) and error.filename else ""
        tell(f"Error: {describe(error)}{place}")
        if isinstance(error, OSError):
            # Standard output may be what failed, and Python would try it again on the way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(2)
    finally:
        log.removeHandler(handler)
