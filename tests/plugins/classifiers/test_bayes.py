import attrs
import numpy as np
import pytest
from sklearn.naive_bayes import CategoricalNB

import linernotes as ln
from linernotes.testing import check_classifier, sample_table
from linernotes_plugins.classifiers.bayes import Bayes, mdl_cuts


def cuts(classes):
    return mdl_cuts(np.insert(np.eye(max(classes) + 1, dtype=int)[classes].cumsum(axis=0), 0, 0, axis=0))


def test_contract():
    check_classifier("bayes")


def test_cuts_fall_where_the_class_changes_and_nowhere_in_noise():
    assert cuts([0] * 30 + [1] * 40 + [2] * 20 + [0] * 30) == [30, 70, 90]
    assert cuts([0, 1] * 50) == []
    # The first cut saves 3.6 bits and costs 3.4; the second would save 3.7 and cost 5.0.
    assert cuts([0, 0, 0, 0, 1]) == [4]
    assert cuts([0, 0, 0, 1, 0, 1, 1]) == []


@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_it_is_naive_bayes_on_the_intervals(task):
    train = sample_table(task, rows=300)
    coded = (train.x[:, :3] > 0.3).astype(int)
    train = attrs.evolve(train, x=coded.astype(np.float32), features=train.features[:3])
    found = Bayes().fit(train, ln.Context()).predict_proba(train.x)

    def reference(x, y):
        prior = np.bincount(y) + 0.5
        return CategoricalNB(alpha=0.5, class_prior=prior / prior.sum()).fit(x, y).predict_proba(x)

    if task == "multiclass":
        assert found == pytest.approx(reference(coded, train.classes), abs=1e-5)
    else:
        # Only a tag's own column is worth a cut.
        assert found[:, 1] == pytest.approx(reference(coded[:, 1:2], train.y[:, 1])[:, 1], abs=1e-5)


def test_constant_columns_give_the_tags_shares():
    train = sample_table()
    found = Bayes().fit(attrs.evolve(train, x=0 * train.x), ln.Context()).predict_proba(train.x[:1])
    assert found[0] == pytest.approx(train.y.mean(axis=0), abs=0.005)
