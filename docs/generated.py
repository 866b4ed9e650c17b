"""The MkDocs hook that writes the reference pages from the command line, the registry and the API."""

from mkdocs.structure.files import File
from typer.main import get_command

import linernotes as ln
from linernotes.base.markdown import markdown
from linernotes.cli.app import application
from linernotes.report.reference import details
from linernotes.roles.registry import ROLES


def commands():
    program = get_command(application())
    top = program.make_context("linernotes", [], resilient_parsing=True)
    yield "# Commands"
    for name, command in program.commands.items():
        context = command.make_context(name, [], parent=top, resilient_parsing=True, terminal_width=78)
        yield f"## {name}\n\n```text\n{command.get_help(context)}\n```"


def components():
    registry = ln.installed()
    yield "# Components and presets\n\n`linernotes plugins NAME` prints the same for what you have installed."
    for role in ROLES[:6]:
        yield f"## {role.title()}s"
        for row in registry.listing():
            if row["role"] == role:
                item = registry.entries[role, row["name"]][0].item
                extra = [f"It needs the extra '{item.extra}'."] if getattr(item, "extra", "") else []
                yield markdown([ln.Section(row["name"], [row["summary"], *extra, *details(item)])], level=3)


def api():
    yield "# API\n\nEvery name here is an attribute of `linernotes`. [Python](python.md) shows them in use."
    yield "## linernotes"
    for name in ln.__all__:
        if (module := getattr(getattr(ln, name), "__module__", "")).startswith("linernotes."):
            yield f"::: {module}.{name}"
    yield "::: linernotes.testing\n    options: {heading_level: 2, show_root_full_path: true}"


def on_files(files, config):
    for page in (commands, components, api):
        files.append(File.generated(config, f"{page.__name__}.md", content="\n\n".join(page())))
    return files
