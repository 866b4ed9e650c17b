"""What a comparison of pipelines found."""

import json
import os
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.base.guard import check_suffix, writing
from linernotes.base.markdown import markdown
from linernotes.base.reportable import Reportable
from linernotes.base.section import Section
from linernotes.evaluation.comparison_sections import comparison_sections
from linernotes.evaluation.results import Evaluation
from linernotes.tasks.uncertainty import Estimate

SUFFIXES = (".html", ".md", ".json")


@attrs.frozen(eq=False, repr=False)
class Comparison(Reportable):
    """Pipelines' scores on the same partitions, and the differences between them.

    Attributes:
        evaluations: Each pipeline's, by name.
        seeds: The seeds that were run.
        units: Each partition's test set, as a number. Seeds share them where the data fixes the folds.
    """

    evaluations: Mapping[str, Evaluation]
    _estimates: Mapping[str, Mapping[str, Estimate]]
    seeds: tuple[int, ...]
    units: tuple[int, ...]

    @property
    def first(self) -> Evaluation:
        """The baseline's evaluation."""
        return next(iter(self.evaluations.values()))

    @property
    def failures(self) -> Mapping[str, str]:
        """The cause for each file that was left out, for all pipelines."""
        return self.first.failures

    def scores(self, name: str, metric: str = "") -> Array:
        """Return a pipeline's score on each test set on which the metric is defined."""
        return _defined(self._by_set(name, metric))

    def _by_set(self, name: str, metric: str) -> Array:
        values = np.array(
            [fold[metric or self.first.headline] for fold in self.evaluations[name].folds], float
        )
        return np.bincount(self.units, values) / np.bincount(self.units)

    def deviation(self, name: str, metric: str = "") -> float | None:
        """Return the standard deviation of `scores`; None for one test set."""
        return _deviation(self.scores(name, metric))

    def difference(self, name: str, baseline: str, metric: str = "") -> dict[str, Any]:
        """Test one pipeline's score less another's, allowing for the tracks that partitions share.

        Returns:
            The `mean` difference with its 95% `interval` and two-sided `p`; and of the `pairs` of test sets,
            the first pipeline's `wins` and the `deviation` of the differences.
        """
        metric = metric or self.first.headline
        by_set = _defined(self._by_set(name, metric) - self._by_set(baseline, metric))
        wins = by_set < 0 if metric == "mae" else by_set > 0
        return (
            {"pipeline": name, "baseline": baseline, "metric": metric}
            | {"pairs": len(by_set), "wins": int(wins.sum()), "deviation": _deviation(by_set)}
            | self._estimates[name][metric].less(self._estimates[baseline][metric])
        )

    def to_dict(self) -> dict[str, Any]:
        """Return what `compare --json` prints."""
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
        """Return the comparison's text and tables as Markdown."""
        return markdown(self.sections())

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a page, Markdown or JSON, by the name's ending. `force` replaces a file that is not ours."""
        from linernotes.base.page import write_page

        if (suffix := check_suffix(path, SUFFIXES)) == ".html":
            return write_page(path, "Comparison of pipelines", self.sections(), force)
        with writing(path, force=force) as temporary:
            text = self.to_markdown() if suffix == ".md" else json.dumps(self.to_dict())
            temporary.write_text(text + "\n", encoding="utf-8")

    def sections(self) -> Sequence[Section]:
        return comparison_sections(self)

    def __repr__(self) -> str:
        metric = self.first.headline
        scores = ", ".join(f"{name}: {each.metrics[metric]:.3f}" for name, each in self.evaluations.items())
        return f"Comparison({metric} of {scores})"


def _defined(values: Array) -> Array:
    return values[~np.isnan(values)]


def _deviation(values: Array) -> float | None:
    return float(values.std(ddof=1)) if len(values) > 1 else None
