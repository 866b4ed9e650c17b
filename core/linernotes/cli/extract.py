"""`linernotes extract`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import linernotes as ln
from linernotes.base.errors import counted
from linernotes.base.guard import check_suffix
from linernotes.cli.display import finish, say
from linernotes.cli.options import (
    Audio,
    Encoding,
    Extractors,
    Force,
    Inputs,
    PathColumn,
    Preset,
    Settings,
    stage_options,
)


def extract(
    inputs: Inputs,
    run: ln.RunOptions,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The table to write: .csv, .parquet or .arff.")
    ],
    extractor: Extractors = None,
    preset: Preset = "default",
    settings: Settings = None,
    audio: Audio = None,
    encoding: Encoding = None,
    path: PathColumn = None,
    force: Force = False,
) -> None:
    """Write a table of features, with a row for each file."""
    from linernotes.library.outputs import FEATURE_SUFFIXES, write_features

    check_suffix(output, FEATURE_SUFFIXES)
    ln.refuse_input(output, inputs)
    ln.check_output(output, force=force)
    pipeline = ln.Pipeline(preset, **stage_options(extractor, settings=settings))
    frame = ln.extract(inputs, pipeline.extractors, audio=audio, encoding=encoding, path=path, **run)
    failures = frame.attrs.pop("failures")
    write_features(frame, output, force=force)
    say(f"Wrote {counted(frame.shape[1] - 1, 'feature')} of {counted(len(frame), 'file')} to {output}")
    finish(failures)
