"""What an evaluation found."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from linernotes.interfaces.rows import Array, Task

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from linernotes.report.section import Section

METRIC_NAMES = {"accuracy": "Accuracy", "macro_f1": "Macro F1", "roc_auc": "ROC-AUC", "pr_auc": "PR-AUC"}


class Shown:
    """Sections as a notebook's output and as figures."""

    def sections(self) -> "Sequence[Section]":
        raise NotImplementedError

    def figures(self) -> "dict[str, Figure]":
        """Each plot as a Matplotlib figure, by name."""
        return {plot.name: plot.figure() for section in self.sections() for plot in section.plots}

    def _repr_html_(self) -> str:
        from linernotes.report.page import fragment

        return fragment(self.sections())


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Evaluation(Shown):
    """Held-out scores, each the mean over folds. `intervals` are 95%; `baseline` guesses the majority.

    `gains` has the headline metric as each stage is added. `scores` holds each track's held-out
    probabilities (NaN for a track that was never tested); it and `names` are not saved with a model.
    """

    task: Task
    tracks: int
    metrics: Mapping[str, float]
    folds: Sequence[Mapping[str, Any]]
    intervals: Mapping[str, Sequence[float]]
    baseline: Mapping[str, float]
    grouping: str
    pipeline: str
    tags: Sequence[str]
    per_tag: Mapping[str, Mapping[str, float | None]]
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
        """The metric that sums the task up."""
        return next(name for name in ("accuracy", "roc_auc", "macro_f1") if name in self.metrics)

    def to_dict(self) -> dict[str, Any]:
        """What `evaluate --json` prints."""
        return {
            f.name: getattr(self, f.name)
            for f in attrs.fields(Evaluation)
            if f.name not in ("scores", "names")
        }

    def sections(self) -> "Sequence[Section]":
        from linernotes.report.scores import evaluation_sections

        return evaluation_sections(self)

    def __repr__(self) -> str:
        scores = ", ".join(f"{name}={value:.3f}" for name, value in self.metrics.items())
        return f"Evaluation({scores}; {self.tracks} tracks, {self.grouping})"
