"""`linernotes train-perceptual`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import linernotes as ln
from linernotes_plugins.extractors.perceptual.rater import is_rater
from linernotes_plugins.extractors.perceptual.training import PerceptualRefit, score_grid

SUFFIX = ".safetensors"
USUAL = PerceptualRefit()


def train_perceptual(
    ratings: Annotated[Path, Argument(metavar="RATINGS", help="A table of paths and ratings.")],
    output: Annotated[Path, Option("--output", "-o", metavar=f"MODEL{SUFFIX}", help="The file to write.")],
    run: ln.RunOptions,
    columns: Annotated[
        list[str] | None, Option(help="Names, globs or first..last.  [default: every column of numbers]")
    ] = None,
    audio: Annotated[Path | None, Option(metavar="DIR", help="The folder that the paths start from.")] = None,
    group: Annotated[str | None, Option(help="What to keep apart: a column, 'folder' or a tag.")] = None,
    encoding: Annotated[str | None, Option(help="The table's text encoding, if not Unicode.")] = None,
    networks: Annotated[
        int, Option(help="How many networks, each scored on what it left out.")
    ] = USUAL.networks,
    width: Annotated[int, Option(help="Channels in the first block.")] = USUAL.width,
    epochs: Annotated[int, Option(help="Passes over the tracks.")] = USUAL.epochs,
    learning_rate: Annotated[float, Option(help="The peak learning rate.")] = USUAL.learning_rate,
    device: Annotated[str, Option(help="'auto', 'cpu' or another PyTorch device.")] = USUAL.device,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    keep_names: Annotated[bool, Option("--keep-names", help="Store the artists in the model.")] = False,
    force: ln.Force = False,
) -> None:
    """Train the network of the extractor `perceptual` on rated audio, and score it on held-out artists."""
    ln.refuse_input(output, [ratings])
    ln.check_output(output, force=force, ours=is_rater)
    trainer = USUAL.configure(
        ratings=ratings,
        audio=audio or "",
        columns=columns or [],
        networks=networks,
        width=width,
        epochs=epochs,
        learning_rate=learning_rate,
        device=device,
    )
    rater = trainer.train(group=group, encoding=encoding, **run)
    rater.write(output, keep_names=keep_names, force=force)
    found = rater.analysis
    if as_json:
        print(json.dumps(found))
    else:
        grid = score_grid(found["scores"])
        rows = [[cell if cell.isprintable() else ascii(cell) for cell in row] for row in grid.cells()]
        room = max(len(row[0]) for row in [grid.header, *rows])
        for name, *numbers in [grid.header, *rows]:
            print(name.ljust(room), *(number.rjust(12) for number in numbers))
        print(f"{found['summary']} Grouped by {found['grouping']}.")
        print(f"Saved {output}. Use it with --extractor perceptual --set perceptual.model={output}")
    if found["failures"]:
        raise Exit(1)
