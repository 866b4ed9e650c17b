"""Bounded weights and validation-guided pruning (equations 16 to 24), and their controls."""

import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes.testing import check_weighter, sample_table
from linernotes_plugins.weighters import ShapBounded, ShapPrune, Shuffled, XgboostImportance, trials
from linernotes_plugins.weighters.bounded import best, bounded
from made_up import table

QUICK = {"trees": 10, "colsample": 1.0, "diagnostics": False}
SMALL_GRID = QUICK | {"alphas": (0.1, 1.0), "taus": (0.0, 0.1)}
WEIGHTERS = [
    ShapBounded(**SMALL_GRID),
    Shuffled(**SMALL_GRID),
    XgboostImportance(**SMALL_GRID),
    ShapPrune(**QUICK, protect=1, resamples=2, levels=(0.25,)),
]
each_weighter = pytest.mark.parametrize("weighter", WEIGHTERS, ids=lambda weighter: weighter.name)


def context(classifier="svm", **fields):
    return ln.Context(classifier=ln.Pipeline(classifier=classifier).classifier, **fields)


def pairs(analysis):
    return [(tried["alpha"], tried["tau"]) for tried in analysis["candidates"]]


@each_weighter
def test_contract(weighter):
    check_weighter(weighter, "bayes")


def test_weights_rise_from_alpha_to_one_and_tau_is_inclusive():
    importance = np.array([8.0, 4.0, 0.8, 0.4, 0.0])
    assert bounded(importance, 0.2, 0) == pytest.approx([1, 0.6, 0.28, 0.24, 0.2])
    assert bounded(importance, 0.2, 0.1) == pytest.approx([1, 0.6, 0.28, 0, 0])
    assert bounded(importance, 0, 0) == pytest.approx([1, 0.5, 0.1, 0.05, 0])
    assert bounded(importance, 1, 0).tolist() == [1] * 5


def test_ties_go_to_macro_f1_and_then_to_fewer_columns():
    keys = ("score", "macro_f1", "columns", "tau", "alpha")
    ranked = [
        (0.9, 0.5, 60, 0, 0.5),
        (0.8, 0.9, 50, 0.01, 0.5),
        (0.8, 0.8, 20, 0.1, 0.5),
        (0.8, 0.8, 30, 0.05, 1),
    ]
    ranked = [dict(zip(keys, values)) for values in ranked]
    for at, first in enumerate(ranked):
        assert best(ranked[at:]) is best(ranked[at:][::-1]) is first


def test_the_papers_grids_are_searched_in_turn_on_the_validation_set():
    train, valid = sample_table(rows=90, columns=30), sample_table(rows=60, columns=30, seed=1)
    weighter = ShapBounded(**QUICK)
    found = weighter.fit(train, context(valid=valid))
    alpha, tau = found.analysis["alpha"], found.analysis["tau"]
    alphas, taus = [0, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1], [0.01, 0.025, 0.05, 0.075, 0.1]
    assert pairs(found.analysis) == [(a, 0) for a in alphas] + [(alpha, t) for t in taus]

    importance = np.abs(weighter.surrogate(train, 0).shap_values(valid.x)).mean(axis=(0, 1))
    r = importance / importance.max()
    np.testing.assert_allclose(found.values, (r >= tau) * (alpha + (1 - alpha) * r), atol=1e-6)
    proba = context().fit(train.weighted(found.values)).predict_proba(valid.weighted(found.values).x)
    accuracy = np.mean(proba.argmax(axis=1) == valid.classes)
    assert accuracy == pytest.approx(max(tried["score"] for tried in found.analysis["candidates"]), abs=0.02)


def test_joint_tries_every_pair():
    found = ShapBounded(**SMALL_GRID, joint=True).fit(sample_table(), context("linear"))
    assert pairs(found.analysis) == [(0.1, 0), (0.1, 0.1), (1, 0), (1, 0.1)]


def test_the_default_ranks_and_scores_on_folds_that_keep_groups_whole(monkeypatch):
    seen, predict = [], trials._predict
    monkeypatch.setattr(trials, "_predict", lambda c, task: seen.append(task[:2]) or predict(c, task))
    ShapBounded(**SMALL_GRID).fit(sample_table(), context("linear"))
    assert all(not set(fit.groups) & set(held.groups) for fit, held in seen)
    assert sorted(np.concatenate([held.tracks for _, held in seen[:3]])) == list(range(120))


def test_trees_get_no_weight_search():
    found = ShapBounded(**SMALL_GRID).fit(sample_table(), context({"name": "xgboost", "trees": 5}))
    assert pairs(found.analysis) == [(1, 0), (1, 0.1)] and set(found.values) <= {0, 1}
    assert "only pruning" in found.analysis["summary"]


def test_weights_help_a_kernel_among_noise_and_shuffled_ones_do_not():
    train, test = sample_table(rows=150, columns=60), sample_table(rows=400, columns=60, seed=1)
    guided, shuffled = (kind(**SMALL_GRID).fit(train, context()).values for kind in (ShapBounded, Shuffled))

    def accuracy(weights):
        proba = context().fit(train.weighted(weights)).predict_proba(test.weighted(weights).x)
        return np.mean(proba.argmax(axis=1) == test.classes)

    assert sorted(shuffled) == sorted(guided)
    assert accuracy(guided) - 0.1 > accuracy(np.ones(60)) > accuracy(shuffled)


def test_the_xgboost_control_weighs_by_gain():
    train = sample_table()
    control = XgboostImportance(**QUICK, alphas=(0.0,), taus=(0.0,))
    gains = control.surrogate(train, 0).booster.get_score(importance_type="gain")
    expected = [gains.get(f"f{j}", 0) / max(gains.values()) for j in range(8)]
    assert control.fit(train, context(valid=sample_table(seed=1))).values == pytest.approx(expected)


@each_weighter
def test_all_zero_importances_leave_a_usable_model(weighter):
    data = attrs.evolve(table(60), x=np.ones((60, 6)))
    model = ln.Pipeline(weighter=weighter.configure(diagnostics=True), classifier="linear").fit(data, jobs=1)
    assert model.weights.tolist() == [1] * 6
    assert "no column useful" in model.analysis[weighter.name]["summary"]
    assert model.tag(data)[0].tags and model.sections()


@each_weighter
@pytest.mark.parametrize("validation", ["folds", "holdout"])
def test_a_class_missing_from_a_fold_leaves_a_usable_model(weighter, validation):
    data = table(90)
    labels = ["rare", *np.array(data.tags)[data.y.argmax(axis=1)][1:]]
    data = ln.Dataset.from_arrays(data.x, labels, groups=data.groups)
    pipeline = ln.Pipeline(
        weighter=weighter.configure(diagnostics=True), classifier="linear", validation=validation
    )
    model = pipeline.fit(data, jobs=1)
    assert set(np.argsort(model.analysis[weighter.name]["importance"])[-3:]) == {0, 1, 2}
    assert "rare" in model.tag(data)[0].scores


@pytest.mark.parametrize("setting", ["alphas=1.5", "taus=-0.1", "alphas=nan", "folds=1", "trees=0"])
def test_a_bad_setting_is_named(setting):
    name, value = setting.split("=")
    with pytest.raises(ln.LinernotesError, match=name):
        ShapBounded().configure(**{name: value})
