"""The candidates of `auto`, in the order in which they are tried, and the final fit."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.boosters import loads
from linernotes_plugins.classifiers.auto import views
from linernotes_plugins.classifiers.auto.blend import Blend
from linernotes_plugins.classifiers.auto.nearness import Nearness
from linernotes_plugins.classifiers.auto.products import Products, interacting
from linernotes_plugins.classifiers.auto.ridge import EXACT_ROWS, Ridge, Smoothing
from linernotes_plugins.classifiers.auto.selection import Selection, smoothest
from linernotes_plugins.classifiers.auto.tail import Tail, fit_tail
from linernotes_plugins.classifiers.auto.warp import Warp
from linernotes_plugins.classifiers.calibration import prior
from linernotes_plugins.classifiers.linear import Linear
from linernotes_plugins.classifiers.margins import Margins
from linernotes_plugins.classifiers.random_forest import RandomForest
from linernotes_plugins.classifiers.trees import Trees
from linernotes_plugins.classifiers.validation import Inner
from linernotes_plugins.classifiers.xgboost import grown_trees
from linernotes_plugins.weighters.bounded import ShapBounded, bounded
from linernotes_plugins.weighters.surrogate import Surrogate

if TYPE_CHECKING:
    from linernotes_plugins.classifiers.auto import Auto

# Up to this many rows, more inner folds are cheap and make the choices steadier.
SHORT_TABLE = 1_500
# Rows times columns times tags that the boosted trees may see, which bounds their time. Trees that would
# see under a quarter of the rows cannot keep up with a kernel that sees them all, and are not tried.
TREE_CELLS = 50_000_000
TREE_TAGS = 200
# Below this many rows, trees have too little to go on to be worth loading their library.
TREE_ROWS = 100


@attrs.define
class Search:
    """`train` holds warped columns. Whatever a candidate learns from labels, it learns again in each fold.

    `fitted_share` is the share of the rows that an inner fold trains on.
    """

    settings: Auto
    train: ln.Table
    context: ln.Context
    fitted_share: float = 1.0
    surrogates: dict[bytes, Surrogate] = attrs.field(factory=dict)

    def run(self, inner: Inner) -> tuple[Selection, Smoothing]:
        tried = self.settings.tries
        selection, guided = Selection(inner), "shap" in tried
        weigh: Callable[[ln.Table], ln.Array] = self.shap_weights if guided else _equal_weights
        name = "SHAP-weighted kernel" if guided else "kernel"
        start = Smoothing.usual(self.train)
        smoothing, judged = smoothest(inner, partial(self.ridge, _scaled, weigh), start)
        selection.offer(selection.record(name, partial(self.kernel, _scaled, weigh, smoothing), judged))
        if guided:
            selection.offer(
                selection.measure("kernel", partial(self.kernel, _scaled, _equal_weights, smoothing))
            )
        if "metric" in tried:
            for name, view in (
                ("focused kernel", views.focused),
                ("decorrelated kernel", views.decorrelated),
            ):
                # These are variations on the first, so any gain is enough.
                selection.offer(selection.measure(name, partial(self.kernel, view, weigh, smoothing)), 0.0)
        if "linear" in tried:
            selection.offer(selection.measure("linear model", self.linear, costly=True))
        if "composites" in tried:
            name, first = "products of features", self.train.take(inner.folds[0][0])
            if len(interacting(first.x, first.y)):
                selection.offer(
                    selection.measure(name, partial(Products.fit, context=self.context), costly=True)
                )
            else:
                selection.record(name, self.linear, None)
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
                own, judged = smoothest(inner, partial(self.ridge, _scaled, self.tree_weights), smoothing)
                fit = partial(self.kernel, _scaled, self.tree_weights, own)
                selection.offer(selection.record("TreeSHAP-weighted kernel", fit, judged))
        if "forest" in tried and affordable:
            selection.offer(selection.measure("forest", self.forest))
        return selection, smoothing

    def ridge(
        self,
        view: Callable[[ln.Table, ln.Array], views.View],
        weigh: Callable[[ln.Table], ln.Array],
        rows: ln.Table,
    ) -> Ridge:
        seen = view(rows, weigh(rows)).sharpened(self.settings.sharpness)
        return Ridge(rows, seen, len(self.train) <= EXACT_ROWS, self.context.seed)

    def kernel(
        self,
        view: Callable[[ln.Table, ln.Array], views.View],
        weigh: Callable[[ln.Table], ln.Array],
        smoothing: Smoothing,
        rows: ln.Table,
    ) -> Nearness:
        if rows is self.train:
            # Otherwise the last fit would shrink less than those on which it was calibrated, and be too sure.
            smoothing = attrs.evolve(smoothing, noise=smoothing.noise / self.fitted_share)
        return self.ridge(view, weigh, rows).model(smoothing)

    def linear(self, rows: ln.Table) -> Margins:
        return Linear().fit(rows, self.context)

    def trees(self, rows: ln.Table) -> Trees:
        surrogate = self.surrogate(rows)
        return attrs.evolve(Trees.of(grown_trees(surrogate.booster), rows), bias=surrogate.start)

    def forest(self, rows: ln.Table) -> Trees:
        """Its votes serve as scores, which calibration turns into log-odds. Big leaves explain quickly."""
        settings = RandomForest(trees=100, extra_trees=True, min_leaf=max(2, len(rows) // 200))
        return Trees(**attrs.asdict(settings.fit(rows, self.context)))

    def shap_weights(self, rows: ln.Table) -> ln.Array:
        return bounded(views.linear_importance(rows) ** self.settings.emphasis, self.settings.floor, 0)

    def tree_weights(self, rows: ln.Table) -> ln.Array:
        sample = rows.take(np.arange(0, len(rows), -(-len(rows) // 200)))
        return bounded(
            self.surrogate(rows).importance(sample, self.context.seed).overall, self.settings.floor, 0
        )

    def surrogate(self, rows: ln.Table) -> Surrogate:
        """The trees that `shap-bounded` ranks columns with, grown larger for a longer table."""
        if (key := rows.tracks.tobytes()) not in self.surrogates:
            most = max(1000, TREE_CELLS // (rows.x.shape[1] * len(rows.tags)))
            long = min(len(self.train), most) >= 5000
            columns = min(1.0, max(0.3, 20 / rows.x.shape[1]))
            settings = ShapBounded(
                rows=most, trees=100 if long else 50, depth=5 if long else 3, colsample=columns
            )
            self.surrogates[key] = settings.surrogate(rows, self.context.seed)
        return self.surrogates[key]


def fit_blend(settings: Auto, train: ln.Table, context: ln.Context) -> Blend:
    warp = Warp.fit(train.x)
    train = attrs.evolve(train, x=warp.apply(train.x))
    folds = settings.folds or (5 if len(train) <= SHORT_TABLE else 3)
    inner = Inner.of(train, context, folds)
    fitted = np.mean([len(fit) for fit, _ in inner.folds] or [len(train)]) / len(train)
    search = Search(settings, train, context, float(fitted))
    if not inner.folds:
        member = search.kernel(_scaled, _equal_weights, Smoothing(), train)
        summary = "too few tracks to compare classifiers or to calibrate on; used the kernel model"
        bias = prior(train.y, train.task)
        return Blend(train.task, warp, (member,), bias, Tail(bias), {"summary": summary})
    selection, smoothing = search.run(inner)
    assert selection.average is not None
    # One member's scores were calibrated already; an average of several is calibrated again.
    line = (selection.average.slope, selection.average.offset) if len(selection.shares) > 1 else (1.0, 0.0)
    slope, offset, tail = fit_tail(selection.average.margins, train.y[inner.held], train.task)
    held_out = inner.probabilities(tail.apply(selection.average.margins * slope + offset))
    members, bias, slope = [], line[1] * slope + offset, line[0] * slope
    for each in selection.candidates:
        if each.judged and (share := selection.shares.get(each.name)):
            members.append(each.fit(train).scaled(share * slope * each.judged.slope))
            bias += share * slope * each.judged.offset
    if kernels := [member for member in members if isinstance(member, Nearness)]:
        members = [Nearness.joined(kernels), *(m for m in members if not isinstance(m, Nearness))]
    analysis: dict[str, Any] = {
        "summary": _summary(selection),
        "candidates": selection.table(),
        "smoothing": attrs.asdict(smoothing),
    }
    for pairs in (member.pairs for member in members if isinstance(member, Products)):
        analysis["products"] = [" * ".join(train.names[j] for j in pair) for pair in pairs]
    return Blend(train.task, warp, tuple(members), bias, tail, analysis, held_out)


def _summary(selection: Selection) -> str:
    shares = sorted(selection.shares.items(), key=lambda item: -item[1])
    chosen = ", ".join(f"{name} ({share:.0%})" for name, share in shares)
    text = f"chose an average of {chosen}" if len(shares) > 1 else f"chose the {shares[0][0]}"
    if rest := [each.name for each in selection.candidates if each.name not in selection.shares]:
        text += f"; no clear gain from {', '.join(rest)}"
    if selection.skipped:
        text += f"; {selection.skipped}"
    if not selection.inner.grouped:
        text += "; too few groups for grouped inner folds, so probabilities may be too sure for new artists"
    return text


def _scaled(rows: ln.Table, weights: ln.Array) -> views.View:
    return views.View.of(rows.x, weights)


def _equal_weights(rows: ln.Table) -> ln.Array:
    return np.ones(rows.x.shape[1])
