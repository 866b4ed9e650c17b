import numpy as np
import pytest
from sklearn import metrics

import linernotes as ln
from linernotes.fitting.acceptance import best_thresholds


def test_weighted_metrics_match_scikit_learn_with_ties():
    random = np.random.default_rng(0)
    y = np.eye(4, dtype=np.int8)[random.integers(4, size=80)]
    proba, weights = np.round(random.random((80, 4)) + 0.3 * y, 1), random.exponential(size=80)
    chosen = ln.SINGLE_LABEL.decide(proba)
    found = ln.SINGLE_LABEL.measures(y, proba, chosen, weights[None])
    assert {name: value[0] for name, value in found.items()} == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, chosen, sample_weight=weights),
            "macro_f1": metrics.f1_score(y, chosen, average="macro", sample_weight=weights),
            "roc_auc": metrics.roc_auc_score(y, proba, sample_weight=weights),
            "pr_auc": metrics.average_precision_score(y, proba, sample_weight=weights),
        }
    )


def test_areas_leave_out_a_tag_with_one_class():
    y, proba = np.array([[1, 0], [0, 0], [1, 0]]), np.array([[0.9, 0.1], [0.2, 0.9], [0.6, 0.5]])
    assert ln.MULTI_LABEL.measures(y, proba, proba > 0.5)["roc_auc"][0] == 1


def test_the_threshold_has_the_best_f1():
    y, proba = np.array([[1, 1, 0, 1, 0, 0]]).T, np.array([[0.4, 0.35, 0.3, 0.2, 0.1, 0.05]]).T
    assert best_thresholds(y, proba)[0] == pytest.approx(0.15)


def test_numeric_metrics_match_scikit_learn_and_pass_over_unknown_values():
    random = np.random.default_rng(0)
    y = random.normal(size=(60, 1))
    predicted, weights = y + random.normal(size=y.shape), random.exponential(size=60)
    y[:10] = np.nan
    found = ln.NUMERIC.measures(y, predicted, np.ones(y.shape, bool), weights[None])
    known = {"y_true": y[10:], "y_pred": predicted[10:], "sample_weight": weights[10:]}
    assert found["r2"][0] == pytest.approx(metrics.r2_score(**known))
    assert found["mae"][0] == pytest.approx(metrics.mean_absolute_error(**known))
