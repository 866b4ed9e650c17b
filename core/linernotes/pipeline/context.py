"""What the core lends a stage while it fits: the seed, inner splits, the scorer and the workers."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from typing import Any, TypeVar

import attrs
import numpy as np
from threadpoolctl import threadpool_limits

from linernotes.errors import LinernotesError
from linernotes.evaluation.metrics import Score, areas, decide, f1_scores, measures, pooled, score
from linernotes.interfaces.classifier import Classifier
from linernotes.interfaces.rows import Array, Prepared, Rows, Table
from linernotes.pipeline.partial import Partial, learnable, with_tags
from linernotes.pipeline.scaling import Scaler
from linernotes.workers.runtime import Runtime

T = TypeVar("T")
R = TypeVar("R")

# From this many rows on, one held-out part measures well enough.
ONE_SPLIT_ROWS = 20_000
# With fewer cells each, threads mostly wait for one another, and on a busy machine for ten times as long.
THREAD_CELLS = 200_000


@attrs.frozen(kw_only=True, eq=False)
class Context:
    """Everything here comes from the training rows; a test row never reaches it.

    `classifier` is the pipeline's. `valid` and `valid_items` are the validation rows of a pipeline with
    `validation="holdout"`, and of a tuning trial. `reference` gives a learned extractor's own tag
    probabilities from the table's columns, where it has a head. During tuning, `rivals` holds the
    `analysis` of each predictor of the earlier generations; otherwise it is None. `scalers` are those that
    scaled the table's columns, from left to right; a constructor finds their own units there.
    """

    runtime: Runtime = attrs.field(factory=lambda: Runtime(jobs=1))
    classifier: Classifier | None = None
    metric: str = "auto"
    valid: Table | None = None
    valid_items: Prepared | None = None
    reference: Callable[[Array], Array] | None = None
    rivals: tuple[Mapping[str, Any], ...] | None = None
    scalers: tuple[Scaler, ...] = ()
    _threads: int | None = None

    @property
    def seed(self) -> int:
        return self.runtime.seed

    @property
    def threads(self) -> int:
        """How many threads a library may use: 1 inside a worker, and for a classifier's small table."""
        return min(filter(None, (self._threads, self.runtime.cores)))

    def replace(self, *, seed: int | None = None, **changes: Any) -> "Context":
        """A copy with another seed or other fields."""
        runtime = self.runtime if seed is None else attrs.evolve(self.runtime, seed=seed % 2**31)
        changes.setdefault("runtime", runtime)
        return attrs.evolve(self, **changes)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """`function` of each item, on the workers when this fit has them to itself."""
        return list(self.runtime.map(function, items))

    def folds(self, train: Rows, count: int = 3) -> list[tuple[Array, Array]]:
        """Positions of grouped inner folds: only one for a long table, and by track for a single group."""
        folds = train.folds(count, self.seed) or attrs.evolve(train, groups=train.tracks).folds(
            count, self.seed
        )
        if not folds:
            raise LinernotesError("One track is too few to validate a choice on. Label more tracks.")
        return folds[:1] if len(train) >= ONE_SPLIT_ROWS else folds

    def splits(self, train: Table, count: int = 3) -> list[tuple[Table, Table]]:
        """(Training, held-out) tables for making a choice: the validation set, or else inner folds."""
        if self.valid is not None:
            return [(train, self.valid)]
        return [(train.take(fit), train.take(held)) for fit, held in self.folds(train, count)]

    def fit(self, train: Table, classifier: Classifier | None = None, *, final: bool = False) -> Partial:
        """Fit a classifier, the pipeline's by default, even where a tag is on none or all of the rows."""
        classifier = classifier or self.classifier
        if classifier is None:
            raise LinernotesError("This stage needs a classifier to score its choices, and was given none.")
        kept = learnable(train)
        valid = None if self.valid is None else with_tags(self.valid, kept)
        context = self.replace(valid=valid, threads=1 + train.x.size // THREAD_CELLS)
        method = classifier.fit_final if final else classifier.fit
        with threadpool_limits(context.threads) if context.threads < self.threads else nullcontext():
            inner = method(with_tags(train, kept), context) if kept.any() else None
        return Partial(inner, kept, train.y.mean(axis=0), train.task)

    def measure(self, rows: Rows, proba: Array) -> Score:
        """The score of the rows' probabilities, pooled per track."""
        return score(pooled(rows.y, rows.tracks), pooled(proba, rows.tracks), rows.task, self.metric)

    def measure_tags(self, rows: Rows, proba: Array) -> Array:
        """Each tag's F1, or its ROC-AUC for a multi-label task, which has no thresholds yet; NaN for none."""
        y, proba = pooled(rows.y, rows.tracks), pooled(proba, rows.tracks)
        if rows.task == "multilabel":
            return areas(y, proba, np.ones((1, len(y))))[0][0]
        return f1_scores(y, decide(proba, rows.task), np.ones((1, len(y))))[0]

    def resampled(self, rows: Rows, proba: Array, draws: int = 2000) -> Array:
        """Accuracy, or ROC-AUC for a multi-label task, in each draw of a stratified bootstrap of the tracks.

        A track's stratum is its rarest tag. The draws depend on the seed and the rows alone, so two sets
        of probabilities can be compared draw by draw.
        """
        y, proba = pooled(rows.y, rows.tracks), pooled(proba, rows.tracks)
        strata = np.where(y.any(axis=1), np.where(y, y.sum(axis=0), np.inf).argmin(axis=1), -1)
        random, weights = np.random.default_rng(self.seed), np.zeros((draws, len(y)))
        for stratum in np.unique(strata):
            members = np.flatnonzero(strata == stratum)
            picks = random.integers(len(members), size=(draws, len(members)))
            np.add.at(weights, (np.arange(draws)[:, None], members[picks]), 1)
        chosen = decide(proba, rows.task)
        if rows.task == "multiclass":
            return weights @ (y * chosen).any(axis=1) / len(y)
        return np.nan_to_num(measures(y, proba, chosen, rows.task, weights)["roc_auc"], nan=0.5)

    def score(
        self,
        train: Table,
        *,
        change: Callable[[Table], Table] = lambda table: table,
        classifier: Classifier | None = None,
        count: int = 3,
    ) -> Score:
        """Train on these columns and score: the mean over `splits`, with `change` applied to both sides."""
        scores = []
        for fit, held in self.splits(train, count):
            held = change(held)
            context = self if self.valid is None else self.replace(valid=held)
            scores.append(self.measure(held, context.fit(change(fit), classifier).predict_proba(held.x)))
        return Score.mean(scores)

    def out_of_fold(self, train: Table, classifier: Classifier | None = None, count: int = 3) -> Array:
        """Each row's probabilities from a fit that did not see its group; NaN for a row never held out."""
        proba = np.full(train.y.shape, np.nan)
        context = self.replace(valid=None)
        for fit, held in self.folds(train, count):
            proba[held] = context.fit(train.take(fit), classifier).predict_proba(train.x[held])
        return proba
