"""The XGBoost surrogate whose TreeSHAP values rank the columns."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.boosters import library, xgboost_objective

# Mean absolute SHAP values settle long before this many rows.
EXPLAINED_ROWS = 1000
# SHAP values held at once: 80 MB.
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
    The equations are those of the SHAP-guided optimisation paper.
    """

    overall: ln.Array
    by_tag: ln.Array
    counts: ln.Array

    @classmethod
    def of(cls, values: ln.Array, members: ln.Array) -> Importance:
        """From SHAP values of shape (rows, tags, columns), and the rows' `task.members`."""
        sizes, counts = np.abs(values), members.sum(axis=0)
        own = np.einsum("itj,it->tj", sizes, members, dtype=np.float64)
        return cls(sizes.mean(axis=(0, 1), dtype=np.float64), own / np.maximum(counts, 1)[:, None], counts)

    @classmethod
    def pooled(cls, parts: list[Importance], weights: list[int] | None = None) -> Importance:
        counts = np.sum([part.counts for part in parts], axis=0)
        own = np.sum([part.by_tag * part.counts[:, None] for part in parts], axis=0)
        overall = np.average([part.overall for part in parts], axis=0, weights=weights)
        return cls(overall, own / np.maximum(counts, 1)[:, None], counts)


@attrs.frozen(eq=False)
class Surrogate:
    """A booster, and the margins that it starts from."""

    booster: Any
    start: ln.Array
    task: ln.Task

    def predict_proba(self, x: ln.Array) -> ln.Array:
        margins = self.booster.predict(_matrix(x, self.start), output_margin=True)
        return self.task.link(margins.reshape(len(x), -1))

    def shap_values(self, x: ln.Array) -> ln.Array:
        """Exact path-dependent TreeSHAP, of shape (rows, tags, columns)."""
        values = self.booster.predict(_matrix(x, self.start), pred_contribs=True)
        return values.reshape(len(x), len(self.start), -1)[:, :, :-1]

    def importance(self, rows: ln.Table, seed: int) -> Importance:
        rows = at_most(rows, EXPLAINED_ROWS, seed)
        step = max(1, CELLS_AT_ONCE // (len(self.start) * rows.x.shape[1]))
        members = self.task.members(rows.y)
        pieces = [(rows.x[at : at + step], members[at : at + step]) for at in range(0, len(rows), step)]
        parts = [Importance.of(self.shap_values(x), y) for x, y in pieces]
        return Importance.pooled(parts, [len(x) for x, _ in pieces])

    def gains(self) -> ln.Array:
        """XGBoost's own importance: the mean gain of each column's splits."""
        found = self.booster.get_score(importance_type="gain")
        return np.array([found.get(f"f{j}", 0.0) for j in range(self.booster.num_features())])


def _matrix(x: ln.Array, start: ln.Array, label: ln.Array | None = None) -> Any:
    return library("xgboost").DMatrix(x, label=label, base_margin=np.tile(start, (len(x), 1)), nthread=1)


def fit_surrogate(
    train: ln.Table,
    seed: int,
    *,
    trees: int = 40,
    depth: int = 3,
    rate: float = 0.2,
    subsample: float = 0.85,
    colsample: float = 0.3,
    bins: int = 32,
    rows: int = 10_000,
) -> Surrogate:
    """Grow small boosted trees on at most `rows` rows of the table, on one thread."""
    train = at_most(train, rows, seed)
    # XGBoost's own starting margins are infinite for a tag that a fold lacks.
    start = train.task.prior(train.y)
    objective, label = xgboost_objective(train)
    settings = objective | {
        "max_depth": depth,
        "eta": rate,
        "subsample": subsample,
        "colsample_bytree": colsample,
        "max_bin": bins,
        "base_score": 0.5,
        "seed": seed,
        "nthread": 1,
    }
    booster = library("xgboost").train(settings, _matrix(train.x, start, label), trees)
    return Surrogate(booster, start, train.task)
