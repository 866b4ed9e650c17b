"""`linernotes train` and `linernotes report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import linernotes as ln
from linernotes.base.errors import counted
from linernotes.cli.display import finish, say, say_sections, tell
from linernotes.cli.options import Folds, Force, scheme
from linernotes.model.archive import is_model

if TYPE_CHECKING:
    from linernotes.api.model import Model


def train(
    data: ln.Dataset,
    pipeline: ln.Pipeline,
    run: ln.RunOptions,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    folds: Folds = None,
    keep_names: Annotated[
        bool, Option("--keep-names", help="Store the tracks' paths and artists in the model.")
    ] = False,
    force: Force = False,
) -> None:
    """Measure a pipeline on held-out tracks, then train it on all of them."""
    ln.check_output(output, force=force, ours=is_model)
    tell(
        f"Training on {len(data):,} tracks with "
        f"{counted(len(data.tags), 'numeric target' if data.task.numeric else 'tag')}."
    )
    model = ln.train(pipeline, data, folds=scheme(folds), **run)
    model.save(output, keep_names=keep_names, force=force)
    say_training(model)
    say(f"Saved the model, trained on all {model.tracks:,} tracks, to {output}")
    finish(model.failures)


def say_training(model: "Model") -> None:
    from linernotes.evaluation.score_sections import gains_sections, scores_section, values_section
    from linernotes.report.acceptance import acceptance_sections
    from linernotes.report.model import pipeline_section

    found = model.evaluation
    say_sections([scores_section(found), *gains_sections(found)] if found else [])
    say_sections([values_section(found)] if found and model.task.numeric else acceptance_sections(model))
    say_sections([pipeline_section(model)])


def report(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model file.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.html", help="The page to write.")],
    run: ln.RunOptions,
    force: Force = False,
) -> None:
    """Write a model's scores, and what defines each tag, as one HTML file."""
    ln.refuse_input(output, [model])
    ln.check_output(output, force=force)
    ln.load(model).report(output, force=force)
    say(f"Wrote {output}")
