import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes.testing import check_classifier
from linernotes.testing.samples import sample_table
from linernotes_plugins.classifiers.auto import Auto, ridge, search
from linernotes_plugins.classifiers.auto.metrics import Metric
from linernotes_plugins.classifiers.auto.quantiles import NormalScores

CONTEXT = ln.Context()
KERNEL = Auto(tries=(), folds=3)


def same_sign(x):
    return x[:, 3] * x[:, 7] > 0


def stripes(x):
    return np.floor(2 * x[:, 0]) % 2 == 0


def shares(predictor):
    return {each["name"]: each["share"] for each in predictor.analysis["candidates"]}


def assert_whole(predictor, x, folder):
    """Saved and loaded, it gives the same scores, and contributions that add up to them."""
    predictor.save(folder)
    loaded, proba = Auto().load(folder), predictor.predict_proba(x)
    found = loaded.attribute(x)
    assert loaded.predict_proba(x) == pytest.approx(proba)
    assert found.base + found.values.sum(axis=2) == pytest.approx(ln.log_odds(proba, loaded.task), abs=1e-4)
    return np.abs(found.values).mean(axis=(0, 1))


@pytest.mark.parametrize(
    "classifier", [Auto(folds=2), Auto(tries=("shap",), sharpness=2)], ids=["all", "sharp"]
)
def test_contract(classifier):
    check_classifier(classifier)


def test_correlation_weighting_finds_one_column_among_many(accuracy):
    def rule(x):
        return x[:, 5] > 0

    assert accuracy(KERNEL, rule, rows=150, columns=200) < 0.8
    assert accuracy(Auto(tries=("shap",)), rule, rows=150, columns=200) > 0.88


def test_a_product_is_kept_where_it_helps_and_its_columns_get_the_credit(labelled, accuracy, tmp_path):
    classifier, train = Auto(tries=("shap", "composites")), labelled(same_sign, columns=40)
    predictor = classifier.fit(train, CONTEXT)
    assert predictor.analysis["products"] == ["made_up.x3 * made_up.x7"]
    assert "products of features" in predictor.analysis["summary"].partition(";")[0]
    assert set(np.argsort(assert_whole(predictor, train.x[:40], tmp_path))[-2:]) == {3, 7}
    assert accuracy(classifier, same_sign, columns=40) > 0.8 > 0.65 > accuracy(KERNEL, same_sign, columns=40)


def test_no_product_is_found_where_there_is_none(train):
    assert shares(Auto(tries=("composites",)).fit(train, CONTEXT)) == {"kernel": 1, "products of features": 0}


def test_trees_are_kept_where_they_help(labelled, accuracy, tmp_path):
    train = labelled(stripes, columns=12)
    predictor = Auto(folds=3).fit(train, CONTEXT)
    assert shares(predictor)["boosted trees"] >= 0.4
    assert sum(shares(predictor).values()) == pytest.approx(1)
    assert assert_whole(predictor, train.x[:40], tmp_path).argmax() == 0
    assert accuracy(Auto(folds=3), stripes, columns=12) > 0.85


def test_a_forest_can_join_the_average(labelled, tmp_path):
    train = labelled(lambda x: np.abs(x[:, 0]) > 0.7, columns=12)
    predictor = Auto(tries=("forest",), folds=2).fit(train, CONTEXT)
    assert shares(predictor)["forest"] >= 0.5
    assert assert_whole(predictor, train.x[:10], tmp_path).argmax() == 0


def test_probabilities_are_calibrated():
    random = np.random.default_rng(0)
    table = sample_table("multilabel", rows=1000, tags=2)
    true = ln.probabilities(table.x[:, :2] * [2, 1] - [0, 2], "multilabel")
    train = attrs.evolve(table, y=random.binomial(1, true)).take(np.arange(600))
    proba = Auto(tries=("shap", "linear"), folds=3).fit(train, CONTEXT).predict_proba(table.x[600:])
    assert np.abs(proba - true[600:]).mean() < 0.05


def test_a_tag_that_is_never_certain_gets_no_high_score(tmp_path):
    table = sample_table("multilabel", rows=1000, columns=3, tags=1)
    true = np.minimum(ln.probabilities(3 * table.x[:, [0] * 12] - 5, "multilabel"), 0.3)
    y = np.random.default_rng(0).binomial(1, true)
    predictor = Auto(tries=("linear",), folds=3).fit(
        attrs.evolve(table, y=y, tags=tuple("abcdefghijkl")), CONTEXT
    )
    highest = table.x[np.argsort(table.x[:, 0])[-20:]]
    assert predictor.tail.gradient < 1
    assert predictor.predict_proba(highest).mean() == pytest.approx(0.3, abs=0.08)
    assert assert_whole(predictor, highest, tmp_path).argmax() == 0


def test_knowing_the_artists_does_not_make_it_sure():
    """Each artist has a sound and a tag of their own, and no sound goes with a tag."""
    random, table = np.random.default_rng(0), sample_table(rows=300, columns=20, tags=2)
    artists = np.arange(300) // 6
    x = (random.normal(size=(50, 20))[artists] + 0.1 * table.x).astype(np.float32)
    train = attrs.evolve(table, x=x, y=np.eye(2, dtype=np.int8)[artists % 2], groups=artists)

    def sureness(rows):
        return Auto(tries=("shap", "metric")).fit(rows, CONTEXT).predict_proba(table.x).max(axis=1).mean()

    assert sureness(train) < 0.6
    assert sureness(attrs.evolve(train, groups=train.tracks)) > 0.7


def test_it_says_when_it_could_not_validate():
    table = sample_table(tags=2)
    two = table.take(np.array([table.y[:, 0].argmax(), table.y[:, 1].argmax()]))
    predictor = Auto().fit(two, CONTEXT)
    assert "too few tracks" in predictor.analysis["summary"]
    assert predictor.predict_proba(two.x).argmax(axis=1).tolist() == [0, 1]
    by_artist = attrs.evolve(table, groups=table.classes)
    assert "too few groups" in KERNEL.fit(by_artist, CONTEXT).analysis["summary"]


def test_landmarks_come_close_to_the_exact_kernel(monkeypatch):
    train, new = sample_table(rows=400), sample_table(seed=1).x
    exact = Auto(tries=("shap",)).fit(train, CONTEXT)
    monkeypatch.setattr(search, "EXACT_ROWS", 200)
    monkeypatch.setattr(ridge, "LANDMARKS", 150)
    rough = Auto(tries=("shap",)).fit(train, CONTEXT)
    assert [len(each.members[0].support) for each in (exact, rough)] == [400, 150]
    assert np.abs(exact.predict_proba(new) - rough.predict_proba(new)).mean() < 0.03


@pytest.mark.parametrize(("columns", "tolerance"), [(8, 0.005), (1, 0.1)])
def test_with_every_row_a_landmark_the_solution_is_the_exact_one(columns, tolerance):
    train = sample_table(rows=300).take(np.arange(400) % 300)
    train = attrs.evolve(train, x=train.x[:, :columns])
    view, smoothing = Metric.of(train.x, np.ones(columns)), ridge.Smoothing(0.25, group_variance=0.5)
    exact, rough = (ridge.Ridge(train, view, True, 0) for _ in range(2))
    rough.exact = False
    assert rough.model(smoothing).margins(train.x) == pytest.approx(
        exact.model(smoothing).margins(train.x), abs=tolerance
    )


def test_normal_scores_tame_a_skewed_column_and_keep_its_order():
    normal = np.sort(np.random.default_rng(0).normal(size=(500, 1)), axis=0)
    warped = NormalScores.fit(np.exp(3 * normal)).apply(np.exp(3 * normal))
    assert (np.diff(warped[:, 0]) >= 0).all() and np.corrcoef(warped.T, normal.T)[0, 1] > 0.99


def test_numbers_come_with_held_out_values_that_err_as_new_rows_do(tmp_path):
    def table(seed):
        rows = sample_table("numeric", rows=300, columns=12, tags=2, seed=seed)
        noise = np.random.default_rng(seed + 9).normal(size=(300, 2))
        true = np.column_stack([rows.x[:, 0], rows.x[:, 3] * rows.x[:, 7]])
        return attrs.evolve(rows, y=0.8 * true + 0.6 * noise)

    train, test = table(0), table(1)
    predictor = Auto(folds=3).fit(train, CONTEXT)
    held, new = (
        ln.NUMERIC.score(*p).r2
        for p in ((train.y, predictor.held_out), (test.y, predictor.predict_proba(test.x)))
    )
    assert new > 0.5 and held == pytest.approx(new, abs=0.1)
    assert set(np.argsort(assert_whole(predictor, test.x[:40], tmp_path))[-3:]) == {0, 3, 7}
