"""Running optimizers over a classifier's search space."""

import math
import time
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, count
from typing import Any

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.base.errors import Cancelled, LinernotesError, describe
from linernotes.roles.classifier import Classifier
from linernotes.roles.context import Context
from linernotes.roles.optimizer import Optimizer, SearchOver
from linernotes.roles.rows import Table
from linernotes.tasks.task import Score

# An optimizer starts afresh after this many points in a row that decode to configurations already scored.
STALL_LIMIT = 200
FRUITLESS_RESTARTS = 10
FAILED_LOSS = 1e3


@attrs.frozen
class Trial:
    """One configuration's selection score, or the cause of its failure."""

    settings: Mapping[str, Any]
    score: Score | None = None
    error: str = ""
    analyses: tuple[Mapping[str, Any], ...] = ()

    @property
    def value(self) -> float | None:
        return None if self.score is None else self.score.value

    @property
    def loss(self) -> float:
        return FAILED_LOSS if self.value is None else -self.value


def run_trial(
    untuned: Classifier,
    rivals: Sequence[Mapping[str, Any]],
    train: Table,
    folds: Sequence[tuple[Array, Array]],
    context: Context,
    settings: Mapping[str, Any],
) -> Trial:
    """Score the settings on these inner folds or, with none, on the validation set."""
    try:
        classifier = untuned.configure(**settings).for_trial(rivals)
        scores, analyses = [], []
        inner = ((train.take(fit), train.take(held)) for fit, held in folds)
        for fit, held in inner if folds else context.splits(train):
            predictor = context.replace(valid=held).fit(fit, classifier)
            proba = predictor.predict_proba(held.x)
            if not np.isfinite(proba).all():
                raise LinernotesError("training diverged")
            scores.append(context.measure(held, proba))
            analyses.append(dict(predictor.analysis))
        return Trial(settings, Score.mean(scores), analyses=tuple(analyses))
    except Cancelled:
        raise
    except Exception as error:
        return _failed(settings, describe(error))


def _failed(settings: Mapping[str, Any], cause: str) -> Trial:
    return Trial(settings, error=cause)


@attrs.frozen
class History:
    """One optimizer's trials in order, how many points it proposed, and why it stopped."""

    trials: list[Trial]
    proposals: int = 0
    ended: str = ""


class Search:
    """The objective that one optimizer sees. It counts unique configurations and keeps their history."""

    def __init__(self, optimizer: Optimizer, classifier: Classifier, train: Table, context: Context):
        self.classifier, self.space, self.train, self.context = (
            classifier,
            classifier.search_space(),
            train,
            context,
        )
        folds, used = classifier.tuning_folds, classifier.tuning_splits
        self.folds = context.folds(train, folds)[:used] if context.valid is None else []
        self.size = math.prod(dimension.size for dimension in self.space.values())
        self.budget = int(min(optimizer.budget, self.size))
        self.deadline = time.monotonic() + (optimizer.seconds or math.inf)
        self.trials: dict[str, Trial] = {}
        self.proposals = self.stalled = 0
        self.ended = ""

    def __call__(self, points: Array) -> Array:
        if self.ended:
            raise SearchOver
        decoded = [self._decode(point) for point in np.clip(np.nan_to_num(points), 0, 1)]
        keys = [repr(settings) for settings in decoded]
        fresh = {key: settings for key, settings in zip(keys, decoded) if key not in self.trials}
        self.proposals += len(keys)
        self.stalled = 0 if fresh else self.stalled + max(len(keys), 1)
        todo = list(fresh)[: self.budget - len(self.trials)]
        # Only earlier generations are rivals, so the result does not depend on the number of workers.
        rivals = tuple(analysis for trial in self.trials.values() for analysis in trial.analyses)
        task = partial(run_trial, self.classifier, rivals, self.train, self.folds, self.context)
        for trial, key in zip(self.context.runtime.map(task, [fresh[k] for k in todo], lost=_failed), todo):
            self.trials[key] = trial
            if time.monotonic() > self.deadline and any(each.score for each in self.trials.values()):
                self.ended = "the time ran out"
                raise SearchOver
        if len(self.trials) >= self.budget:
            self.ended = "the space was exhausted" if self.budget == self.size else "the budget was spent"
        if self.ended or self.stalled >= STALL_LIMIT:
            raise SearchOver
        return np.array([self.trials[key].loss for key in keys])

    def _decode(self, point: Array) -> dict[str, Any]:
        if np.shape(point) != (len(self.space),):
            raise LinernotesError(f"An optimizer must propose points of shape (points, {len(self.space)}).")
        return {name: part.decode(float(unit)) for (name, part), unit in zip(self.space.items(), point)}


def search(optimizer: Optimizer, classifier: Classifier, train: Table, context: Context) -> History:
    """Run one optimizer. When it circles among known configurations, restart it with another seed."""
    space = classifier.search_space()
    if not space:
        return History([])
    objective, fruitless = Search(optimizer, classifier, train, context), 0
    # With one seed for all, several optimizers would each score the same first generation.
    seed = context.seed + zlib.crc32(optimizer.name.encode())
    for restart in count():
        known, objective.stalled = len(objective.trials), 0
        with suppress(SearchOver):
            optimizer.minimize(objective, len(space), (seed + 1009 * restart) % 2**31)
        fruitless = 0 if len(objective.trials) > known else fruitless + 1
        if objective.ended or objective.stalled < STALL_LIMIT or fruitless == FRUITLESS_RESTARTS:
            break
    ended = objective.ended or "the optimizer proposed nothing new"
    return History(list(objective.trials.values()), objective.proposals, ended)


def choose(classifier: Classifier, histories: Mapping[str, History]) -> tuple[Classifier, dict[str, Any]]:
    """The classifier with the best settings that any optimizer found, and each one's analysis by name."""
    if not classifier.search_space():
        return classifier, {name: {"summary": f"{classifier.name} has nothing to tune"} for name in histories}
    trials = [trial for history in histories.values() for trial in history.trials]
    best = min(
        trials, key=lambda trial: trial.loss, default=Trial({}, error="the optimizer proposed nothing")
    )
    if best.score is None:
        raise LinernotesError(f"No trial of {classifier.name} succeeded: {best.error}")
    analysis = {name: _analysis(history, best) for name, history in histories.items()}
    return classifier.configure(**best.settings), analysis


def _better(a: Trial, b: Trial) -> Trial:
    return b if b.loss < a.loss else a


def _analysis(history: History, best: Trial) -> dict[str, Any]:
    trials = history.trials
    chosen, failed = any(trial is best for trial in trials), sum(trial.score is None for trial in trials)
    shown = ", ".join(
        f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in best.settings.items()
    )
    leaders = accumulate(trials, _better)
    return {
        "summary": f"{len(trials)} trials{f', {failed} failed' if failed else ''}; "
        + (f"chose {shown}" if chosen else "another optimizer did as well or better"),
        "chosen": chosen,
        "proposals": history.proposals,
        "ended": history.ended,
        "trials": [{"settings": t.settings, "selection_score": t.value, "error": t.error} for t in trials],
        "best_so_far": [trial.value for trial in leaders],
    }
