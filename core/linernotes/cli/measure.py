"""`linernotes evaluate` and `linernotes compare`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import linernotes as ln
from linernotes.cli.display import finish, say_json, say_sections, tell
from linernotes.cli.options import Folds, Force, Json, scheme
from linernotes.roles.component import convert


def evaluate(
    data: ln.Dataset, pipeline: ln.Pipeline, run: ln.RunOptions, folds: Folds = None, as_json: Json = False
) -> None:
    """Score a pipeline on tracks that took no part in any fit or choice."""
    found = ln.evaluate(pipeline, data, folds=scheme(folds), **run)
    if as_json:
        say_json(found.to_dict())
    else:
        say_sections(found.sections())
    finish(found.failures)


def compare(
    data: ln.Dataset,
    stages: dict[str, Any],
    run: ln.RunOptions,
    presets: Annotated[
        list[str],
        Option("--pipeline", metavar="NAME|FILE.toml", help="Give two or more; the first is the baseline."),
    ],
    seeds: Annotated[str | None, Option(metavar="1,2,3", help="Repeat with each of these seeds.")] = None,
    folds: Folds = None,
    as_json: Json = False,
    markdown: Annotated[bool, Option("--markdown", help="Print Markdown.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Also write a .html, .md or .json file.")
    ] = None,
    force: Force = False,
) -> None:
    """Score pipelines on the same partitions and seeds, and test their differences.

    A stage option changes every pipeline; --set changes those that have the stage.
    """
    from linernotes.base.guard import check_suffix
    from linernotes.evaluation.comparison import SUFFIXES

    if output:
        check_suffix(output, SUFFIXES)
        ln.check_output(output, force=force)
    settings = stages.pop("settings", {})
    pipelines = [ln.Pipeline(preset, **stages) for preset in presets]
    owners = [{"", *(part.name for part in each.components)} for each in pipelines]
    # A setting that no pipeline owns goes to all of them, and is refused there.
    skipped = [set().union(*owners) - own for own in owners]
    pipelines = [
        each.replace(settings={k: v for k, v in settings.items() if k.rpartition(".")[0] not in others})
        for each, others in zip(pipelines, skipped)
    ]
    repeats = None if seeds is None else convert(seeds, list[int], "--seeds")
    found = ln.compare(pipelines, data, seeds=repeats, folds=scheme(folds), **run)
    if output:
        found.save(output, force=force)
        tell(f"Wrote {output}")
    if as_json:
        say_json(found.to_dict())
    elif markdown:
        print(found.to_markdown())
    else:
        say_sections(found.sections())
    finish(found.failures)
