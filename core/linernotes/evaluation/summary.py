"""From the folds' outcomes to an evaluation."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from linernotes.base.arrays import Array, known_mean
from linernotes.base.errors import counted, some
from linernotes.data.grouping import NO_GROUPS
from linernotes.evaluation.partitions import Partition
from linernotes.evaluation.results import Evaluation
from linernotes.evaluation.runs import Outcome
from linernotes.fitting.alignment import Problem
from linernotes.tasks.metrics import METRIC_NAMES
from linernotes.tasks.uncertainty import Estimate, HeldOut, estimates

# An interval this wide, or a tag with fewer tracks, says next to nothing.
VAGUE, FEW_TRACKS = 0.5, 5


def passes(problem: Problem, parts: Sequence[Partition], outcomes: Sequence[Outcome]) -> list[HeldOut]:
    """The held-out predictions of each seed."""
    labels, found = problem.labels, []
    for seed in dict.fromkeys(part.seed for part in parts):
        own = [(part.test, outcome) for part, outcome in zip(parts, outcomes) if part.seed == seed]
        tested = np.concatenate([test for test, _ in own])
        predicted, chosen = (np.vstack([getattr(o, key) for _, o in own]) for key in ("predicted", "chosen"))
        folds = np.repeat(np.arange(len(own)), [len(test) for test, _ in own])
        share = len(tested) / len(labels)
        found.append(
            HeldOut(labels.task, labels.y[tested], predicted, chosen, labels.groups[tested], folds, share)
        )
    return found


def summarise(
    problem: Problem, parts: Sequence[Partition], outcomes: Sequence[Outcome], grouping: str
) -> tuple[Evaluation, dict[str, Estimate]]:
    """The evaluation, and the estimates by which it can be compared with another."""
    data, task, held = problem.data, problem.data.task, passes(problem, parts, outcomes)
    found = estimates(held)
    tested = np.concatenate([part.test for part in parts])
    y, every = data.y[tested], Outcome(*map(np.vstack, zip(*(attrs.astuple(each) for each in outcomes))))
    guesses = (
        np.tile(np.nan_to_num(known_mean(data.y[p.train].astype(float), 0)), (len(p.test), 1)) for p in parts
    )
    guessed = np.vstack(list(guesses))
    # Within a fold, one guess for all ranks no track above another.
    baseline = task.measures(y, guessed, task.decide(guessed)) | {"roc_auc": [0.5], "pearson": [0.0]}
    scores = np.full(data.y.shape, np.nan)
    scores[tested] = every.predicted
    numbers = np.repeat(np.arange(len(parts)), [len(part.test) for part in parts])
    per_tag = _per_tag(
        problem, HeldOut(task, y, every.predicted, every.chosen, tested, numbers), every, len(held)
    )
    intervals = {name: each.interval() for name, each in found.items()}
    counted_in = (every.chosen if task.exclusive else ~np.isnan(y)) & (not task.numeric)
    evaluation = Evaluation(
        task=task,
        tracks=len(data),
        metrics={name: each.value for name, each in found.items()},
        folds=[
            {"fold": part.name, "seed": part.seed, "train": len(part.train), "test": len(part.test)}
            | {name: _number(own[name][0]) for name in found}
            for part, each in zip(parts, outcomes)
            for own in [task.measures(data.y[part.test], each.predicted, each.chosen)]
        ],
        intervals=intervals,
        baseline={name: float(np.nan_to_num(baseline[name][0])) for name in found},
        grouping=grouping,
        pipeline=problem.pipeline.name,
        tags=list(data.tags),
        per_tag=per_tag,
        confusion=(y.T.astype(np.int64) @ every.chosen).tolist() if task.exclusive else None,
        calibration=_calibration(y[counted_in], every.predicted[counted_in]),
        unlabelled=data.unlabelled,
        notes=_notes(problem, per_tag, intervals),
        failures=dict(data.missing),
        scores=scores,
        names=data.names,
    )
    return evaluation, found


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _per_tag(problem: Problem, held: HeldOut, every: Outcome, seeds: int) -> dict[str, Any]:
    data, columns, known, true = problem.data, held.by_tag(), ~np.isnan(held.y), held.y == 1
    having = ~np.isnan(data.y) if data.task.numeric else data.y == 1
    counts = {}
    with np.errstate(invalid="ignore"):
        if data.task.numeric:
            inside = np.abs(held.predicted - held.y) <= every.half_widths
            columns |= {
                "half_width": every.half_widths.mean(axis=0),
                "coverage": inside.sum(0) / known.sum(0),
            }
        else:
            hits, given = (true & held.chosen).sum(axis=0), (held.chosen & known).sum(axis=0)
            columns = {"precision": hits / given, "recall": hits / true.sum(axis=0)} | columns
            columns["roc_auc"] = held.roc_auc()
            counts = {
                "accepted": (every.accepted & known).sum(0),
                "accepted_right": (every.accepted & true).sum(0),
            }
    return {
        tag: {
            "tracks": int(having[:, j].sum()),
            "groups": len(np.unique(problem.labels.groups[having[:, j]])),
        }
        | {name: _number(values[j]) for name, values in columns.items()}
        | {name: round(values[j] / seeds) for name, values in counts.items()}
        for j, tag in enumerate(data.tags)
    }


def _calibration(truth: Array, stated: Array) -> list[dict[str, float]]:
    bins = np.minimum((stated * 10).astype(int), 9)
    return [
        {
            "stated": float(stated[bins == k].mean()),
            "observed": float(truth[bins == k].mean()),
            "count": int((bins == k).sum()),
        }
        for k in np.unique(bins)
    ]


def _notes(problem: Problem, per_tag: dict[str, Any], intervals: Mapping[str, Sequence[float]]) -> list[str]:
    data, headline = problem.data, problem.data.task.headline
    notes = [] if any(data.groups) or data.folds or data.split else [NO_GROUPS]
    if headline in intervals and np.ptp(intervals[headline]) >= VAGUE:
        notes.append(
            f"With {counted(len(np.unique(problem.labels.groups[problem.fair])), 'group')}, these "
            f"tracks say next to nothing about the {METRIC_NAMES[headline]} on new "
            "music: go by the interval, not "
            "the score. Tracks by more artists would narrow it."
        )
    if unfair := int((~problem.fair).sum()):
        notes.append(
            f"{counted(unfair, 'track')} that a person picked from a model's results "
            "trained it, but are no fair "
            "sample and were not tested on."
        )
    if lonely := [tag for tag, found in per_tag.items() if found["groups"] == 1]:
        notes.append(
            f"All the tracks of {some(lonely)} are in one group, so it cannot be measured how well "
            f"{'that tag carries' if len(lonely) == 1 else 'those tags carry'} over to other music."
        )
    if few := [tag for tag, found in per_tag.items() if found["tracks"] < FEW_TRACKS and tag not in lonely]:
        notes.append(f"Too few tracks to measure reliably: {some(few)}.")
    if untested := [tag for tag, found in per_tag.items() if found.get("roc_auc", 0) is None]:
        notes.append(
            f"No test part has tracks both with and without {some(untested)}, so ROC-AUC leaves that out."
        )
    return notes
