"""`linernotes tag`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import linernotes as ln
from linernotes.cli.display import say, say_json, tell
from linernotes.cli.options import Audio, BreakLinks, Encoding, Force, Inputs, Json, PathColumn, Separator
from linernotes.errors import counted
from linernotes.library.settings import MIN_SCORE, check_settings, field_for
from linernotes.tagging.tagged import Tagged


def tag(
    model_file: Annotated[Path, Argument(metavar="MODEL", help="A model file.")],
    inputs: Inputs,
    run: ln.RunOptions,
    explain: Annotated[bool, Option("--explain", help="Give the reasons for and against each tag.")] = False,
    timeline: Annotated[bool, Option("--timeline", help="Give each track's tags over time.")] = False,
    as_json: Json = False,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="Write .csv, .json(l), .parquet, .xlsx or .m3u playlists."
        ),
    ] = None,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="Tag a label file's rows in which this column is empty.")
    ] = None,
    audio: Audio = None,
    encoding: Encoding = None,
    path: PathColumn = None,
    separator: Separator = None,
    force: Force = False,
    write: Annotated[bool, Option("--write", help="Store the tags in the files, after a preview.")] = False,
    field: Annotated[
        str | None, Option(help="What --write fills: genre, mood or grouping.  [default: the model's target]")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Let --write replace a person's value.")] = False,
    min_score: Annotated[float, Option(help="Let --write skip tags with a lower score.")] = MIN_SCORE,
    yes: Annotated[bool, Option("--yes", "-y", help="Let --write go ahead without asking.")] = False,
    break_links: BreakLinks = False,
) -> None:
    """Tag files, folders, the rows of a feature table, or the unlabelled rows of a label file."""
    if output:
        from linernotes.library.outputs import RESULT_SUFFIXES, check_results, check_suffix, write_results

        check_suffix(output, RESULT_SUFFIXES)
        ln.refuse_input(output, [model_file, *inputs])
    if write:
        check_settings(field, min_score)
    elif replace or yes or break_links or field or min_score != MIN_SCORE:
        raise ln.LinernotesError(
            "--field, --replace, --min-score, --break-links and --yes are for --write. Add it too."
        )
    model = ln.load(model_file)
    if output:
        check_results(output, model.tags, force)
    if write:
        field = field or field_for(model.target)
    counts: Counter[bool] = Counter()
    stream = model.stream(
        inputs,
        explain=explain,
        timeline=timeline,
        audio=audio,
        target=target,
        encoding=encoding,
        path=path,
        separator=separator,
        **run,
    )
    results: Iterable[Tagged] = _shown(stream, counts, as_json, quiet=bool(output or write))
    if write:
        results = list(results)
    if output:
        write_results(results, output, model.tags, force=force)
        tell(f"Wrote the tags of {counted(counts[True], 'track')} to {output}")
    else:
        for _ in results:
            pass
    status = int(bool(counts[False]))
    if write:
        from linernotes.cli.write import carry_out

        tagged = (result for result in results if not result.error)
        plan = ln.plan_tags(
            tagged, field=field, replace=replace, min_score=min_score, break_links=break_links
        )
        status = max(status, carry_out(plan, yes))
    raise typer.Exit(status)


def _shown(results: Iterable[Tagged], counts: Counter[bool], as_json: bool, quiet: bool) -> Iterator[Tagged]:
    """Print and count the results as they pass. With no good one, raise, so that no output is replaced."""
    for result in results:
        counts[not result.error] += 1
        if as_json:
            say_json(result.to_dict())
        elif not (quiet or result.error):
            say_result(result)
        if (as_json or quiet) and "damaged" in result.analysed:
            tell(f"{result.path}: {result.analysed}.")
        if result.error:
            tell(f"Not tagged: {result.path}: {result.error}")
        yield result
    if not counts[True]:
        raise ln.LinernotesError("No file could be tagged." if counts else "The inputs hold no audio files.")
    if counts[False]:
        tell(f"{counts[False]:,} of {counts.total():,} files could not be tagged.")


def say_result(result: Tagged) -> None:
    tags = ", ".join(f"{tag} ({result.scores[tag]:.0%})" for tag in result.tags)
    say(f"{result.path}: {tags or 'none of the tags'}")
    if result.unfamiliar:
        say("  This track is unlike anything that the model was trained on, so treat its tags with care.")
    if result.analysed:
        say(f"  Heard: {result.analysed}.")
    for tag, reasons in (result.reasons or {}).items():
        scale = (result.attribution or {})[tag]["scale"]
        given = "" if tag in result.tags else f", the closest at {result.scores[tag]:.0%}"
        for heading, sign in (("For", 1), ("Against", -1)):
            if lines := [
                f"    {r.contribution:+.2f}  {r.text}" for r in reasons if r.contribution * sign > 0
            ]:
                say(f"  {heading} {tag}{given} ({scale}):", *lines)
    if result.nearest:
        say("  Nearest training tracks:")
        say(*(f"    {near['track']} ({', '.join(near['tags']) or 'no tag'})" for near in result.nearest))
    for given_tags, stretch in groupby(result.timeline or (), lambda window: sorted(window["tags"])):
        windows = list(stretch)
        span = f"{_clock(windows[0]['start'])} to {_clock(windows[-1]['end'])}"
        say(f"  {span}  {', '.join(given_tags) or 'none of the tags'}")
    if result.reasons or result.timeline:
        say()


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes:2}:{rest:02}"
