"""The XGBoost surrogate whose TreeSHAP values rank the columns."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np
from attrs.validators import deep_iterable, ge, gt, le, min_len

import linernotes as ln
from linernotes_plugins.boosters import library

SHARE: Any = attrs.validators.and_(ge(0), le(1))
SHARES: Any = deep_iterable(SHARE, min_len(1))
# Mean absolute SHAP values settle long before this many rows.
EXPLAINED_ROWS = 1000
CELLS_AT_ONCE = 20_000_000


def at_most(table: ln.Table, rows: int, seed: int) -> ln.Table:
    """The table, or a sample of its rows."""
    if len(table) <= rows:
        return table
    return table.take(np.sort(np.random.default_rng(seed).choice(len(table), rows, replace=False)))


@attrs.frozen(eq=False)
class Importance:
    """Mean absolute SHAP values: `overall` over rows and tags (equation 14), by column.

    `by_tag` (tags, columns) takes only each tag's own rows (equation 9); `counts` says how many there are.
    """

    overall: ln.Array
    by_tag: ln.Array
    counts: ln.Array

    @classmethod
    def of(cls, values: ln.Array, y: ln.Array) -> Importance:
        """From SHAP values of shape (rows, tags, columns)."""
        sizes, counts = np.abs(values), y.sum(axis=0)
        own = np.einsum("itj,it->tj", sizes, y, dtype=np.float64)
        return cls(sizes.mean(axis=(0, 1), dtype=np.float64), own / np.maximum(counts, 1)[:, None], counts)

    @classmethod
    def pooled(cls, parts: list[Importance], weights: list[int] | None = None) -> Importance:
        counts = np.sum([part.counts for part in parts], axis=0)
        own = np.sum([part.by_tag * part.counts[:, None] for part in parts], axis=0)
        overall = np.average([part.overall for part in parts], axis=0, weights=weights)
        return cls(overall, own / np.maximum(counts, 1)[:, None], counts)


def relative(importance: ln.Array) -> ln.Array:
    """Equation 15. Where no column matters, none matters less than another."""
    return importance / importance.max() if importance.any() else np.ones(len(importance))


@attrs.frozen(eq=False)
class Surrogate:
    """A booster, and the margins that it starts from."""

    booster: Any
    start: ln.Array
    task: ln.Task

    def predict_proba(self, x: ln.Array) -> ln.Array:
        margins = self.booster.predict(_matrix(x, self.start), output_margin=True)
        return ln.probabilities(margins.reshape(len(x), -1), self.task)

    def shap_values(self, x: ln.Array) -> ln.Array:
        """Exact path-dependent TreeSHAP, of shape (rows, tags, columns)."""
        values = self.booster.predict(_matrix(x, self.start), pred_contribs=True)
        return values.reshape(len(x), len(self.start), -1)[:, :, :-1]

    def importance(self, rows: ln.Table, seed: int) -> Importance:
        rows = at_most(rows, EXPLAINED_ROWS, seed)
        step = max(1, CELLS_AT_ONCE // (len(self.start) * rows.x.shape[1]))
        pieces = [(rows.x[at : at + step], rows.y[at : at + step]) for at in range(0, len(rows), step)]
        parts = [Importance.of(self.shap_values(x), y) for x, y in pieces]
        return Importance.pooled(parts, [len(x) for x, _ in pieces])

    def gains(self) -> ln.Array:
        """XGBoost's own importance: the mean gain of each column's splits."""
        found = self.booster.get_score(importance_type="gain")
        return np.array([found.get(f"f{j}", 0.0) for j in range(self.booster.num_features())])


def _matrix(x: ln.Array, start: ln.Array, label: ln.Array | None = None) -> Any:
    return library("xgboost").DMatrix(x, label=label, base_margin=np.tile(start, (len(x), 1)), nthread=1)


@attrs.frozen(kw_only=True)
class SurrogateWeighter(ln.Weighter):
    """The settings of the surrogate. It is fitted on at most `rows` rows."""

    trees: int = attrs.field(default=40, validator=ge(1))
    depth: int = attrs.field(default=3, validator=ge(1))
    rate: float = attrs.field(default=0.2, validator=[gt(0), le(1)])
    subsample: float = attrs.field(default=0.85, validator=[gt(0), le(1)])
    colsample: float = attrs.field(default=0.3, validator=[gt(0), le(1)])
    bins: int = attrs.field(default=32, validator=ge(2))
    rows: int = attrs.field(default=10_000, validator=ge(10))
    diagnostics: bool = True

    def surrogate(self, train: ln.Table, seed: int) -> Surrogate:
        xgboost = library("xgboost")
        train = at_most(train, self.rows, seed)
        # XGBoost's own starting margins are infinite for a tag that a fold lacks.
        start = ln.log_odds((train.y.sum(axis=0) + 0.5) / (len(train) + 1), train.task)
        settings: dict[str, Any] = {
            "max_depth": self.depth,
            "eta": self.rate,
            "subsample": self.subsample,
            "colsample_bytree": self.colsample,
            "max_bin": self.bins,
            "base_score": 0.5,
            "seed": seed,
            "nthread": 1,
        }
        if train.task == "multiclass":
            label, settings = (
                train.classes,
                settings | {"objective": "multi:softprob", "num_class": len(start)},
            )
        else:
            label, settings = train.y, settings | {"objective": "binary:logistic"}
        return Surrogate(
            xgboost.train(settings, _matrix(train.x, start, label), self.trees), start, train.task
        )
