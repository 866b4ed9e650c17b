"""The top of `auto`'s scale, for rare tags and for easy ones."""

import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes.testing import sample_table
from linernotes_plugins.classifiers.auto import Auto
from linernotes_plugins.classifiers.auto.tail import best_precision

AUTO = Auto(tries=("shap", "linear"), folds=3)


def test_an_artist_counts_once():
    scores, truth = -np.arange(99.0), np.arange(99) < 8
    misses = np.log(100 / 8.5)
    assert best_precision(scores, truth, np.arange(99)) == pytest.approx(8 / (8 + misses))
    assert best_precision(scores, truth, np.arange(99) // 8) == pytest.approx(1 / (1 + misses))


def test_a_rare_tag_of_a_few_artists_is_not_sure_and_keeps_its_order():
    """Artists with a high column k may give tag k to all their tracks, but only one in four does."""

    def table(artists, seed):
        random, groups = np.random.default_rng(seed), np.arange(6 * artists) // 6
        rows = sample_table("multilabel", rows=len(groups), columns=9, tags=8, seed=seed + 9)
        sound = random.normal(size=(artists, 9))
        y = (sound[:, :8] > 1.2) & (random.random((artists, 8)) < 0.25)
        x = (sound[groups] + 0.2 * rows.x).astype(np.float32)
        return attrs.evolve(rows, x=x, y=y[groups].astype(np.int8), groups=groups)

    predictor, test = AUTO.fit(table(100, 0), ln.Context()), table(500, 1)
    unlimited = attrs.evolve(predictor, tail=attrs.evolve(predictor.tail, ceiling=np.inf))
    before, after = unlimited.predict_proba(test.x), predictor.predict_proba(test.x)
    assert (before > 0.5).sum() > 20 and test.y[before > 0.5].mean() < 0.4
    assert (after > 0.5).sum() < (before > 0.5).sum() / 5
    assert ln.MULTI_LABEL.tag_scores(test.y, after) == pytest.approx(
        ln.MULTI_LABEL.tag_scores(test.y, before)
    )


@pytest.mark.parametrize(("cut", "least"), [(0.3, 0.95), (1.7, 0.8)], ids=["common", "rare"])
def test_an_easy_tag_stays_sure(cut, least):
    rows, new = sample_table("multilabel", rows=600, tags=2), sample_table(rows=2000, seed=1).x
    predictor = AUTO.fit(attrs.evolve(rows, y=(rows.x[:, :2] > cut).astype(np.int8)), ln.Context())
    assert predictor.predict_proba(new)[new[:, :2] > cut + 0.6].mean() > least
