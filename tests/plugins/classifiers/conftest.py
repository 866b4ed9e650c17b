import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes.testing.samples import sample_table


@pytest.fixture(
    params=[("multiclass", 3), ("multiclass", 2), ("multilabel", 3), ("numeric", 3), ("numeric", 1)], ids=str
)
def train(request):
    """A small table of each kind of task."""
    task, tags = request.param
    return sample_table(task, tags=tags)


@pytest.fixture
def labelled():
    """A function that gives two classes to normal columns, by a rule."""

    def make(rule, rows=300, columns=6, seed=0):
        table = sample_table(rows=rows, columns=columns, tags=2, seed=seed)
        chosen = rule(table.x)
        return attrs.evolve(table, y=np.column_stack([~chosen, chosen]).astype(np.int8))

    return make


@pytest.fixture
def accuracy(labelled):
    """A function that fits a classifier to a rule, and gives its accuracy on new rows."""

    def measure(classifier, rule, **shape):
        predictor, test = (
            classifier.fit(labelled(rule, **shape), ln.Context()),
            labelled(rule, seed=1, **shape),
        )
        return (predictor.predict_proba(test.x).argmax(axis=1) == test.classes).mean()

    return measure
