"""`linernotes tag`."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import linernotes as ln
from linernotes.base.errors import counted
from linernotes.base.guard import check_suffix
from linernotes.cli.display import quoted, say, say_json, tell
from linernotes.cli.options import (
    Audio,
    BreakLinks,
    Encoding,
    Force,
    Inputs,
    Json,
    PathColumn,
    Precision,
    Separator,
)
from linernotes.library.settings import check_field, field_for
from linernotes.model.tagged import Tagged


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
    min_score: Annotated[float | None, Option(help="Accept every tag from this score on instead.")] = None,
    precision: Precision = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Let --write go ahead without asking.")] = False,
    break_links: BreakLinks = False,
) -> None:
    """Tag files, folders, the rows of a feature table, or the unlabelled rows of a label file."""
    if output:
        from linernotes.library.outputs import RESULT_SUFFIXES, check_results, write_results

        check_suffix(output, RESULT_SUFFIXES)
        ln.refuse_input(output, [model_file, *inputs])
    if write:
        check_field(field)
    elif replace or yes or break_links or field:
        raise ln.LinernotesError("--field, --replace, --break-links and --yes are for --write. Add it too.")
    model = ln.load(model_file)
    if output:
        check_results(output, model.tags, force)
    if write and model.task.numeric:
        raise ln.LinernotesError("--write stores tags, and this model gives numbers. Write a table with -o.")
    if write:
        field = field or field_for(model.target)
    counts: Counter[bool] = Counter()
    stream = model.stream(
        inputs,
        explain=explain,
        timeline=timeline,
        min_score=min_score,
        precision=precision,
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
        if min_score is None:
            options = {"--field": field, "--audio": audio, "--target": target, "--path": path}
            options |= {"--encoding": encoding, "--separator": separator}
            again = [part for pair in options.items() if pair[1] for part in pair]
            again += ["--replace"] * replace + ["--break-links"] * break_links
            _say_why_so_few(model, results, plan, [model_file, *inputs, "--write", *again])
    raise typer.Exit(status)


def _say_why_so_few(
    model: "ln.Model", results: Iterable[Tagged], plan: "ln.TagPlan", given: list[Any]
) -> None:
    """When most of the tracks that could take a tag get none, as happens with few labels."""
    from linernotes.report.acceptance import advice, suggestion

    scores = [max(each.scores.values()) for each in results if plan.skipped.get(each.path) == "uncertain"]
    if len(scores) > len(plan.changes):
        least, expected = suggestion(model, scores)
        tell(f"{counted(len(scores), 'file')} got no tag that is sure enough to accept.")
        for sentence in advice(model):
            tell(sentence)
        tell(
            f"To write less sure tags too: linernotes tag {' '.join(map(quoted, map(str, given)))} "
            f"--min-score {least:g}"
        )
        tell(f"{expected}.")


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
    say(f"{result.path}: {_answer(result)}")
    if result.unfamiliar:
        say("  This track is unlike anything that the model was trained on, so treat its tags with care.")
    if result.analysed:
        say(f"  Heard: {result.analysed}.")
    for tag, reasons in (result.reasons or {}).items():
        _say_reasons(result, tag, reasons)
    if result.nearest:
        say(
            "  Nearest training tracks:",
            *(f"    {near['track']} ({_labels(near) or 'no tag'})" for near in result.nearest),
        )
    for labels, stretch in groupby(result.timeline or (), _labels):
        windows = list(stretch)
        say(
            f"  {_clock(windows[0]['start'])} to {_clock(windows[-1]['end'])}  {labels or 'none of the tags'}"
        )
    if result.reasons or result.timeline:
        say()


def _answer(result: Tagged) -> str:
    if result.values is not None:
        ranges = zip(result.values.items(), (result.intervals or {}).values())
        return ", ".join(
            f"{name} {value:.4g} (90%: {low:.4g} to {high:.4g})" for (name, value), (low, high) in ranges
        )
    tags = (
        f"{tag} ({result.scores[tag]:.0%}{'' if tag in result.accepted else ', not accepted'})"
        for tag in result.tags
    )
    return ", ".join(tags) or "none of the tags"


def _labels(entry: Mapping[str, Any]) -> str:
    return ", ".join(
        [*sorted(entry.get("tags", ())), *(f"{k} {v:.4g}" for k, v in entry.get("values", {}).items())]
    )


def _say_reasons(result: Tagged, tag: str, reasons: Sequence["ln.Reason"]) -> None:
    account = (result.attribution or {})[tag]
    given = "" if result.values or tag in result.tags else f", the closest at {result.scores[tag]:.0%}"
    # A value's unit may be small, and its strongest reason should still show two digits.
    largest = max((abs(each.contribution) for each in reasons), default=1) if result.values else 1
    digits = max(2, 1 - math.floor(math.log10(largest)))
    shown = f"+z.{digits}f"
    for heading, sign in zip(("Raising", "Lowering") if result.values else ("For", "Against"), (1, -1)):
        if lines := [
            f"    {r.contribution:{shown}}  {_worded(r)}" for r in reasons if r.contribution * sign > 0
        ]:
            say(f"  {heading} {tag}{given} ({account['scale']}):", *lines)
    # The rest takes up the rounding, so that the printed numbers add up.
    parts = [account["base"], *(each.contribution for each in reasons)]
    rest = round(account["score"], digits) - sum(round(part, digits) for part in parts)
    say(
        "  With those:" if reasons else f"  No one reason stands out for {tag}{given} ({account['scale']}):",
        f"    {account['base']:{shown}}  the base, for a typical training track",
        f"    {rest:{shown}}  the rest of the features",
        f"  = {account['score']:{shown}}  in all",
    )


def _worded(reason: "ln.Reason") -> str:
    """The number belongs to the whole idea, so that is named where the words leave it out."""
    text = (
        reason.text
        if reason.idea in reason.text or reason.idea == reason.feature
        else f"{reason.idea}: {reason.text}"
    )
    if not reason.where:
        return text
    return (
        f"{text}, clearest at {_clock(reason.where['start']).strip()}-{_clock(reason.where['end']).strip()}"
    )


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes:2}:{rest:02}"
