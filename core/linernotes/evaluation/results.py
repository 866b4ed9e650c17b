"""What an evaluation found."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from linernotes.base.arrays import Array
from linernotes.base.reportable import Reportable
from linernotes.base.section import Section
from linernotes.evaluation.score_sections import evaluation_sections
from linernotes.tasks.kinds import task_named
from linernotes.tasks.task import Task

# The keys of `evaluate --json`, and of the evaluation in a model file.
KEYS = (
    "task", "tracks", "metrics", "folds", "intervals", "baseline", "grouping", "pipeline", "tags", "per_tag",
    "confusion", "calibration", "gains", "unlabelled", "notes", "failures",
)  # fmt: skip


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Evaluation(Reportable):
    """A pipeline's scores on tracks that took no part in any fit or choice.

    Attributes:
        metrics: Each metric over all held-out tracks, by name.
        intervals: The two ends of each metric's 95% interval.
        baseline: The same metrics for a guess that never listens to a track.
        folds: Each fold's sizes and metrics.
        grouping: How the tracks were split, in words.
        per_tag: Each tag's counts and metrics; None where one is not defined.
        confusion: For a single-label task, counts of tracks by their label and the tag that they got.
        calibration: In bins, the probability that was stated and how often it came true.
        gains: The headline metric as each stage is added; only from `train`.
        notes: What limits these scores.
        failures: The cause for each file that was left out.
        scores: Each track's held-out probabilities or values; NaN for one that was never tested. This and the
            tracks' `names` are not saved with a model.
    """

    task: Task = attrs.field(converter=task_named)
    tracks: int
    metrics: Mapping[str, float]
    folds: Sequence[Mapping[str, Any]]
    intervals: Mapping[str, Sequence[float]]
    baseline: Mapping[str, float]
    grouping: str
    pipeline: str
    tags: Sequence[str]
    per_tag: Mapping[str, Mapping[str, Any]]
    confusion: Sequence[Sequence[int]] | None
    calibration: Sequence[Mapping[str, float]]
    gains: Sequence[Mapping[str, Any]] = ()
    unlabelled: int = 0
    notes: Sequence[str] = ()
    failures: Mapping[str, str] = attrs.field(factory=dict)
    scores: Array | None = None
    names: Sequence[str] = ()

    @property
    def headline(self) -> str:
        """The metric that sums the task up, or the first that could be measured."""
        return self.task.headline if self.task.headline in self.metrics else next(iter(self.metrics))

    def to_dict(self) -> dict[str, Any]:
        """Return what `evaluate --json` prints."""
        return {key: getattr(self, key) for key in KEYS}

    def sections(self) -> Sequence[Section]:
        return evaluation_sections(self)

    def __repr__(self) -> str:
        scores = ", ".join(f"{name}={value:.3f}" for name, value in self.metrics.items())
        return f"Evaluation({scores}; {self.tracks} tracks, {self.grouping})"
