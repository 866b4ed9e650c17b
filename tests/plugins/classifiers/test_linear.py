import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import linernotes as ln
from linernotes.testing import check_classifier
from linernotes.testing.samples import sample_table
from linernotes_plugins.classifiers.calibration import calibrate
from linernotes_plugins.classifiers.linear import Linear


def test_contract():
    check_classifier("linear")


@pytest.mark.parametrize("columns", [8, 200])
@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_it_is_scikit_learns_logistic_regression(task, columns):
    train, new = sample_table(task, columns=columns), sample_table(task, columns=columns, seed=1).x
    peer = LogisticRegression(C=0.5, tol=1e-8, max_iter=1000)
    if task == "multiclass":
        theirs = peer.fit(train.x, train.classes).predict_proba(new)
    else:
        theirs = np.column_stack([peer.fit(train.x, y).predict_proba(new)[:, 1] for y in train.y.T])
    assert Linear(c=0.5).fit(train, ln.Context()).predict_proba(new) == pytest.approx(theirs, abs=5e-3)


@pytest.mark.parametrize("task", [ln.SINGLE_LABEL, ln.MULTI_LABEL])
def test_calibration_recovers_the_true_probabilities(task):
    random = np.random.default_rng(0)
    margins = 1.5 * random.normal(size=(5000, 3)) + [0, -1, 1]
    true = ln.probabilities(margins, task)
    y = random.multinomial(1, true) if task == "multiclass" else random.binomial(1, true)
    scores = 0.1 * margins + [3, 0, -2]
    slope, offset = calibrate(scores, y, task)
    assert np.abs(ln.probabilities(scores * slope + offset, task) - true).mean() < 0.015


def test_for_numbers_it_is_scikit_learns_ridge_regression():
    train, new = sample_table("numeric"), sample_table(seed=1).x
    theirs = Ridge(alpha=20).fit(train.x, train.y).predict(new)
    assert Linear(c=0.05).fit(train, ln.Context()).predict_proba(new) == pytest.approx(theirs, abs=2e-3)


def test_calibrating_numbers_fits_a_line():
    random = np.random.default_rng(0)
    scores = random.normal(size=(5000, 2))
    slope, offset = calibrate(scores, scores * [0.8, 0.3] + [0.2, -0.1], ln.NUMERIC)
    assert [*slope, *offset] == pytest.approx([0.8, 0.3, 0.2, -0.1], abs=0.005)
