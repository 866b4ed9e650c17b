"""Running optimizers over a classifier's search space."""

import json
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import attrs
import numpy as np

from linernotes.errors import LinernotesError, describe
from linernotes.evaluation.metrics import Score
from linernotes.interfaces.classifier import Choice, Classifier, Range
from linernotes.interfaces.optimizer import Optimizer, SearchOver
from linernotes.interfaces.rows import Array, Table
from linernotes.pipeline.context import Context

# A search ends after this many points in a row that decode to configurations it has already scored.
STALL_LIMIT = 500
FAILED_LOSS = 1e3


@attrs.frozen
class Trial:
    """One configuration's selection score, or the cause of its failure."""

    settings: Mapping[str, Any]
    score: Score | None = None
    error: str = ""
    analyses: tuple[Mapping[str, Any], ...] = ()

    @property
    def loss(self) -> float:
        return FAILED_LOSS if self.score is None else -self.score.value


def run_trial(train: Table, context: Context, settings: Mapping[str, Any]) -> Trial:
    assert context.classifier is not None
    try:
        classifier = context.classifier.configure(**settings)
        scores, analyses = [], []
        for fit, held in context.splits(train, classifier.tuning_folds)[: classifier.tuning_splits]:
            predictor = context.replace(valid=held).fit(fit, classifier)
            proba = predictor.predict_proba(held.x)
            if not np.isfinite(proba).all():
                raise LinernotesError("training diverged")
            scores.append(context.measure(held, proba))
            analyses.append(dict(predictor.inner.analysis) if predictor.inner else {})
        return Trial(settings, Score.mean(scores), analyses=tuple(analyses))
    except Exception as error:
        return Trial(settings, error=describe(error))


class Search:
    """The objective that one optimizer sees. It counts unique configurations and keeps their history."""

    def __init__(
        self, optimizer: Optimizer, space: Mapping[str, Range | Choice], train: Table, context: Context
    ):
        self.space, self.train, self.context = space, train, context
        self.budget = min(optimizer.budget, math.prod(dimension.size for dimension in space.values()))
        self.deadline = time.monotonic() + (optimizer.seconds or math.inf)
        self.trials: dict[str, Trial] = {}
        self.stalled = 0

    def __call__(self, points: Array) -> Array:
        decoded = [
            {
                name: dimension.decode(float(unit))
                for (name, dimension), unit in zip(self.space.items(), point)
            }
            for point in np.clip(np.nan_to_num(points), 0, 1)
        ]
        keys = [json.dumps(settings) for settings in decoded]
        fresh = {key: settings for key, settings in zip(keys, decoded) if key not in self.trials}
        self.stalled = 0 if fresh else self.stalled + max(len(keys), 1)
        todo = list(fresh)[: int(self.budget) - len(self.trials)]
        rivals = tuple(analysis for trial in self.trials.values() for analysis in trial.analyses)
        task = partial(run_trial, self.train, self.context.replace(rivals=rivals))
        for key, trial in zip(todo, self.context.runtime.map(task, [fresh[key] for key in todo])):
            self.trials[key] = trial
            if time.monotonic() > self.deadline:
                raise SearchOver
        if len(self.trials) >= self.budget or self.stalled >= STALL_LIMIT:
            raise SearchOver
        return np.array([self.trials[key].loss for key in keys])


def search(optimizer: Optimizer, train: Table, context: Context) -> list[Trial]:
    """The trials of one optimizer, in order."""
    assert context.classifier is not None
    space = context.classifier.search_space()
    objective = Search(optimizer, space, train, context)
    if space:
        with suppress(SearchOver):
            optimizer.minimize(objective, len(space), context.seed)
    return list(objective.trials.values())


def choose(classifier: Classifier, histories: Mapping[str, list[Trial]]) -> tuple[Classifier, dict[str, Any]]:
    """The classifier with the best settings that any optimizer found, and each one's analysis by name."""
    if not classifier.search_space():
        return classifier, {name: {"summary": f"{classifier.name} has nothing to tune"} for name in histories}
    trials = [trial for history in histories.values() for trial in history]
    best = min(
        trials, key=lambda trial: trial.loss, default=Trial({}, error="the optimizer proposed nothing")
    )
    if best.score is None:
        raise LinernotesError(f"No trial of {classifier.name} succeeded: {best.error}")
    shown = ", ".join(
        f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in best.settings.items()
    )
    analysis = {}
    for name, history in histories.items():
        chosen = any(trial is best for trial in history)
        analysis[name] = {
            "summary": f"{len(history)} trials; " + (f"chose {shown}" if chosen else "another optimizer won"),
            "chosen": chosen,
            "trials": [
                {"settings": t.settings, "selection_score": t.score and t.score.value, "error": t.error}
                for t in history
            ],
        }
    return classifier.configure(**best.settings), analysis
