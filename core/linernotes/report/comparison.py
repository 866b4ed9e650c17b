"""A comparison's sections."""

from collections.abc import Iterable
from itertools import combinations

from linernotes.evaluation.comparison import Comparison
from linernotes.evaluation.results import METRIC_NAMES
from linernotes.report.plots import bars
from linernotes.report.scores import span
from linernotes.report.section import Grid, Plot, Section


def comparison_sections(found: Comparison) -> list[Section]:
    return [_scores(found), _differences(found), _tags(found)]


def _scores(found: Comparison) -> Section:
    first = found.first

    def cell(name: str, metric: str) -> str:
        deviation = found.deviation(name, metric)
        return f"{found.scores(name, metric).mean():.3f}" + (
            "" if deviation is None else f" ± {deviation:.3f}"
        )

    rows = [[name, *(cell(name, metric) for metric in first.metrics)] for name in found.evaluations]
    about = (
        f"{first.tracks:,} tracks; {first.grouping}; seed{'s' * (len(found.seeds) > 1)} "
        f"{', '.join(map(str, found.seeds))}. Mean ± deviation over {max(found.units) + 1} test sets."
    )
    return Section(
        "Scores",
        [about, Grid(["Pipeline", *map(METRIC_NAMES.__getitem__, first.metrics)], rows), *first.notes],
    )


def _differences(found: Comparison) -> Section:
    baseline, *others = found.evaluations
    metric = METRIC_NAMES[found.first.headline]

    def grid(pairs: Iterable[tuple[str, str]], caption: str, folded: bool = False) -> Grid:
        rows = [
            [
                d["pipeline"],
                d["baseline"],
                d["mean"],
                span(d["interval"], "+"),
                f"{d['wins']} of {d['pairs']}",
                d["p"],
            ]
            for d in (found.difference(name, other) for other, name in pairs)
        ]
        return Grid(
            ["Pipeline", "Against", metric, "95% t interval", "Better on", "Sign-flip p"],
            rows,
            caption,
            folded,
        )

    differences = [found.difference(name, baseline) for name in others]
    pairs = differences[0]["pairs"]
    blocks: list[str | Grid | Plot] = [grid(((baseline, name) for name in others), "Paired differences:")]
    if pairs == 1:
        blocks.append(
            "One test set gives no interval. Use several folds, or several seeds with a random split."
        )
    else:
        floor = f" With {pairs} test sets, p cannot fall below {2 ** (1 - pairs):g}." if pairs < 6 else ""
        blocks.append(f"The partitions share tracks, so the intervals and p lean towards confidence.{floor}")
    blocks.append(
        bars(
            "differences",
            f"Each pipeline less {baseline}, with the 95% t interval.",
            others,
            [each["mean"] for each in differences],
            f"Difference in {metric}",
            intervals=[each["interval"] for each in differences],
        )
    )
    if len(others) > 1:
        blocks.append(grid(combinations(found.evaluations, 2), "Every pair", folded=True))
    return Section("Differences", blocks)


def _tags(found: Comparison) -> Section:
    tags = found.first.tags
    rows = [[tag, *(each.per_tag[tag]["f1"] for each in found.evaluations.values())] for tag in tags]
    blocks = [Grid(["Tag", *found.evaluations], rows, "F1 of each tag:", folded=len(tags) > 20)]
    for name, each in found.evaluations.items():
        if each.confusion:
            counts = [[tag, *row] for tag, row in zip(tags, each.confusion)]
            blocks.append(
                Grid(["Label, tagged as", *tags], counts, f"Confusion matrix of {name}", folded=True)
            )
    return Section("Each tag", blocks)
