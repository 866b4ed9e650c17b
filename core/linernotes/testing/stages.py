"""The contracts of constructors, weighters, optimizers and classifiers."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from linernotes.base.arrays import Array
from linernotes.roles.context import Context
from linernotes.roles.optimizer import SearchOver
from linernotes.roles.predictor import PROBABILITY
from linernotes.roles.rows import Table
from linernotes.tasks.kinds import TASKS
from linernotes.testing.common import check_features, checked, reloaded, require, same
from linernotes.testing.samples import sample_table


def _tables(*components: Any) -> Iterator[tuple[Table, Table]]:
    """Tables of each task that the components all serve: with three tags, and with the fewest."""
    tasks = [task for task in TASKS if all(task in each.tasks for each in components)]
    for task, tags in [(each, count) for each in tasks for count in (3, 1 + each.exclusive)]:
        train = sample_table(task, tags=tags)
        x, y = train.x.copy(), train.y.copy()
        yield train, sample_table(task, rows=60, tags=tags, seed=1)
        require(same(train.x, x, 0) and same(train.y, y, 0), "fit must leave the table as it was")


def check_classifier(classifier: Any) -> None:
    """For each of its tasks: valid predictions, better than chance, repeatable, saved whole, adding up."""
    made = checked("classifier", classifier)
    for unit in (0.0, 1.0):
        made.configure(**{name: dimension.decode(unit) for name, dimension in made.search_space().items()})
    for train, test in _tables(made):
        context = Context(classifier=made)
        predictor = made.fit(train, context)
        proba = predictor.predict_proba(test.x)
        require(
            proba.shape == test.y.shape, f"predict_proba must have the shape (rows, tags), not {proba.shape}"
        )
        require(
            train.task.numeric or ((proba >= 0) & (proba <= 1)).all(), "probabilities must be from 0 to 1"
        )
        require(
            not train.task.exclusive or same(proba.sum(axis=1), np.ones(len(proba))), "a row must sum to 1"
        )
        found = context.measure(test, proba)
        require(found.roc_auc > 0.7 or found.r2 > 0.4, "it must learn an easy task")
        require(
            same(predictor.predict_proba(test.x[:1]), proba[:1]), "a row must not depend on the other rows"
        )
        require(
            same(made.fit(train, context).predict_proba(test.x), proba),
            "the same seed must give the same fit",
        )
        loaded = reloaded(predictor, made.load)
        require(same(loaded.predict_proba(test.x), proba), "a loaded predictor must give the same scores")
        if (parts := loaded.attribute(test.x[:5])) is not None:
            require(
                parts.values.shape == (5, *train.y.shape[1:], train.x.shape[1]),
                "attribute: (rows, tags, columns)",
            )
            score = proba[:5] if parts.scale == PROBABILITY else train.task.margins(proba[:5])
            require(
                same(parts.base + parts.values.sum(axis=2), score, 1e-3),
                "attributions must add up to the score",
            )


def check_constructor(constructor: Any, classifier: Any = "linear") -> None:
    """The declared, described columns; repeatable; row by row; saved whole."""
    made, context = checked("constructor", constructor), Context(classifier=checked("classifier", classifier))
    for train, test in _tables(made, context.classifier):
        transform = made.fit(train, context)
        check_features([*train.features, *transform.features()])
        added = transform.apply(test.x)
        require(
            added.shape == (len(test), len(transform.features())),
            "apply must give the declared new columns alone",
        )
        require(same(transform.apply(test.x[:1]), added[:1]), "a row must not depend on the other rows")
        require(same(made.fit(train, context).apply(test.x), added), "the same seed must give the same fit")
        require(
            same(reloaded(transform, made.load).apply(test.x), added),
            "a loaded transform must give the same columns",
        )


def check_weighter(weighter: Any, classifier: Any = "linear") -> None:
    """A finite weight of 0 or more for each column, not all 0, and repeatable."""
    made, context = checked("weighter", weighter), Context(classifier=checked("classifier", classifier))
    for train, _ in _tables(made, context.classifier):
        weights = np.asarray(made.fit(train, context).values)
        require(weights.shape == train.x.shape[1:], "there must be one weight for each column")
        require(
            (np.isfinite(weights) & (weights >= 0)).all() and weights.any(),
            "weights must be 0 or more, not all 0",
        )
        require(same(made.fit(train, context).values, weights), "the same seed must give the same weights")


def check_optimizer(optimizer: Any) -> None:
    """Batches of points in the unit cube, repeatable, ending as soon as the objective says so."""
    made = checked("optimizer", optimizer)

    def search(dimensions: int) -> Array:
        seen: list[Array] = []

        def objective(points: Array) -> Array:
            require(len(seen) < 60, "it must stop when the objective raises SearchOver")
            require(
                np.ndim(points) == 2 and np.shape(points)[1] == dimensions,
                "points must be (points, dimensions)",
            )
            require(((points >= 0) & (points <= 1)).all(), "points must lie in the unit cube")
            seen.extend(np.array(points))
            if len(seen) >= 60:
                raise SearchOver
            return np.square(points - 0.3).sum(axis=1)

        with suppress(SearchOver):
            made.minimize(objective, dimensions, 0)
        require(seen, "it must call the objective")
        return np.array(seen)

    for dimensions in (1, 4):
        require(same(search(dimensions), search(dimensions), 0), "the same seed must give the same points")
