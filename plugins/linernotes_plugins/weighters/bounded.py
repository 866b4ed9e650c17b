"""Bounded weighting and validation-guided pruning (equations 14 to 24), and the two controls."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import ge

import linernotes as ln
from linernotes_plugins.surrogate import Surrogate
from linernotes_plugins.weighters import diagnostics, sections
from linernotes_plugins.weighters.settings import SHARES, SurrogateWeighter, relative
from linernotes_plugins.weighters.trials import Trials

# The paper's grids.
ALPHAS = (0.0, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
TAUS = (0.0, 0.01, 0.025, 0.05, 0.075, 0.1)


def bounded(importance: ln.Array, alpha: float, tau: float) -> ln.Array:
    """Equations 16 and 21: α + (1 − α)r, or 0 where r is under τ."""
    r = relative(importance)
    return np.where(r >= tau, alpha + (1 - alpha) * r, 0.0)


def best(tried: Sequence[dict[str, float]]) -> dict[str, float]:
    """The best score, then macro-F1, then the fewest columns (equation 23), then the weakest change."""
    return max(
        tried,
        key=lambda t: (round(t["score"], 12), round(t["macro_f1"], 12), -t["columns"], t["alpha"], -t["tau"]),
    )


@attrs.frozen(kw_only=True)
class ShapBounded(SurrogateWeighter):
    """Shrinks the columns that SHAP finds weak, and drops the weakest where validation supports it.

    α is chosen from `alphas`, then τ from `taus`; `joint` tries every pair. `resamples` more surrogates,
    each with its own seed, measure the ranking's stability; with 0, the inner folds' surrogates do.
    """

    name: ClassVar[str] = "shap-bounded"
    measure: ClassVar[str] = "SHAP importance"

    alphas: tuple[float, ...] = attrs.field(default=ALPHAS, validator=SHARES)
    taus: tuple[float, ...] = attrs.field(default=TAUS, validator=SHARES)
    joint: bool = False
    folds: int = attrs.field(default=3, validator=ge(2))
    resamples: int = attrs.field(default=0, validator=ge(0))

    def importance(self, surrogate: Surrogate, rows: ln.Table, seed: int) -> ln.Array:
        return surrogate.importance(rows, seed).overall

    def fit(self, train: ln.Table, context: ln.Context) -> ln.Weights:
        splits = context.splits(train, self.folds)
        surrogates, importances = zip(*self._rank(splits, context))
        importance = np.mean(importances, axis=0)
        sensitive = context.classifier is None or context.classifier.scale_sensitive
        alphas = self.alphas if sensitive and importance.any() else (1.0,)
        taus = self.taus if importance.any() else (0.0,)
        alpha, tau, tried = self._select(alphas, taus, importances, Trials(splits, context))
        weights = bounded(importance, alpha, tau)
        summary = f"α = {alpha:g}, τ = {tau:g}; kept {np.count_nonzero(weights)} of {len(weights)} columns"
        if not importance.any():
            summary = "the surrogate found no column useful, so all were left as they are"
        elif not sensitive:
            summary += "; weights cannot affect this classifier, so only pruning was tried"
        analysis = {"summary": summary, "alpha": alpha, "tau": tau, "candidates": tried}
        analysis |= diagnostics.describe(train.features, importance, weights)
        if self.diagnostics:
            if self.resamples > 1:
                resampled = diagnostics.resample(train, self.resamples, self.rows, context)
                importances = tuple(each for _, each in self._rank(resampled, context))
            analysis |= diagnostics.check(surrogates[0], importance, *splits[0], context)
            analysis["stability"] = diagnostics.stability(importances, train.features)
        return ln.Weights(weights, analysis)

    def sections(self, model: ln.Model) -> Sequence[ln.Section]:
        return sections.report(self.name, model, self.measure, sections.grid_search)

    def _rank(
        self, splits: list[tuple[ln.Table, ln.Table]], context: ln.Context
    ) -> list[tuple[Surrogate, ln.Array]]:
        return context.map(partial(self._rank_one, context.seed), enumerate(splits))

    def _rank_one(self, seed: int, task: tuple[int, tuple[ln.Table, ln.Table]]) -> tuple[Surrogate, ln.Array]:
        number, (fit, held) = task
        surrogate = self.surrogate(fit, seed + number)
        return surrogate, self.importance(surrogate, held, seed)

    def _select(
        self, alphas: Sequence[float], taus: Sequence[float], importances: Sequence[ln.Array], trials: Trials
    ) -> tuple[float, float, list[dict[str, float]]]:
        if len(alphas) == len(taus) == 1:
            return alphas[0], taus[0], []
        metric, task = trials.context.metric, trials.splits[0][0].task

        def attempt(pairs: list[tuple[float, float]]) -> list[dict[str, float]]:
            candidates = [[bounded(importance, *pair) for importance in importances] for pair in pairs]
            return [
                {
                    "alpha": alpha,
                    "tau": tau,
                    "score": score.plain(metric, task),
                    "macro_f1": score.macro_f1,
                    "columns": float(np.count_nonzero(weights) / len(weights)),
                }
                for (alpha, tau), weights, score in zip(pairs, candidates, trials.scores(candidates))
            ]

        tried = attempt([(alpha, tau) for alpha in alphas for tau in (taus if self.joint else [min(taus)])])
        if not self.joint:
            tried += attempt([(best(tried)["alpha"], tau) for tau in sorted(taus)[1:]])
        return best(tried)["alpha"], best(tried)["tau"], tried


@attrs.frozen(kw_only=True)
class XgboostImportance(ShapBounded):
    """A control for shap-bounded: the same procedure on XGBoost's own gain importance."""

    name: ClassVar[str] = "xgboost-importance"
    measure: ClassVar[str] = "XGBoost gain"

    def importance(self, surrogate: Surrogate, rows: ln.Table, seed: int) -> ln.Array:
        return surrogate.gains()


@attrs.frozen(kw_only=True)
class Shuffled(ShapBounded):
    """A control for shap-bounded: the very same weights, dealt to the columns at random."""

    name: ClassVar[str] = "shuffled"

    def fit(self, train: ln.Table, context: ln.Context) -> ln.Weights:
        guided = super().fit(train, context)
        weights = np.random.default_rng(context.seed).permutation(guided.values)
        analysis: dict[str, Any] = dict(guided.analysis)
        analysis |= diagnostics.describe(train.features, np.array(analysis["importance"]), weights)
        analysis["summary"] += "; the weights were then dealt to the columns at random"
        return ln.Weights(weights, analysis)
