"""What a task knows: its link, its loss, its metrics and its decisions."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from linernotes.base.arrays import Array, known_mean


@attrs.frozen
class Score:
    """A score that selects among candidates, and is never a result.

    Attributes:
        value: The pipeline's metric, higher being better, with ties broken by `log_loss`.
        accuracy: For a multi-label task, the share of right decisions at 0.5. Like `macro_f1` and
            `roc_auc`, it is 0 for a numeric task.
        log_loss: The mean of the task's `loss`.
        r2: The share of variance explained; 0 for tags.
    """

    value: float
    accuracy: float
    macro_f1: float
    roc_auc: float
    log_loss: float
    r2: float = 0.0

    @classmethod
    def mean(cls, scores: Sequence["Score"]) -> "Score":
        """Average each figure over several scores."""
        return cls(*np.mean([attrs.astuple(each) for each in scores], axis=0).tolist())

    def plain(self, metric: str, task: "Task") -> float:
        """Return the metric without the tie-break, for a stage that breaks ties in its own way."""
        return (
            -self.log_loss
            if metric == "log_loss"
            else getattr(self, task.headline if metric == "auto" else metric)
        )


class Task(str, ABC):
    """A kind of target: `ln.SINGLE_LABEL`, `ln.MULTI_LABEL` or `ln.NUMERIC`.

    A task equals its name, "multiclass", "multilabel" or "numeric", and is stored as that. Every array here
    is rows by tags; for a numeric task, a "tag" is one target column. A *margin* is a model's raw output,
    and a *prediction* is a probability, or a numeric task's value.

    Attributes:
        headline: The metric that sums the task up.
        scale: What margins, and so contributions, are measured in.
        exclusive: Whether every row has exactly one tag.
        numeric: Whether the targets are numbers, and not 0 or 1.
    """

    __slots__ = ()
    name: ClassVar[str]
    description: ClassVar[str]
    headline: ClassVar[str]
    # The metric by which tags are ranked in a report.
    tag_metric: ClassVar[str]
    scale: ClassVar[str] = "log-odds"
    exclusive: ClassVar[bool] = False
    numeric: ClassVar[bool] = False

    def __new__(cls, *_: object) -> Self:
        return super().__new__(cls, cls.name)

    @abstractmethod
    def link(self, margins: Array) -> Array:
        """Turn margins into predictions: by a softmax, by sigmoids, or not at all."""

    @abstractmethod
    def margins(self, predicted: Array) -> Array:
        """Turn predictions back into margins. A softmax's have a mean of 0 over the tags."""

    @abstractmethod
    def loss(self, y: Array, predicted: Array) -> Array:
        """Return each row's loss: log loss, or half the squared error; averaged over independent tags."""

    @abstractmethod
    def objective(self, y: Array, margins: Array) -> tuple[float, Array]:
        """Return the loss summed over rows and tags, and its gradient with respect to the margins."""

    @abstractmethod
    def curvature(self, predicted: Array) -> Array:
        """Return the second derivative of `objective` with respect to each margin."""

    @abstractmethod
    def prior(self, y: Array) -> Array:
        """Return each tag's margin for a model that knows only these labels."""

    @abstractmethod
    def decide(self, predicted: Array, thresholds: Array | float = 0.5) -> Array:
        """Return which tags each row is given. A numeric task gives all its values."""

    @abstractmethod
    def by_tag(self, y: Array, predicted: Array, chosen: Array, weights: Array) -> Mapping[str, Array]:
        """Return the metrics of each tag, as draws by tags, for row `weights` of draws by rows.

        A label that is NaN is unknown, and counts in no metric. A metric that is not defined is NaN.
        """

    def measures(
        self, y: Array, predicted: Array, chosen: Array, weights: Array | None = None
    ) -> dict[str, Array]:
        """Return the task's metrics, each with a value for every draw of `weights`. See `by_tag`."""
        found = self.by_tag(y, predicted, chosen, np.ones((1, len(y))) if weights is None else weights)
        return {{"f1": "macro_f1"}.get(name, name): known_mean(values, 1) for name, values in found.items()}

    def tag_scores(self, y: Array, predicted: Array) -> Array:
        """Return each tag's F1; or its ROC-AUC, where tags have no thresholds yet; or its R²."""
        return self.by_tag(y, predicted, self.decide(predicted), np.ones((1, len(y))))[self.tag_metric][0]

    def score(self, y: Array, predicted: Array, metric: str = "auto") -> Score:
        """Score predictions for a choice. The metric "auto" is the `headline`."""
        chosen, known = self.decide(predicted), ~np.isnan(y)
        found = {name: float(values[0]) for name, values in self.measures(y, predicted, chosen).items()}
        plain: dict[str, Any] = {"accuracy": (chosen == y)[known].mean() * (not self.numeric)} | found
        values = {
            name: float(np.nan_to_num(plain.get(name, 0), nan=0.5 * (name == "roc_auc")))
            for name in ("accuracy", "macro_f1", "roc_auc", "r2")
        }
        result = Score(0.0, **values, log_loss=float(self.loss(y, predicted).mean()))
        return attrs.evolve(
            result, value=result.plain(metric, self) - 1e-7 * result.log_loss * (metric != "log_loss")
        )

    def strata(self, y: Array) -> Array:
        """Return a 0/1 matrix of rows by the kinds of row that folds should share out evenly."""
        return (y == 1).astype(np.int8)

    def members(self, y: Array) -> Array:
        """Return which rows stand for each tag: those that have it, or the highest quarter of a number."""
        return y == 1

    def standardise(self, y: Array) -> tuple[Array, Array]:
        """Return the centre and spread by which targets are scaled for the stages: 0 and 1 for tags."""
        return np.zeros(y.shape[1]), np.ones(y.shape[1])
