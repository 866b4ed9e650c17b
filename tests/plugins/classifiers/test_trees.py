"""xgboost, lightgbm and random-forest: the stored arrays against the libraries that grew them."""

import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes.testing import check_classifier
from linernotes.testing.samples import sample_table
from linernotes_plugins.classifiers.lightgbm import LightGBM
from linernotes_plugins.classifiers.random_forest import RandomForest
from linernotes_plugins.classifiers.trees import Trees
from linernotes_plugins.classifiers.xgboost import XGBoost

CONTEXT = ln.Context()
NEW = sample_table(rows=25, seed=5).x


@pytest.mark.parametrize(
    "classifier", [XGBoost(trees=15), LightGBM(trees=30), RandomForest(trees=10)], ids=lambda c: c.name
)
def test_contract(classifier):
    check_classifier(classifier)


def test_xgboost_scores_and_shap_values_are_the_librarys(train):
    import xgboost

    classifier = XGBoost(trees=12, depth=4)
    booster, trees = classifier.booster(train, CONTEXT), classifier.fit(train, CONTEXT)
    # Training rows lie exactly on the thresholds.
    x = np.vstack([NEW, train.x])
    theirs = booster.predict(xgboost.DMatrix(x)).reshape(len(x), -1)
    width = theirs.shape[1]
    assert trees.predict_proba(x)[:, -width:] == pytest.approx(theirs, abs=1e-5)
    shap = booster.predict(xgboost.DMatrix(NEW), pred_contribs=True).reshape(len(NEW), width, -1)
    assert trees.parts(NEW)[0][:, -width:] == pytest.approx(shap[..., :-1], abs=1e-4)


@pytest.mark.parametrize(("task", "trees", "depth"), [("multiclass", 100, 2), ("multilabel", 70, 3)])
def test_plain_is_the_published_xgboost(task, trees, depth):
    booster = ln.Pipeline("plain").classifier.booster(sample_table(task), CONTEXT)
    assert booster.num_boosted_rounds() == trees
    assert max(line.count("\t") for tree in booster.get_dump() for line in tree.splitlines()) == depth


def test_lightgbm_scores_and_shap_values_are_the_librarys(train):
    classifier = LightGBM(trees=12)
    boosters, trees = classifier.boosters(train, CONTEXT), classifier.fit(train, CONTEXT)
    assert trees.predict_proba(NEW) == pytest.approx(
        np.column_stack([b.predict(NEW) for b in boosters]), abs=1e-5
    )
    shap = np.hstack([b.predict(NEW, pred_contrib=True) for b in boosters]).reshape(
        len(NEW), len(train.tags), -1
    )
    assert trees.parts(NEW)[0] == pytest.approx(shap[..., :-1], abs=1e-5)


@pytest.mark.parametrize("extra", [False, True])
def test_a_forest_votes_as_scikit_learns_does(train, extra):
    classifier = RandomForest(trees=8, extra_trees=extra)
    theirs = classifier.forest(train, CONTEXT).predict(NEW).reshape(len(NEW), -1)
    assert classifier.fit(train, CONTEXT).predict_proba(NEW) == pytest.approx(theirs, abs=1e-5)


def test_scaling_trees_scales_each_tags_margin():
    trees, slope = XGBoost(trees=5).fit(sample_table(), CONTEXT), np.array([0.5, 2, 3])
    assert trees.scaled(slope).margins(NEW) == pytest.approx(trees.margins(NEW) * slope, abs=1e-5)


@pytest.mark.parametrize(
    ("field", "damage"),
    [
        ("column", lambda a: np.where(a >= 0, a + 100, a)),
        ("column", lambda a: np.sort(a)),
        ("output", lambda a: a + 5),
        ("value", lambda a: a[:-1]),
        ("threshold", lambda a: a * np.nan),
    ],
)
def test_damaged_trees_are_refused(field, damage, tmp_path):
    stored = attrs.asdict(XGBoost(trees=5).fit(sample_table(), CONTEXT))
    ln.save_arrays(tmp_path, **stored | {field: damage(stored[field])})
    with pytest.raises(ln.ModelFileError, match="damaged"):
        Trees.load(tmp_path)
