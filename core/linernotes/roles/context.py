"""What the core lends a stage while it fits: the seed, inner splits, the scorer and the workers."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any, Protocol, TypeVar

import attrs
import numpy as np
from threadpoolctl import threadpool_limits

from linernotes.base.arrays import Array, known_mean, pooled
from linernotes.base.errors import LinernotesError
from linernotes.roles.predictor import Predictor
from linernotes.roles.rows import Rows, Table
from linernotes.roles.tagwise import Tagwise, tag_sets
from linernotes.tasks.task import Score
from linernotes.workers.runtime import Runtime

T = TypeVar("T")
R = TypeVar("R")

# From this many rows on, one held-out part measures well enough.
ONE_SPLIT_ROWS = 20_000
# With fewer cells each, threads mostly wait for one another, and on a busy machine for ten times as long.
THREAD_CELLS = 200_000


class Learner(Protocol):
    """What a stage may ask of the pipeline's `Classifier`."""

    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def scale_sensitive(self) -> bool: ...
    def fit(self, train: Table, context: "Context") -> Predictor: ...
    def fit_final(self, train: Table, context: "Context") -> Predictor: ...


@attrs.frozen(kw_only=True, eq=False)
class Context:
    """What a stage may use while it fits. It all comes from the training rows; no test row reaches it.

    Attributes:
        runtime: The run's seed, workers and cancellation.
        classifier: The pipeline's classifier.
        metric: What choices should maximise; "auto" is the task's `headline`.
        valid: The validation rows of a pipeline with `validation="holdout"`, and of a tuning trial.
    """

    runtime: Runtime = attrs.field(factory=lambda: Runtime(jobs=1))
    classifier: Learner | None = None
    metric: str = "auto"
    valid: Table | None = None
    _threads: int | None = None

    @property
    def seed(self) -> int:
        """The seed for every random choice."""
        return self.runtime.seed

    @property
    def threads(self) -> int:
        """How many threads a library may use: 1 inside a worker, and for a classifier's small table."""
        return min(filter(None, (self._threads, self.runtime.cores)))

    def replace(self, *, seed: int | None = None, **changes: Any) -> "Context":
        """Return a copy with another seed or other fields."""
        runtime = self.runtime if seed is None else attrs.evolve(self.runtime, seed=seed % 2**31)
        changes.setdefault("runtime", runtime)
        return attrs.evolve(self, **changes)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Apply a function to each item, on the workers when this fit has them to itself."""
        return list(self.runtime.map(function, items))

    def folds(self, train: Rows, count: int = 3) -> list[tuple[Array, Array]]:
        """Return positions of (training, held-out) rows in grouped inner folds.

        A long table gets only one. Rows that are all of one group are split by track.
        """
        folds = train.folds(count, self.seed) or attrs.evolve(train, groups=train.tracks).folds(
            count, self.seed
        )
        if not folds:
            raise LinernotesError("One track is too few to validate a choice on. Label more tracks.")
        return folds[:1] if len(train) >= ONE_SPLIT_ROWS else folds

    def splits(self, train: Table, count: int = 3) -> list[tuple[Table, Table]]:
        """Return (training, held-out) tables for making a choice: the validation set, or else inner folds."""
        if self.valid is not None:
            return [(train, self.valid)]
        return [(train.take(fit), train.take(held)) for fit, held in self.folds(train, count)]

    def fit(self, train: Table, classifier: Learner | None = None, *, final: bool = False) -> Tagwise:
        """Fit a classifier, the pipeline's by default, even where a tag is on none or all of the rows.

        Tags that are known for different rows get a fit each, on their own rows.
        """
        classifier = classifier or self.classifier
        if classifier is None:
            raise LinernotesError("This stage needs a classifier to score its choices, and was given none.")
        method, parts = classifier.fit_final if final else classifier.fit, []
        constant = np.nan_to_num(known_mean(train.y.astype(np.float64), 0))
        for tags in tag_sets(train):
            self.runtime.check()
            valid = None if self.valid is None else self.valid.with_tags(tags)
            context = self.replace(valid=valid or None, threads=1 + train.x.size // THREAD_CELLS)
            with threadpool_limits(context.threads) if context.threads < self.threads else nullcontext():
                parts.append((tags, method(train.with_tags(tags), context)))
        held_out = None
        if final and self.valid is None and all(part.held_out is not None for _, part in parts):
            held_out = np.tile(constant, (len(train), 1))
            for tags, part in parts:
                held_out[np.ix_(~np.isnan(train.y[:, tags[0]]), tags)] = part.held_out
        return Tagwise(train.task, tuple(parts), constant, held_out)

    def measure(self, rows: Rows, proba: Array) -> Score:
        """Score the rows' predictions, pooled per track, by the pipeline's metric."""
        return rows.task.score(pooled(rows.y, rows.tracks), pooled(proba, rows.tracks), self.metric)

    def score(
        self,
        train: Table,
        *,
        change: Callable[[Table], Table] = lambda table: table,
        classifier: Learner | None = None,
        count: int = 3,
    ) -> Score:
        """Train on these columns and score: the mean over `splits`, with `change` applied to both sides."""
        scores = []
        for fit, held in self.splits(train, count):
            held = change(held)
            context = self if self.valid is None else self.replace(valid=held)
            scores.append(self.measure(held, context.fit(change(fit), classifier).predict_proba(held.x)))
        return Score.mean(scores)

    def out_of_fold(self, train: Table, classifier: Learner | None = None, count: int = 3) -> Array:
        """Predict each row from a fit that did not see its group; NaN for a row that is never held out."""
        proba = np.full(train.y.shape, np.nan)
        context = self.replace(valid=None)
        for fit, held in self.folds(train, count):
            proba[held] = context.fit(train.take(fit), classifier).predict_proba(train.x[held])
        return proba
