"""How far held-out scores, and differences between them, can be trusted.

Groups, not tracks, are the independent units, so a bootstrap reweights whole groups. That shows the luck of
the test tracks only. The folds also train on one another's tracks, which can add as much variance again
(Bengio and Grandvalet, 2004) and which, as in Nadeau and Bengio (2003), no number of seeds takes away.
An interval allows less for that the better the model is; a difference always allows for all of it.
With few groups the bootstrap's own estimate is poor, so a share of the largest possible variance is
added. benchmarks/intervals.py measures the outcome.
"""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from linernotes.base.arrays import Array, known_mean
from linernotes.tasks.task import Task

DRAWS = 400
# The bootstrap has a quarter of the draws beyond this many labels.
MANY_LABELS = 500_000
# The largest possible variance weighs as much as this many groups. Chosen on simulated collections.
PRIOR_GROUPS = 2.0


@attrs.frozen(eq=False)
class HeldOut:
    """Predictions for rows from models that did not see their groups: one pass over some folds.

    Attributes:
        y: The labels, rows by tags; NaN where one is unknown.
        predicted: Probabilities or values, rows by tags.
        chosen: The tags that the rows were given.
        groups: Each row's group, as a number from 0.
        folds: Each row's fold, as a number.
        share: The share of the collection that was tested on: 1 for cross-validation.
    """

    task: Task
    y: Array
    predicted: Array
    chosen: Array
    groups: Array
    folds: Array
    share: float = 1.0

    def by_tag(self, rows: Array | slice = slice(None)) -> dict[str, Array]:
        """Return each tag's metrics over some of the rows."""
        y = self.y[rows]
        found = self.task.by_tag(y, self.predicted[rows], self.chosen[rows], np.ones((1, len(y))))
        return {name: values[0] for name, values in found.items()}

    def roc_auc(self) -> Array:
        """Return each tag's ROC-AUC as a mean over the folds by their size.

        Ranking across folds would count it against a model that the folds' shares of a tag differ.
        """
        numbers, sizes = np.unique(self.folds, return_counts=True)
        each = np.array([self.by_tag(self.folds == fold)["roc_auc"] for fold in numbers])
        return known_mean(each * sizes[:, None], 0) / known_mean(0 * each + sizes[:, None], 0)

    def within_folds(self) -> float:
        """Return Pearson's r with each fold's mean prediction taken away.

        A fold with high values trains on low ones, which pulls a weak model's pooled r below zero. The gap
        between the two figures counts as a further error.
        """
        centred = self.predicted.astype(np.float64)
        for fold in np.unique(self.folds):
            centred[self.folds == fold] -= centred[self.folds == fold].mean(axis=0)
        return float(self.task.measures(self.y, centred, self.chosen)["pearson"][0])


@attrs.frozen
class _Scale:
    """A scale on which a metric's variance hardly depends on its value; `variance` is that for one unit."""

    to: Callable[[Any], Any]
    back: Callable[[Any], Any]
    variance: float


_SHARE = _Scale(
    lambda p: np.arcsin(np.sqrt(np.clip(p, 0, 1))), lambda a: np.sin(np.clip(a, 0, np.pi / 2)) ** 2, 0.25
)
_SCALES = {
    "roc_auc": attrs.evolve(_SHARE, variance=1 / 12),
    "r2": _Scale(
        lambda r2: -np.log(np.maximum(1 - r2, 1e-12)), lambda a: 1 - np.exp(-np.maximum(a, -20)), 2.0
    ),
    "pearson": _Scale(lambda r: np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12)), np.tanh, 1.0),
    "mae": _Scale(lambda error: np.log(np.maximum(error, 1e-300)), lambda a: np.exp(np.minimum(a, 700)), 1.0),
}


@attrs.frozen(eq=False)
class Estimate:
    """One metric's held-out `value`, with its bootstrap `draws` as passes by draws.

    `groups` and `tracks` count, for each tag, the equal units that the metric rests on. `explained` is how
    much of the labels the model accounts for: the more, the less it hangs on which tracks trained it.
    """

    metric: str
    value: float
    draws: Array
    groups: Array
    tracks: Array
    share: float
    explained: float = 0.0

    def interval(self) -> list[float]:
        """Return the ends of the 95% interval."""
        scale, share = _SCALES.get(self.metric, _SHARE), self.share * (1 - self.explained)
        tags, prior = len(self.groups), PRIOR_GROUPS / (PRIOR_GROUPS + self.groups) / self.groups
        least = scale.variance * (1 / self.tracks).sum() / tags**2 * (scale.back is _SHARE.back)
        added = (1 + share) * scale.variance * prior.sum() / tags**2
        variance = max(self._variance(scale.to(self.draws), share), (1 + share) * least) + added
        half, low, high = 1.96 * np.sqrt(variance), self.value, self.value
        if scale.back is _SHARE.back:
            # A share with no error yet may have had half of one.
            step = 0.5 * (1 / self.groups).mean() / np.sqrt(tags)
            low, high = min(low, 1 - step), max(high, step)
        return [float(scale.back(scale.to(low) - half)), float(scale.back(scale.to(high) + half))]

    def less(self, other: "Estimate") -> dict[str, Any]:
        """Subtract an estimate on the same rows, giving the `mean`, its 95% `interval`, and `p`."""
        from scipy.special import stdtr, stdtrit

        freedom = self._freedom()
        mean, error = self.value - other.value, np.sqrt(self._variance(self.draws - other.draws, self.share))
        half, p = float(stdtrit(freedom, 0.975) * error), 2 * stdtr(freedom, -abs(mean) / max(error, 1e-12))
        return {"mean": mean, "interval": [mean - half, mean + half], "p": float(p)}

    def _variance(self, draws: Array, share: float) -> float:
        """With n units, a Bayesian bootstrap's variance is (n - 1) / (n + 1) of the true one."""
        small = np.average((self.groups + 1) / np.maximum(self.groups - 1, 0.5), weights=1 / self.groups)
        return float(small * (np.nanvar(draws.mean(axis=0)) + share * np.nanvar(draws, axis=1).mean()))

    def _freedom(self) -> float:
        """Satterthwaite's degrees of freedom for a mean over tags."""
        return float(
            (1 / self.groups).sum() ** 2 / (1 / self.groups**2 / np.maximum(self.groups - 1, 1)).sum()
        )


def estimates(passes: Sequence[HeldOut]) -> dict[str, Estimate]:
    """Estimate each metric that is defined, from one pass over the folds or from one for each seed.

    The draws depend on the groups alone, so estimates for the same rows can be compared with `less`.
    """
    first = passes[0]
    count = DRAWS if first.y.size < MANY_LABELS else DRAWS // 4
    weights = np.random.default_rng(0).exponential(
        size=(count + 1, max(each.groups.max() for each in passes) + 1)
    )
    weights[0] = 1
    drawn = [
        each.task.measures(each.y, each.predicted, each.chosen, weights[:, each.groups]) for each in passes
    ]
    found = {}
    for metric in drawn[0]:
        draws = np.array([each[metric] for each in drawn])
        if metric == "pearson":
            fisher = _SCALES[metric].to
            shift = np.nan_to_num(fisher([[each.within_folds()] for each in passes]) - fisher(draws[:, :1]))
            noise = np.random.default_rng(1).normal(size=count)
            draws[:, 1:] = np.tanh(fisher(draws[:, 1:]) + shift * noise)
        values = [known_mean(each.roc_auc(), 0) for each in passes] if metric == "roc_auc" else draws[:, 0]
        if not np.isnan(value := known_mean(np.array(values), 0)):
            groups, tracks = (_units(first, metric, each) for each in (first.groups, np.arange(len(first.y))))
            found[metric] = Estimate(
                metric, float(value), draws[~np.isnan(draws[:, 0]), 1:], groups, tracks, first.share
            )
    skill = 2 * found["roc_auc"].value - 1 if "roc_auc" in found else 0.0
    return {metric: attrs.evolve(each, explained=max(skill, 0) ** 2) for metric, each in found.items()}


def _units(held: HeldOut, metric: str, groups: Array) -> Array:
    """For each tag that a metric averages, how many equal groups would tell as much (Kish, 1965)."""

    def effective(rows: Array) -> Array:
        sizes = np.array(
            [np.bincount(groups[column], minlength=groups.max() + 1) for column in rows.T], float
        )
        return sizes.sum(axis=1) ** 2 / np.maximum(np.square(sizes).sum(axis=1), 1)

    # Several numbers of one track err together, so they count once.
    if metric == "accuracy" or held.task.numeric:
        return effective(~np.isnan(held.y)).min(keepdims=True).clip(1)
    having, lacking = effective(held.y == 1), effective(held.y == 0)
    used = (having > 0) & (lacking > 0)
    units = having * lacking / np.maximum(having + lacking, 1) if metric == "roc_auc" else having
    return np.maximum(units[used], 1) if used.any() else np.ones(1)
