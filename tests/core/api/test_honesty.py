"""Test rows reach no fit and no choice."""

import shutil

import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes.fitting.alignment import align
from made_up import table


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize(
    "stages",
    [{}, {"classifier": "svm", "weighter": "shap-bounded", "optimizer": {"name": "ga", "budget": 4}}],
)
def test_other_test_rows_and_test_labels_change_no_score(stages, multilabel):
    data = attrs.evolve(table(multilabel=multilabel), split=("train",) * 90 + ("test",) * 30)
    x, y = data.x.copy(), data.y.copy()
    x[105:], y[90:] = x[105:] * 1000 + 50, np.roll(y[90:], 1, axis=1)
    first, second = (
        ln.evaluate(ln.Pipeline(**stages), d, jobs=1) for d in (data, attrs.evolve(data, x=x, y=y))
    )
    np.testing.assert_allclose(first.scores[90:105], second.scores[90:105], atol=1e-6)
    assert np.isnan(first.scores[:90]).all() and first.metrics["roc_auc"] > second.metrics["roc_auc"]


def test_labels_that_only_the_artist_explains_score_at_chance():
    random = np.random.default_rng(0)
    artists = np.arange(400) // 5
    x = random.normal(size=(80, 60))[artists] + 0.1 * random.normal(size=(400, 60))
    labels = random.permutation(80)[artists] % 2
    grouped, loose = (
        ln.evaluate("default", ln.Dataset.from_arrays(x, labels, groups=g), jobs=1) for g in (artists, None)
    )
    low, high = grouped.intervals["accuracy"]
    assert low < 0.5 < high and high - low > 0.15 and "80 groups" in grouped.grouping
    assert loose.metrics["accuracy"] < 0.65 and "no artist or group known" in loose.grouping
    apart = ln.evaluate("fast", ln.Dataset.from_arrays(x, labels, groups=range(400)), jobs=1)
    assert apart.metrics["accuracy"] > 0.9


def test_identical_audio_shares_a_group(collection, tmp_path):
    shutil.copytree(collection.parent / "audio", tmp_path, dirs_exist_ok=True)
    shutil.copy(tmp_path / "rock" / "rock-1-1.wav", tmp_path / "rock" / "again.wav")
    [problem] = align([ln.Pipeline()], ln.Dataset.load(tmp_path), ln.Runtime())
    groups = dict(zip(problem.data.names, problem.labels.groups))
    assert groups["rock/again.wav"] == groups["rock/rock-1-1.wav"] and len(set(groups.values())) == 24


def test_the_result_is_the_same_at_any_number_of_jobs():
    one, two = (ln.evaluate("default", table(), jobs=jobs, seed=3) for jobs in (1, 2))
    np.testing.assert_allclose(one.scores, two.scores, atol=1e-6)


def test_the_baseline_and_the_gains_are_held_out():
    data = table(150, 60)
    found = ln.train(ln.Pipeline(classifier="svm", weighter="shap-bounded"), data, folds=3, jobs=1).evaluation
    alone = ln.evaluate(ln.Pipeline(classifier="svm"), data, folds=3, jobs=1).metrics["accuracy"]
    assert [gain["score"] for gain in found.gains] == pytest.approx([alone, found.metrics["accuracy"]])
    assert found.baseline["accuracy"] == pytest.approx(data.y.mean(axis=0).max(), abs=0.05)
