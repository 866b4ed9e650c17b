"""`linernotes note-graph` and `linernotes note-thresholds`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import linernotes as ln
from linernotes_plugins.extractors.note_network.extractor import NoteNetwork
from linernotes_plugins.extractors.note_network.thresholds import PAPER_THRESHOLDS, threshold_scores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURES = (".png", ".svg", ".pdf")


def note_graph(
    track: Annotated[Path, Argument(metavar="AUDIO", help="An audio file.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help=".png, .svg, .pdf or .graphml")],
    segment: Annotated[int | None, Option(help="Only this 3 s segment, counted from 0.")] = None,
    threshold: Annotated[int, Option(help="Keep the moves made more often than this.")] = 0,
    sharps: Annotated[bool, Option("--sharps", help="Keep C# apart from C.")] = False,
    quarter_tones: Annotated[bool, Option("--quarter-tones", help="24 notes to the octave.")] = False,
    force: ln.Force = False,
) -> None:
    """Draw a track's note network, or write it as GraphML."""
    import networkx

    _check(output, (*PICTURES, ".graphml"), force)
    try:
        audio = ln.Audio.load(track)
    except ln.AudioError as error:
        raise ln.LinernotesError(f"{track}: {error}") from error
    extractor = NoteNetwork(sharps=sharps, quarter_tones=quarter_tones)
    if output.suffix.lower() in PICTURES:
        _save(extractor.picture(audio, segment=segment, threshold=threshold), output, force)
    else:
        with ln.writing(output, force=force) as draft:
            networkx.write_graphml(extractor.graph(audio, segment=segment, threshold=threshold), draft)


def note_thresholds(
    data: ln.Dataset,
    stages: dict[str, Any],
    run: ln.RunOptions,
    thresholds: Annotated[
        list[int] | None,
        Option("--threshold", "-t", help="A highest threshold to try.  [default: 0 to 10, 15, 20, 25, 30]"),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Also plot to a .png, .svg or .pdf file.")
    ] = None,
    force: ln.Force = False,
) -> None:
    """Score the note-network pipeline against its number of thresholds, on the same folds."""
    if output:
        _check(output, PICTURES, force)
    pipeline = ln.Pipeline("note-network", **stages)
    found = threshold_scores(data, thresholds or PAPER_THRESHOLDS, pipeline=pipeline, **run)
    print(found.comparison.to_markdown())
    if output:
        _save(found.plot().figure(), output, force)
    if any(evaluation.failures for evaluation in found.evaluations.values()):
        raise Exit(1)


def _check(output: Path, suffixes: tuple[str, ...], force: bool) -> None:
    if output.suffix.lower() not in suffixes:
        raise ln.LinernotesError(f"Cannot write {output}: its name must end in {', '.join(suffixes)}.")
    ln.check_output(output, force=force)


def _save(figure: Figure, output: Path, force: bool) -> None:
    with ln.writing(output, force=force) as draft:
        figure.savefig(draft, format=output.suffix[1:].lower(), dpi=150)
