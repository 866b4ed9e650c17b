"""The MkDocs hook that writes the reference pages from the command line, the registry and the API."""

import ast
from pathlib import Path

from mkdocs.structure.files import File
from typer.main import get_command

import linernotes as ln
from linernotes.base.markdown import markdown
from linernotes.cli.app import application
from linernotes.report.reference import details
from linernotes.roles.registry import ROLES

# Every other public name is for plugin authors.
FOR_USERS = {
    "Data": ["Dataset", "FeatureSet", "extract", "audit", "Audit"],
    "Training": ["Pipeline", "train", "evaluate", "Evaluation", "compare", "Comparison"],
    "Tagging": ["load", "Model", "Tagged", "Reason"],
    "Outputs": ["write_results", "write_features", "plan_tags", "plan_undo", "TagPlan", "Change", "Written"],
    "Runs": ["RunOptions", "Runtime", "limits"],
    "With scikit-learn": ["SklearnClassifier", "SklearnTransformer"],
    "Errors": ["LinernotesError", "AudioError", "ModelFileError", "Cancelled"],
}
# The headings of the rest, each with the start of its names' modules. The first that fits is taken.
FOR_AUTHORS = {
    "Registering": ("roles.registry", "roles.hookspecs"),
    "Rows and their context": ("roles.rows", "roles.context", "fitting", "data", "base.arrays"),
    "The five roles": ("roles",),
    "Tasks and scores": ("tasks",),
    "Decoded audio": ("audio",),
    "Saving": ("base.stored", "base.private"),
    "Commands and reports": ("base", "cli"),
}
# These have no docstring of their own.
CONSTANTS = {
    "SINGLE_LABEL": 'The `Task` "multiclass": each track has exactly one tag.',
    "MULTI_LABEL": 'The `Task` "multilabel": each tag is decided by itself.',
    "NUMERIC": 'The `Task` "numeric": each track has a number for each target.',
    "TASKS": "All three tasks, for the `tasks` of a component that serves them all.",
    "Array": "The type of a NumPy array.",
    "Item": "The type of what an extractor prepares for one row: arrays by name.",
    "Force": "The type of a command's `force` parameter, which makes it the option `--force`.",
    "hookimpl": "Decorates a plugin's `linernotes_register(registry)`, which adds to the `Registry`.",
}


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
    # The stub says where each name is defined, which a constant cannot.
    stub = ast.parse(Path(ln.__file__).with_suffix(".pyi").read_text("utf-8"))
    modules = {alias.name: line.module for line in stub.body for alias in line.names}
    rest = {heading: [] for heading in FOR_AUTHORS}
    for name in modules:
        if not any(name in names for names in FOR_USERS.values()):
            [heading, *_] = (key for key, starts in FOR_AUTHORS.items() if modules[name].startswith(starts))
            rest[heading].append(name)
    yield "# API\n\nEvery name here is an attribute of `linernotes`."
    for title, introduction, parts in (
        ("For users", "[Python](python.md) shows these in use.", FOR_USERS),
        ("For plugin authors", "[Writing a plugin](writing-a-plugin.md) shows these in use.", rest),
    ):
        yield f"## {title}\n\n{introduction}"
        for heading, names in parts.items():
            yield f"### {heading}"
            yield from (entry(name, modules[name]) for name in names)
    yield "### Contract checks"
    yield "::: linernotes.testing\n    options: {heading_level: 4, show_root_full_path: true}"


def entry(name, module):
    if name in CONSTANTS:
        return f"#### `{name}`\n\n{CONSTANTS[name]}"
    options = {
        "heading_level": 4,
        # A user's classes get much from bases that are not public.
        "inherited_members": module.startswith(("api.model", "api.pipeline", "evaluation", "auditing")),
        "show_if_no_docstring": name == "limits",
        "filters": ["!^_"],
        "merge_init_into_class": True,
        "separate_signature": True,
    }
    return f"::: linernotes.{module}.{name}\n    options: {options}"


def on_files(files, config):
    for page in (commands, components, api):
        files.append(File.generated(config, f"{page.__name__}.md", content="\n\n".join(page())))
    return files
