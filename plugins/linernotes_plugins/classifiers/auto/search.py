"""The candidates of `auto`, in the order in which they are tried, and the final fit."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.boosters import loads
from linernotes_plugins.classifiers.auto import metrics
from linernotes_plugins.classifiers.auto.blend import Blend
from linernotes_plugins.classifiers.auto.interactions import MAX_PRODUCTS, Interactions
from linernotes_plugins.classifiers.auto.kernel_model import KernelModel
from linernotes_plugins.classifiers.auto.quantiles import NormalScores
from linernotes_plugins.classifiers.auto.ridge import EXACT_ROWS, Ridge, Smoothing
from linernotes_plugins.classifiers.auto.selection import Selection, tune_smoothing
from linernotes_plugins.classifiers.auto.tail import Tail, fit_tail
from linernotes_plugins.classifiers.forests import forest_trees, grow_forest
from linernotes_plugins.classifiers.linear_solver import fit_linear
from linernotes_plugins.classifiers.trees import Trees, xgboost_trees
from linernotes_plugins.classifiers.validation import InnerFolds
from linernotes_plugins.column_statistics import floored_weights, thinned
from linernotes_plugins.surrogate import Surrogate, fit_surrogate

# Up to this many rows, more inner folds are cheap and make the choices steadier.
SHORT_TABLE = 1_500
# Rows times columns times tags that the boosted trees may see, which bounds their time. Trees that would
# see under a quarter of the rows cannot keep up with a kernel that sees them all, and are not tried.
TREE_CELLS, TREE_TAGS, FEWEST_TREE_ROWS = 50_000_000, 200, 1_000
# Below this many rows, trees have too little to go on to be worth loading their library.
TREE_ROWS = 100
# The number and depth of boosted trees: a long table has the evidence for more.
SMALL_TREES, LARGE_TREES, LONG_TABLE = (50, 3), (100, 5), 5_000
# A tree sees the surrogate's usual share of the columns, or more where those would be too few.
TREE_COLUMN_SHARE, FEWEST_TREE_COLUMNS = 0.3, 20
# These keep TreeSHAP quick: the rows that rank the columns, and the size of the forest.
EXPLAINED_ROWS, FOREST_TREES, FOREST_LEAVES = 200, 100, 200


class Settings(Protocol):
    """What the search reads of the classifier, which describes them."""

    @property
    def tries(self) -> tuple[str, ...]: ...
    @property
    def folds(self) -> int | None: ...
    @property
    def sharpness(self) -> float: ...
    @property
    def emphasis(self) -> float: ...
    @property
    def floor(self) -> float: ...


@attrs.define
class Search:
    """`train` holds normal scores. Whatever a candidate learns from labels, it learns again in each fold.

    `fitted_share` is the share of the rows that an inner fold trains on.
    """

    settings: Settings
    train: ln.Table
    context: ln.Context
    fitted_share: float = 1.0
    surrogates: dict[bytes, Surrogate] = attrs.field(factory=dict)

    def run(self, inner: InnerFolds) -> tuple[Selection, Smoothing]:
        tried = self.settings.tries
        selection, guided = Selection(inner), "shap" in tried
        weigh: Callable[[ln.Table], ln.Array] = self.correlation_weights if guided else _equal_weights
        name = "correlation-weighted kernel" if guided else "kernel"
        start = Smoothing.usual(self.train)
        smoothing, scored = tune_smoothing(inner, partial(self.ridge, _scaled, weigh), start)
        selection.offer(selection.record(name, partial(self.kernel, _scaled, weigh, smoothing), scored))
        if guided:
            selection.offer(
                selection.measure("kernel", partial(self.kernel, _scaled, _equal_weights, smoothing))
            )
        if "metric" in tried:
            for name, metric in (
                ("focused kernel", metrics.focused),
                ("decorrelated kernel", metrics.decorrelated),
            ):
                # These are variations on the first, so any gain is enough.
                selection.offer(selection.measure(name, partial(self.kernel, metric, weigh, smoothing)), 0.0)
        if "linear" in tried:
            selection.offer(selection.measure("linear model", fit_linear, costly=True))
        if "composites" in tried:
            name, first = "products of features", self.train.take(inner.folds[0][0])
            if self.products(first).features():
                selection.offer(selection.measure(name, self.interactions, costly=True))
            else:
                selection.record(name, fit_linear, None)
        tags = len(self.train.tags)
        affordable = tags <= TREE_TAGS and self.train.x.size * tags <= 4 * TREE_CELLS
        wanted = "trees" in tried and affordable and len(self.train) >= TREE_ROWS
        if wanted and not loads("xgboost"):
            selection.skipped = (
                "boosted trees were not tried, as XGBoost does not load (macOS: brew install libomp)"
            )
        elif wanted:
            selection.offer(trees := selection.measure("boosted trees", self.trees, costly=True))
            if guided and trees.name in selection.shares:
                own, scored = tune_smoothing(
                    inner, partial(self.ridge, _scaled, self.tree_weights), smoothing
                )
                fit = partial(self.kernel, _scaled, self.tree_weights, own)
                selection.offer(selection.record("TreeSHAP-weighted kernel", fit, scored))
        if "forest" in tried and affordable:
            selection.offer(selection.measure("forest", self.forest))
        return selection, smoothing

    def ridge(
        self,
        metric: Callable[[ln.Table, ln.Array], metrics.Metric],
        weigh: Callable[[ln.Table], ln.Array],
        rows: ln.Table,
    ) -> Ridge:
        seen = metric(rows, weigh(rows)).sharpened(self.settings.sharpness)
        return Ridge(rows, seen, len(self.train) <= EXACT_ROWS, self.context.seed)

    def kernel(
        self,
        metric: Callable[[ln.Table, ln.Array], metrics.Metric],
        weigh: Callable[[ln.Table], ln.Array],
        smoothing: Smoothing,
        rows: ln.Table,
    ) -> KernelModel:
        if rows is self.train:
            # Otherwise the last fit would shrink less than those on which it was calibrated, and be too sure.
            smoothing = attrs.evolve(smoothing, noise=smoothing.noise / self.fitted_share)
        return self.ridge(metric, weigh, rows).model(smoothing)

    def products(self, rows: ln.Table) -> ln.Transform:
        constructor: ln.Constructor = ln.installed().get("constructor", "products")
        return constructor.configure(count=MAX_PRODUCTS).fit(rows, self.context)

    def interactions(self, rows: ln.Table) -> Interactions:
        return Interactions.fit(rows, self.products(rows))

    def trees(self, rows: ln.Table) -> Trees:
        surrogate = self.surrogate(rows)
        return attrs.evolve(Trees.of(xgboost_trees(surrogate.booster), rows), bias=surrogate.start)

    def forest(self, rows: ln.Table) -> Trees:
        """Its votes serve as scores, which calibration turns into margins. Big leaves explain quickly."""
        leaf = max(2, len(rows) // FOREST_LEAVES)
        forest = grow_forest(rows, self.context, trees=FOREST_TREES, extra_trees=True, min_leaf=leaf)
        return Trees.of(forest_trees(forest), rows)

    def correlation_weights(self, rows: ln.Table) -> ln.Array:
        weighter: ln.Weighter = ln.installed().get("weighter", "correlation")
        weighter = weighter.configure(emphasis=self.settings.emphasis, floor=self.settings.floor)
        return weighter.fit(rows, self.context).values

    def tree_weights(self, rows: ln.Table) -> ln.Array:
        sample = rows.take(thinned(np.arange(len(rows)), EXPLAINED_ROWS))
        importance = self.surrogate(rows).importance(sample, self.context.seed)
        return floored_weights(importance.overall, self.settings.floor)

    def surrogate(self, rows: ln.Table) -> Surrogate:
        """The trees that `shap-bounded` ranks columns with, grown larger for a longer table."""
        if (key := rows.tracks.tobytes()) not in self.surrogates:
            most = max(FEWEST_TREE_ROWS, TREE_CELLS // (rows.x.shape[1] * len(rows.tags)))
            trees, depth = LARGE_TREES if min(len(self.train), most) >= LONG_TABLE else SMALL_TREES
            columns = min(1.0, max(TREE_COLUMN_SHARE, FEWEST_TREE_COLUMNS / rows.x.shape[1]))
            self.surrogates[key] = fit_surrogate(
                rows, self.context.seed, rows=most, trees=trees, depth=depth, colsample=columns
            )
        return self.surrogates[key]


def fit_blend(settings: Settings, train: ln.Table, context: ln.Context) -> Blend:
    normaliser = NormalScores.fit(train.x)
    train = attrs.evolve(train, x=normaliser.apply(train.x))
    folds = settings.folds or (5 if len(train) <= SHORT_TABLE else 3)
    inner = InnerFolds.of(train, context, folds)
    fitted = np.mean([len(fit) for fit, _ in inner.folds] or [len(train)]) / len(train)
    search = Search(settings, train, context, float(fitted))
    if not inner.folds:
        member = search.kernel(_scaled, _equal_weights, Smoothing(), train)
        summary = "too few tracks to compare classifiers or to calibrate on; used the kernel model"
        bias = train.task.prior(train.y)
        return Blend(train.task, normaliser, (member,), bias, Tail(bias), {"summary": summary})
    selection, smoothing = search.run(inner)
    assert selection.average is not None
    # One member's scores were calibrated already; an average of several is calibrated again.
    line = (selection.average.slope, selection.average.offset) if len(selection.shares) > 1 else (1.0, 0.0)
    slope, offset, tail = fit_tail(selection.average.margins, train.y[inner.held], inner.units, train.task)
    held_out = inner.predictions(tail.apply(selection.average.margins * slope + offset))
    members, bias, slope = [], line[1] * slope + offset, line[0] * slope
    for each in selection.candidates:
        if each.scored and (share := selection.shares.get(each.name)):
            members.append(each.fit(train).scaled(share * slope * each.scored.slope))
            bias += share * slope * each.scored.offset
    if kernels := [member for member in members if isinstance(member, KernelModel)]:
        members = [KernelModel.joined(kernels), *(m for m in members if not isinstance(m, KernelModel))]
    analysis: dict[str, Any] = {
        "summary": _summary(selection),
        "candidates": selection.table(),
        "smoothing": attrs.asdict(smoothing),
    }
    for pairs in (member.pairs for member in members if isinstance(member, Interactions)):
        analysis["products"] = [" * ".join(train.names[j] for j in pair) for pair in pairs]
    return Blend(train.task, normaliser, tuple(members), bias, tail, analysis, held_out)


def _summary(selection: Selection) -> str:
    shares = sorted(selection.shares.items(), key=lambda item: -item[1])
    chosen = ", ".join(f"{name} ({share:.0%})" for name, share in shares)
    text = f"chose an average of {chosen}" if len(shares) > 1 else f"chose the {shares[0][0]}"
    if rest := [each.name for each in selection.candidates if each.name not in selection.shares]:
        text += f"; no clear gain from {', '.join(rest)}"
    if selection.skipped:
        text += f"; {selection.skipped}"
    if not selection.inner.grouped:
        text += "; too few groups for grouped inner folds, so predictions may be too sure for new artists"
    return text


def _scaled(rows: ln.Table, weights: ln.Array) -> metrics.Metric:
    return metrics.Metric.of(rows.x, weights)


def _equal_weights(rows: ln.Table) -> ln.Array:
    return np.ones(rows.x.shape[1])
