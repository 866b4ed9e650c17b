import itertools

import numpy as np
import pytest
from linernotes.evaluation.paired import paired, sign_flip
from scipy import stats
from sklearn import metrics

from linernotes.tasks.metrics import best_thresholds, decide, measures


def test_weighted_metrics_match_scikit_learn_with_ties():
    random = np.random.default_rng(0)
    y = np.eye(4, dtype=np.int8)[random.integers(4, size=80)]
    proba, weights = np.round(random.random((80, 4)) + 0.3 * y, 1), random.exponential(size=80)
    chosen = decide(proba, "multiclass")
    found = measures(y, proba, chosen, "multiclass", weights[None])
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
    assert measures(y, proba, proba > 0.5, "multilabel")["roc_auc"][0] == 1


def test_the_threshold_has_the_best_f1():
    y, proba = np.array([[1, 1, 0, 1, 0, 0]]).T, np.array([[0.4, 0.35, 0.3, 0.2, 0.1, 0.05]]).T
    assert best_thresholds(y, proba)[0] == pytest.approx(0.15)


@pytest.mark.parametrize("count", [2, 5, 11])
def test_the_sign_flip_test_counts_every_pattern(count):
    differences = np.round(np.random.default_rng(count).normal(0.5, 1, count), 1)
    sums = np.array(list(itertools.product([-1, 1], repeat=count))) @ differences
    assert sign_flip(differences) == (np.abs(sums) >= abs(differences.sum()) - 1e-9).mean()


def test_paired_statistics():
    differences = np.array([0.02, 0.01, 0.03, 0.015, 0.04])
    found = paired(differences)
    assert found["interval"] == pytest.approx(list(stats.ttest_1samp(differences, 0).confidence_interval()))
    assert (found["p"], found["wins"], sign_flip(np.zeros(4))) == (2 / 32, 5, 1)
    many = np.r_[np.ones(32), -np.ones(18)]
    assert paired(many)["p"] == pytest.approx(stats.binomtest(32, 50).pvalue, abs=0.002)
    assert not paired(many)["exact"]
