"""`linernotes train` and `linernotes report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import linernotes as ln
from linernotes.cli.display import finish, say, say_sections, tell
from linernotes.cli.options import Folds, scheme
from linernotes.errors import counted

if TYPE_CHECKING:
    from linernotes.pipeline.model import Model


def train(
    data: ln.Dataset,
    pipeline: ln.Pipeline,
    run: ln.RunOptions,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    folds: Folds = None,
) -> None:
    """Measure a pipeline on held-out tracks, then train it on all of them."""
    check_output(output, ".liner", b"PK")
    tell(f"Training on {len(data):,} tracks with {counted(len(data.tags), 'tag')}.")
    model = ln.train(pipeline, data, folds=scheme(folds), **run)
    model.save(output)
    say_training(model)
    say(f"Saved the model, trained on all {model.tracks:,} tracks, to {output}")
    finish(model.failures)


def say_training(model: "Model") -> None:
    from linernotes.report.model import pipeline_section
    from linernotes.report.scores import gains_sections, scores_section

    found = model.evaluation
    say_sections([scores_section(found), *gains_sections(found)] if found else [])
    say_sections([pipeline_section(model)])


def report(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model file.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.html", help="The page to write.")],
    run: ln.RunOptions,
) -> None:
    """Write a model's scores, and what defines each tag, as one HTML file."""
    check_output(output, ".html", b"<!doctype html>")
    ln.load(model).report(output)
    say(f"Wrote {output}")


def check_output(path: Path, suffix: str, start: bytes) -> None:
    """A slip such as `-o labels.csv` must not cost the user that file."""
    ln.check_writable(path)
    if path.is_file() and path.suffix.lower() != suffix:
        with path.open("rb") as file:
            found = file.read(len(start))
        if found and (found != start or path.suffix.lower() in (".xlsx", ".xlsm", ".zip")):
            raise ln.LinernotesError(
                f"{path} is another kind of file, and would be lost. Give a new name, ending in {suffix}."
            )
