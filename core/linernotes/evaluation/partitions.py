"""Which tracks train and which test."""

import logging
from collections.abc import Sequence
from typing import TypeAlias

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.base.errors import LinernotesError, counted, some
from linernotes.data.credits import credit_keys
from linernotes.fitting.alignment import Problem
from linernotes.roles.context import ONE_SPLIT_ROWS
from linernotes.tasks.folds import assign_folds, assign_parts

# A number of folds, or the shares of train, validation and test.
Scheme: TypeAlias = int | Sequence[float] | None
FOLDS = 5


class Unmeasurable(LinernotesError):
    """The data cannot be split so as to measure anything."""


@attrs.frozen(eq=False)
class Partition:
    """Track numbers. `validation` is part of `train`, and is set aside by pipelines with a hold-out."""

    name: str
    seed: int
    train: Array
    test: Array
    validation: Array


def partitions(problem: Problem, scheme: Scheme, seed: int) -> tuple[list[Partition], str]:
    """The partitions, and in words how they were made. A scheme overrides a `fold` or `split` column."""
    data, groups = problem.data, problem.labels.groups
    nothing, strata = np.zeros(len(data), bool), data.task.strata(data.y)
    if not (fair := problem.fair).any():
        raise Unmeasurable(
            "Accuracy cannot be measured: every track was picked from a model's results "
            "by a person, so none is a "
            "fair sample. Label some at random, or check a random part of the results and tick all of it."
        )
    if not fair.all():
        strata = np.hstack([strata * fair[:, None], strata * ~fair[:, None]])
    masks: dict[str, tuple[Array, Array]]
    if scheme is None and data.split:
        split = np.array(data.split)
        test = split == ("test" if "test" in data.split else "validation")
        masks, how = {"test": (test, (split == "validation") & ~test)}, "the given split"
    elif scheme is None and data.folds:
        order = sorted(set(data.folds), key=lambda name: (len(name), name))
        masks = {name: (np.array(data.folds) == name, nothing) for name in order}
        how = f"the {len(masks)} given folds"
    elif isinstance(scheme, int) or (scheme is None and len(data) < ONE_SPLIT_ROWS):
        if scheme is not None and scheme < 2:
            raise LinernotesError(f"There must be at least 2 folds, not {scheme}.")
        fold = assign_folds(strata, groups, scheme or FOLDS, seed)
        masks = {str(k): (fold == k, nothing) for k in np.unique(fold)}
        how = f"{len(masks)} folds"
    else:
        shares = [80, 0, 20] if scheme is None else list(scheme)
        if len(shares) != 3 or min(shares) < 0 or not (shares[0] and shares[2]):
            raise LinernotesError(
                f"A split gives the shares of train, validation and test, as 70/15/15; not {shares}."
            )
        used = np.flatnonzero(shares)
        part = used[assign_parts(strata, groups, [shares[k] for k in used], seed)]
        masks, how = {"test": (part == 2, part == 1)}, f"a {'/'.join(f'{shares[k]:g}' for k in used)} split"
    copies = np.unique(
        [fp or f"#{i}" for i, fp in enumerate(problem.features.fingerprints)], return_inverse=True
    )[1]
    result = []
    for name, (test, validation) in masks.items():
        # A given partition may put copies of one recording on both sides.
        train = ~np.isin(copies, copies[test])
        if not (train.any() and test.any()):
            cause = (
                f"{how} leaves" if scheme is None and (data.folds or data.split) else "a single group leaves"
            )
            raise Unmeasurable(f"Accuracy cannot be measured: {cause} nothing to train or to test on.")
        if (test & fair).any():
            result.append(
                Partition(name, seed, *map(np.flatnonzero, (train, test & fair, validation & train)))
            )
    if not result:
        raise Unmeasurable(f"Accuracy cannot be measured: {how} leaves no fair track to test on.")
    return result, f"{how}, {_grouping(problem, result)}"


def refuse_seen(problem: Problem, parts: Sequence[Partition]) -> None:
    """A model inside an extractor must not have been trained on a test track, nor on its group."""
    data, tested = problem.data, np.unique(np.concatenate([part.test for part in parts]))
    for extractor in problem.pipeline.extractors:
        seen = extractor.seen()
        if seen.anonymous:
            logging.getLogger("linernotes").warning(
                "The model inside the extractor '%s' names no artists, so only its "
                "recordings are kept out of "
                "the test. If it was trained on these artists, the score is too high.",
                extractor.name,
            )
        people = set().union(*map(credit_keys, seen.groups))
        known = [
            data.names[i]
            for i in tested
            if problem.features.fingerprints[i] in seen.fingerprints
            or (data.groups and data.groups[i] in seen.groups)
            or (data.artists and people & credit_keys(data.artists[i]))
        ]
        if known:
            raise LinernotesError(
                f"The model inside the extractor '{extractor.name}' was trained on {len(known)} of the test "
                f"tracks or on their groups ({some(known, 3)}), so a score would be too high. "
                "Train it on other music."
            )


def _grouping(problem: Problem, parts: Sequence[Partition]) -> str:
    data = problem.data
    copies = "identical audio" if data.paths else "identical rows"
    if not any(data.groups):
        return f"with no artist or group known: only {copies} and plain versions kept together"
    named = np.array(data.groups, object)
    crossing = set().union(*(set(named[p.train]) & set(named[p.test]) for p in parts)) - {""}
    if crossing:
        verb = "is" if len(crossing) == 1 else "are"
        return f"in which {counted(len(crossing), 'group')} of {data.grouping} {verb} on both sides"
    unknown = f"; {data.groups.count('')} tracks have none" if "" in data.groups else ""
    return f"grouped by {data.grouping} ({len(set(data.groups) - {''})} groups{unknown})"
