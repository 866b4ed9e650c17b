"""The sections of a `Comparison`, which is called `found` here."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

from linernotes.base.plots import bars
from linernotes.base.section import Grid, Plot, Section
from linernotes.evaluation.score_sections import span
from linernotes.tasks.metrics import METRIC_NAMES


def comparison_sections(found: Any) -> list[Section]:
    return [_scores(found), _differences(found), _tags(found)]


def _scores(found: Any) -> Section:
    first = found.first

    def cell(name: str, metric: str) -> str:
        deviation = found.deviation(name, metric)
        return f"{found.evaluations[name].metrics[metric]:.3f}" + (
            "" if deviation is None else f" ± {deviation:.3f}"
        )

    rows = [[name, *(cell(name, metric) for metric in first.metrics)] for name in found.evaluations]
    about = (
        f"{first.tracks:,} tracks; {first.grouping}; seed{'s' * (len(found.seeds) > 1)} "
        f"{', '.join(map(str, found.seeds))}. Each score ± its deviation over "
        f"{max(found.units) + 1} test sets."
    )
    return Section(
        "Scores",
        [about, Grid(["Pipeline", *map(METRIC_NAMES.__getitem__, first.metrics)], rows), *first.notes],
    )


def _differences(found: Any) -> Section:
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
            ["Pipeline", "Against", metric, "95% interval", "Better on", "p"],
            rows,
            caption,
            folded,
        )

    differences = [found.difference(name, baseline) for name in others]
    blocks: list[str | Grid | Plot] = [grid(((baseline, name) for name in others), "Paired differences:")]
    if all(each["interval"][0] <= 0 <= each["interval"][1] for each in differences):
        blocks.append(
            f"No pipeline differs from {baseline} by more than the luck of these tracks could explain."
        )
    blocks.append(
        bars(
            "differences",
            f"Each pipeline less {baseline}, with the 95% interval.",
            others,
            [each["mean"] for each in differences],
            f"Difference in {metric}",
            intervals=[each["interval"] for each in differences],
        )
    )
    if len(others) > 1:
        blocks.append(grid(combinations(found.evaluations, 2), "Every pair", folded=True))
    return Section("Differences", blocks)


def _tags(found: Any) -> Section:
    tags, metric = found.first.tags, "r2" if found.first.task.numeric else "f1"
    rows = [[tag, *(each.per_tag[tag][metric] for each in found.evaluations.values())] for tag in tags]
    blocks = [
        Grid(["Tag", *found.evaluations], rows, f"{METRIC_NAMES[metric]} of each:", folded=len(tags) > 20)
    ]
    for name, each in found.evaluations.items():
        if each.confusion:
            counts = [[tag, *row] for tag, row in zip(tags, each.confusion)]
            blocks.append(
                Grid(["Label, tagged as", *tags], counts, f"Confusion matrix of {name}", folded=True)
            )
    return Section("Each tag", blocks)
