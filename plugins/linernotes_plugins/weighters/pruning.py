"""Hard pruning by a priority score (equations 8 to 13)."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import ge, gt, le, max_len, min_len

import linernotes as ln
from linernotes_plugins.surrogate import Importance
from linernotes_plugins.weighters import diagnostics, sections
from linernotes_plugins.weighters.settings import SHARE, SHARES, SurrogateWeighter, relative
from linernotes_plugins.weighters.trials import Trials

# Equations 11 to 13. The paper does not list its other priority coefficients.
ALTERNATIVES: dict[str, tuple[Any, ...]] = {
    "protect": (10, 20, 30),
    "consensus": (0.6, 0.8, 1.0),
    "family_floor": (0.1, 0.25, 0.4),
    "priority": ((0.5, 0.3, 0.2), (0.34, 0.33, 0.33), (1.0, 0.0, 0.0)),
}


@attrs.frozen(kw_only=True)
class ShapPrune(SurrogateWeighter):
    """Drops the columns that SHAP finds weak throughout, as far as no tag's score suffers.

    `priority` weighs overall weakness, weakness across resamples and weakness across tags. A column is weak
    within the lowest `quantile`. Each tag's `protect` best columns stay, as does `family_floor` of each
    family. `sensitivity` also scores the alternatives to these settings, for the report alone.
    """

    name: ClassVar[str] = "shap-prune"

    priority: tuple[float, ...] = attrs.field(
        default=(0.5, 0.3, 0.2), validator=[SHARES, min_len(3), max_len(3)]
    )
    quantile: float = attrs.field(default=0.25, validator=[gt(0), le(1)])
    protect: int = attrs.field(default=20, validator=ge(0))
    resamples: int = attrs.field(default=5, validator=ge(2))
    consensus: float = attrs.field(default=0.8, validator=SHARE)
    family_floor: float = attrs.field(default=0.25, validator=SHARE)
    levels: tuple[float, ...] = attrs.field(default=(0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3), validator=SHARES)
    tolerance: float = attrs.field(default=0.005, validator=SHARE)
    tag_tolerance: float = attrs.field(default=0.02, validator=SHARE)
    folds: int = attrs.field(default=3, validator=ge(2))
    sensitivity: bool = False

    def fit(self, train: ln.Table, context: ln.Context) -> ln.Weights:
        trials = Trials(context.splits(train, self.folds), context)
        # Each split ranks on resamples of its own training rows, so its held-out rows are a fair test.
        rankings = [
            context.map(
                partial(self._explain, context.seed),
                enumerate(diagnostics.resample(fit, self.resamples, self.rows, context)),
            )
            for fit, _ in trials.splits
        ]
        runs = [run for split in rankings for run in split]
        families = diagnostics.families(train.features)
        level, tried = self._select(rankings, families, trials)
        weights = self.mask(self.removal_order(runs, families), level, len(families))
        importance, protected = Importance.pooled(runs).overall, int(self.protected(runs).sum())
        summary = f"kept {int(weights.sum())} of {len(weights)} columns; {protected} were protected by a tag"
        if not importance.any():
            summary = "the surrogate found no column useful, so all were left as they are"
        analysis = {"summary": summary, "level": level, "candidates": tried, "protected": protected}
        analysis |= {"priority": self.priorities(runs).tolist()}
        analysis |= diagnostics.describe(train.features, importance, weights)
        if self.diagnostics:
            fit, held = trials.splits[0]
            analysis |= diagnostics.check(self.surrogate(fit, context.seed), importance, fit, held, context)
            analysis["stability"] = diagnostics.stability(
                [run.overall for run in rankings[0]], train.features
            )
        if self.sensitivity:
            analysis["sensitivity"] = [
                {"setting": setting, "value": other.settings()[setting], "level": level, "candidates": tried}
                for setting, values in ALTERNATIVES.items()
                for other in [self.configure(**{setting: value}) for value in values]
                for level, tried in [other._select(rankings, families, trials)]
            ]
        return ln.Weights(weights, analysis)

    def sections(self, model: ln.Model) -> Sequence[ln.Section]:
        return sections.report(self.name, model, "SHAP importance", sections.level_search)

    def priorities(self, runs: list[Importance]) -> ln.Array:
        """Equation 8: the higher, the sooner a column goes."""
        pooled = Importance.pooled(runs)
        tags = pooled.by_tag[pooled.counts > 0]
        by_tag = self._weak(tags).mean(axis=0) if len(tags) else np.zeros(len(pooled.overall))
        return np.array(self.priority) @ [1 - relative(pooled.overall), self._weak_share(runs), by_tag]

    def protected(self, runs: list[Importance]) -> ln.Array:
        """The columns among the `protect` best of some tag. One that the tag never uses is not among them."""
        by_tag = Importance.pooled(runs).by_tag
        places = np.argsort(np.argsort(-by_tag, axis=1, kind="stable"), axis=1)
        return np.asarray(((places < self.protect) & (by_tag > 0)).any(axis=0))

    def removal_order(self, runs: list[Importance], families: Sequence[str]) -> list[int]:
        """The columns that may go: those that the resamples agree are weak, then the rest by priority."""
        overall = Importance.pooled(runs).overall
        if not overall.any():
            return []
        agreed = (self._weak_share(runs) >= self.consensus - 1e-9) & self._weak(overall)
        protected = self.protected(runs)
        spare = {name: n - math.ceil(self.family_floor * n - 1e-9) for name, n in Counter(families).items()}
        order = []
        for column in np.lexsort((-self.priorities(runs), ~agreed)).tolist():
            if not protected[column] and spare[families[column]]:
                spare[families[column]] -= 1
                order.append(column)
        return order

    @staticmethod
    def mask(order: list[int], level: float, columns: int) -> ln.Array:
        """1 for each column that stays at a level of pruning."""
        weights = np.ones(columns)
        weights[order[: min(int(level * columns + 1e-9), columns - 1)]] = 0
        return weights

    def accepts(self, whole: ln.Array, pruned: ln.Array) -> bool:
        """Whether the tags' scores, NaN where there is none, stay close to those of the whole table."""
        known = ~np.isnan(whole)
        lost = whole[known] - np.nan_to_num(pruned[known]) - 1e-12
        return bool(known.any() and lost.mean() <= self.tolerance and lost.max() <= self.tag_tolerance)

    def _weak(self, importance: ln.Array) -> ln.Array:
        return diagnostics.weak(importance, self.quantile)

    def _weak_share(self, runs: list[Importance]) -> ln.Array:
        return self._weak(np.array([run.overall for run in runs])).mean(axis=0)

    def _explain(self, seed: int, task: tuple[int, tuple[ln.Table, ln.Table]]) -> Importance:
        number, (fit, held) = task
        return self.surrogate(fit, seed + number).importance(held, seed)

    def _select(
        self, rankings: list[list[Importance]], families: Sequence[str], trials: Trials
    ) -> tuple[float, list[dict[str, Any]]]:
        levels, held = sorted({0.0, *self.levels}), trials.held
        orders = [self.removal_order(runs, families) for runs in rankings]
        masks = [[self.mask(order, level, len(families)) for order in orders] for level in levels]
        predictions = trials.predict(masks)
        scores = [
            held.task.tag_scores(ln.pooled(held.y, held.tracks), ln.pooled(proba, held.tracks))
            for proba in predictions
        ]
        tried: list[dict[str, Any]] = [
            {
                "level": level,
                "columns": float(np.sum(mask) / len(mask)),
                "score": float(np.nanmean(score)) if np.isfinite(score).any() else None,
                "tag_scores": [None if np.isnan(value) else value for value in score.tolist()],
                "accepted": level == 0 or self.accepts(scores[0], score),
            }
            | ({} if held.task.numeric else {"accuracy": trials.context.measure(held, proba).accuracy})
            for level, mask, proba, score in zip(levels, masks, predictions, scores)
        ]
        # Of the levels that the safeguards make equal, the lowest: no more was tested.
        return min((t for t in tried if t["accepted"]), key=lambda t: t["columns"])["level"], tried
