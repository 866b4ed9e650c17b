import numpy as np
import pytest
from sklearn.svm import SVC, SVR

import linernotes as ln
from linernotes.testing import check_classifier
from linernotes.testing.samples import sample_table
from linernotes_plugins.classifiers import svm
from linernotes_plugins.classifiers.svm import Svm

KERNELS = {"rbf": {}, "linear": {"kernel": "poly", "degree": 1}, "polynomial": {"kernel": "poly"}}


def ring(x):
    return np.hypot(x[:, 0], x[:, 1]) > 1.18


@pytest.mark.parametrize("kernel", KERNELS)
def test_contract(kernel):
    check_classifier(Svm(kernel=kernel))


@pytest.mark.parametrize("kernel", KERNELS)
def test_its_margins_are_libsvms_up_to_calibration(kernel):
    train, new = sample_table("multilabel"), sample_table(seed=1).x
    ours = Svm(kernel=kernel, gamma=0.1).fit(train, ln.Context()).margins(new)
    for margins, y in zip(ours.T, train.y.T):
        peer = SVC(C=3, gamma=0.1, coef0=1, **KERNELS[kernel]).fit(train.x, y)
        assert np.corrcoef(margins, peer.decision_function(new))[0, 1] > 0.9999


def test_only_a_curved_kernel_learns_a_ring(accuracy):
    assert accuracy(Svm(kernel="linear"), ring) < 0.65
    assert min(accuracy(Svm(kernel=kernel), ring) for kernel in ("rbf", "polynomial")) > 0.85


def test_its_width_follows_the_weights():
    train = sample_table()
    small = train.weighted(np.full(8, 0.1))
    expected = Svm().fit(train, ln.Context()).predict_proba(train.x)
    assert Svm().fit(small, ln.Context()).predict_proba(small.x) == pytest.approx(expected, abs=5e-3)


def test_a_long_table_is_learned_through_landmarks(monkeypatch, accuracy, labelled):
    monkeypatch.setattr(svm, "EXACT_ROWS", 100)
    monkeypatch.setattr(svm, "LANDMARKS", 80)
    assert len(Svm().fit(labelled(ring), ln.Context()).support) == 80
    assert accuracy(Svm(), ring) > 0.85
    assert accuracy(Svm(kernel="linear"), lambda x: x[:, 0] > x[:, 1]) > 0.93


def test_for_numbers_it_is_libsvms_regression_up_to_calibration():
    train, new = sample_table("numeric"), sample_table(seed=1).x
    for values, y in zip(Svm(gamma=0.1).fit(train, ln.Context()).predict_proba(new).T, train.y.T):
        assert np.corrcoef(values, SVR(C=3, gamma=0.1).fit(train.x, y).predict(new))[0, 1] > 0.9999


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_numbers_are_learned_from_a_long_table(kernel, monkeypatch):
    monkeypatch.setattr(svm, "EXACT_ROWS", 100)
    monkeypatch.setattr(svm, "LANDMARKS", 80)
    test = sample_table("numeric", seed=1)
    fitted = Svm(kernel=kernel).fit(sample_table("numeric", rows=300), ln.Context())
    assert ln.NUMERIC.score(test.y, fitted.predict_proba(test.x)).r2 > 0.75
