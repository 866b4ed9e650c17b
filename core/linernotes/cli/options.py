"""The options that several commands share."""

import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from linernotes.api.pipeline import Pipeline
from linernotes.base.errors import LinernotesError
from linernotes.data.dataset import Dataset
from linernotes.workers.runtime import RunOptions

Json = Annotated[bool, Option("--json", help="Print JSON.")]
Audio = Annotated[Path | None, Option(metavar="DIR", help="The folder that holds a table's audio files.")]
Encoding = Annotated[str | None, Option(help="The table's text encoding, such as cp1252, if not Unicode.")]
BreakLinks = Annotated[bool, Option("--break-links", help="Change files that have other hard links too.")]
Force = Annotated[bool, Option("--force", help="Let -o replace a file that is not ours, or was edited.")]
PathColumn = Annotated[
    str | None, Option("--path", metavar="COLUMN", help="The column that names the files.")
]
Separator = Annotated[
    str | None, Option(metavar="TEXT", help="What separates the tags in a cell, besides ';'.")
]
Precision = Annotated[
    float | None, Option(metavar="SHARE", help="How often an accepted tag must be right.  [default: 0.85]")
]
Folds = Annotated[
    str | None,
    Option(metavar="N|70/15/15", help="A number of folds, or one split, in place of the data's own."),
]
Inputs = Annotated[
    list[str], Argument(metavar="INPUT...", help="Files and folders, a feature table or a label file.")
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="NAME.SETTING=VALUE", help="Change one setting.")
]
Extractors = Annotated[
    list[str] | None, Option("--extractor", metavar="NAME", help="Replace the extractors.")
]
Preset = Annotated[str, Option("--pipeline", metavar="NAME|FILE.toml", help="A preset or a pipeline file.")]


def _stage(role: str) -> Any:
    return Option(metavar="NAME", help=f"Replace the {role}; 'none' empties the stage.")


def run_options(
    seed: Annotated[int, Option(help="The seed of every random choice.")] = 0,
    jobs: Annotated[
        int | None, Option("--jobs", "-j", help="Worker processes.  [default: all cores]")
    ] = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Neither read nor write the feature cache.")] = False,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    timeout: Annotated[float, Option(metavar="SECONDS", help="Give up on a file after this long.")] = 600,
) -> RunOptions:
    return RunOptions(
        seed=seed,
        jobs=jobs,
        cache=not no_cache,
        scheduler=scheduler,
        timeout=timeout,
        progress=sys.stderr.isatty(),
    )


def stage_options(
    extractor: Extractors = None,
    constructor: Annotated[list[str] | None, _stage("constructors")] = None,
    weighter: Annotated[str | None, _stage("weighter")] = None,
    optimizer: Annotated[list[str] | None, _stage("optimizers")] = None,
    classifier: Annotated[str | None, Option(metavar="NAME", help="Replace the classifier.")] = None,
    settings: Settings = None,
) -> dict[str, Any]:
    """Keywords for `Pipeline`."""
    if wrong := [each for each in settings or () if "=" not in each]:
        raise LinernotesError(f"--set takes NAME.SETTING=VALUE, such as gp.features=5; not '{wrong[0]}'.")
    changes = {
        "extractors": _names(extractor),
        "constructors": _names(constructor),
        "weighter": weighter,
        "optimizer": _names(optimizer),
        "classifier": classifier,
        "settings": {
            key.strip(): value for key, _, value in (each.partition("=") for each in settings or ())
        },
    }
    return {key: value for key, value in changes.items() if value}


def pipeline_options(
    stages: dict[str, Any], preset: Preset = "default", precision: Precision = None
) -> Pipeline:
    given: dict[str, Any] = {} if precision is None else {"precision": precision}
    return Pipeline(preset, **stages | given)


def source_options(
    source: Annotated[
        Path,
        Argument(
            metavar="SOURCE", help="A folder whose subfolders are labels, a label file or a feature table."
        ),
    ],
    target: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="The labels: a column, columns as first..last, or an embedded tag."),
    ] = None,
    task: Annotated[
        str | None,
        Option(metavar="multiclass|multilabel|numeric", help="One tag each, any number, or numbers."),
    ] = None,
    features: Annotated[
        list[str] | None, Option(metavar="COLUMNS", help="A table's features: names, globs or first..last.")
    ] = None,
    labels: Annotated[Path | None, Option(metavar="FILE", help="Join these labels by path.")] = None,
    audio: Audio = None,
    group: Annotated[
        str | None,
        Option(help="What to keep on one side of a split: a column, 'folder' or an embedded tag."),
    ] = None,
    keep_untagged: Annotated[
        bool, Option("--keep-untagged", help="An empty label means 'none of the tags'.")
    ] = False,
    encoding: Encoding = None,
    path: PathColumn = None,
    separator: Separator = None,
) -> Dataset:
    return Dataset.load(
        source,
        target=target[0] if target and len(target) == 1 else target,
        task=task,
        features=features,
        labels=labels,
        audio=audio,
        group=group,
        keep_untagged=keep_untagged,
        encoding=encoding,
        path=path,
        separator=separator,
    )


SHARED: dict[str, Callable[..., Any]] = {
    "run": run_options,
    "stages": stage_options,
    "pipeline": pipeline_options,
    "data": source_options,
}


def cli_command(function: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's parameters `data`, `pipeline`, `stages` and `run` into the options that make them."""
    options = _options(function)

    @functools.wraps(function)
    def command(**given: Any) -> None:
        _call(function, given)

    command.__signature__ = inspect.Signature(list(options.values()))  # type: ignore[attr-defined]
    command.__annotations__ = {name: option.annotation for name, option in options.items()}
    return command


def _options(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    own: dict[str, inspect.Parameter] = {}
    shared: dict[str, inspect.Parameter] = {}
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        if name not in SHARED:
            own[name] = parameter.replace(kind=parameter.KEYWORD_ONLY)
        else:
            shared |= _options(SHARED[name])
    return ({"source": shared["source"]} if "source" in shared else {}) | own | shared


def _call(function: Callable[..., Any], given: dict[str, Any]) -> Any:
    names = inspect.signature(function).parameters
    # In this order, a wrong name is refused before a large table is read.
    made = {name: _call(maker, given) for name, maker in SHARED.items() if name in names}
    return function(**{name: given[name] for name in names if name not in made}, **made)


def _names(values: list[str] | None) -> list[str]:
    return [name.strip() for value in values or () for name in value.split(",")]


def scheme(folds: str | None) -> int | list[float] | None:
    """The `folds` of `evaluate` from the text of --folds."""
    try:
        return None if folds is None else list(map(float, folds.split("/"))) if "/" in folds else int(folds)
    except ValueError:
        raise LinernotesError(f"--folds takes a number, or shares such as 70/15/15; not '{folds}'.") from None
