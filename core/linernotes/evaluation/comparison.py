"""What a comparison of pipelines found."""

import json
import os
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from linernotes.evaluation.paired import paired
from linernotes.evaluation.results import Evaluation, Shown
from linernotes.guard import writing
from linernotes.interfaces.rows import Array

if TYPE_CHECKING:
    from linernotes.report.section import Section

SUFFIXES = (".html", ".md", ".json")


@attrs.frozen(eq=False, repr=False)
class Comparison(Shown):
    """An evaluation for each pipeline, by name.

    `units` numbers each partition's test set. Seeds that share a test set are averaged before any
    statistic, as they are no new evidence about other music.
    """

    evaluations: Mapping[str, Evaluation]
    seeds: tuple[int, ...]
    units: tuple[int, ...]

    @property
    def first(self) -> Evaluation:
        return next(iter(self.evaluations.values()))

    @property
    def failures(self) -> Mapping[str, str]:
        return self.first.failures

    def scores(self, name: str, metric: str = "") -> Array:
        """A pipeline's score on each test set on which the metric is defined."""
        values = np.array(
            [fold[metric or self.first.headline] for fold in self.evaluations[name].folds], float
        )
        means = np.bincount(self.units, values) / np.bincount(self.units)
        return means[~np.isnan(means)]

    def deviation(self, name: str, metric: str = "") -> float | None:
        """The standard deviation of `scores`."""
        return paired(self.scores(name, metric))["deviation"]

    def difference(self, name: str, baseline: str, metric: str = "") -> dict[str, Any]:
        """One less another: `mean`, `deviation`, 95% t `interval`, sign-flip `p`, `wins`, `pairs`."""
        found = paired(self.scores(name, metric) - self.scores(baseline, metric))
        return {"pipeline": name, "baseline": baseline, "metric": metric or self.first.headline} | found

    def to_dict(self) -> dict[str, Any]:
        """What `compare --json` prints."""
        first = self.first
        return {
            "task": first.task,
            "tracks": first.tracks,
            "grouping": first.grouping,
            "seeds": list(self.seeds),
            "pipelines": [
                {"name": name, "deviations": {m: self.deviation(name, m) for m in first.metrics}}
                | each.to_dict()
                for name, each in self.evaluations.items()
            ],
            "differences": [
                self.difference(name, baseline, metric)
                for baseline, name in combinations(self.evaluations, 2)
                for metric in first.metrics
            ],
        }

    def to_markdown(self) -> str:
        from linernotes.report.markdown import markdown

        return markdown(self.sections())

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a page, Markdown or JSON, by the name's ending. `force` replaces a file that is not ours."""
        from linernotes.library.outputs import check_suffix
        from linernotes.report.page import write_page

        if (suffix := check_suffix(path, SUFFIXES)) == ".html":
            return write_page(path, "Comparison of pipelines", self.sections(), force)
        with writing(path, force=force) as temporary:
            text = self.to_markdown() if suffix == ".md" else json.dumps(self.to_dict())
            temporary.write_text(text + "\n", encoding="utf-8")

    def sections(self) -> "Sequence[Section]":
        from linernotes.report.comparison import comparison_sections

        return comparison_sections(self)

    def __repr__(self) -> str:
        metric = self.first.headline
        scores = ", ".join(f"{name}: {each.metrics[metric]:.3f}" for name, each in self.evaluations.items())
        return f"Comparison({metric} of {scores})"
