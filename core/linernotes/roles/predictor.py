"""Fitted classifiers, and their accounts of a prediction."""

from abc import abstractmethod

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.roles.component import Fitted
from linernotes.tasks.kinds import task_named

PROBABILITY = "probability"


@attrs.frozen(eq=False)
class Attribution:
    """Each column's part in each score: `base` plus the sum of `values` over the columns is the score.

    Attributes:
        values: Rows by tags by columns.
        base: Rows by tags.
        scale: "probability", or the task's `scale`, on which the score is `task.margins` of the prediction.
            Those log-odds are the logit of a tag's probability for a multi-label task, and for a
            single-label task its log probability less the mean over all tags.
        method: How the parts were found, in a few words.
    """

    values: Array
    base: Array
    scale: str = "log-odds"
    method: str = "exact"

    @classmethod
    def of_margins(cls, values: Array, base: Array, task: str, method: str = "exact") -> "Attribution":
        """Make one from contributions to a model's margins, the inputs of `task.link`."""
        base, kind = np.broadcast_to(base, values.shape[:2]), task_named(task)
        if kind.exclusive:
            values = values - values.mean(axis=1, keepdims=True)
            base = base - base.mean(axis=1, keepdims=True)
        return cls(values, base, kind.scale, method)


class Predictor(Fitted):
    """A fitted classifier.

    Attributes:
        held_out: If it has scored its training rows out of fold, those predictions, with NaN for a row that
            it never held out. They spare the core further fits when it chooses thresholds and intervals.
    """

    held_out: Array | None = None

    @abstractmethod
    def predict_proba(self, x: Array) -> Array:
        """Return predictions of shape (rows, tags): probabilities, or a numeric task's values.

        For a single-label task, each row sums to 1.
        """

    def attribute(self, x: Array) -> Attribution | None:
        """Return each column's part in each score. With None, the core estimates Shapley values."""
        return None
