"""The weighter and the constructor that `auto` uses, as stages of their own."""

import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes.testing import check_constructor, check_weighter, sample_table
from linernotes_plugins.constructors.products import Products
from linernotes_plugins.pair_screen import pair_strengths, strongest_pairs
from linernotes_plugins.weighters.correlation import Correlation


def test_contracts():
    check_weighter("correlation")
    check_constructor("products")


def test_weights_follow_the_correlations(train):
    tags = len(train.tags)
    importance = np.square(np.corrcoef(train.x[:, :-1].T, train.y.T)[:-tags, -tags:]).mean(axis=1)
    expected = [*(0.1 + 0.9 * importance / importance.max()), 0.1]
    assert Correlation(emphasis=2, floor=0.1).fit(train, ln.Context()).values == pytest.approx(expected)


def test_the_screen_is_chi_squared_without_a_link_and_finds_a_product():
    x = np.random.default_rng(0).normal(size=(1000, 41))
    strengths = pair_strengths(x[:, :40], x[:, 40:])
    assert strengths[np.triu_indices(40, 1)].mean() == pytest.approx(1, abs=0.15)
    assert pair_strengths(x[:, :40], x[:, 40:], pooled=True) == pytest.approx(strengths)
    linked = pair_strengths(x[:, :40], x[:, 40:] + x[:, [3]] * x[:, [7]])
    assert strongest_pairs(linked, 5, above=25).tolist() == [[3, 7]]


def test_no_product_is_added_where_there_is_none(train):
    assert Products().fit(train, ln.Context()).features() == []


def test_a_saved_pipeline_learns_a_product_and_explains_with_it(tmp_path):
    x = np.random.default_rng(0).normal(size=(400, 10))
    y = x[:, 3] * x[:, 7]
    data = ln.Dataset.from_arrays(x, y, task="numeric")
    pipeline = ln.Pipeline(constructors=["products"], weighter="correlation", classifier="linear")
    pipeline.fit(data.take(np.arange(300)), jobs=1).save(tmp_path / "model.liner")
    model = ln.load(tmp_path / "model.liner")
    assert [each.parents for each in model.features if each.parents] == [("x3", "x7")]
    values = [each.values[model.tags[0]] for each in model.tag(data.take(np.arange(300, 400)), explain=True)]
    assert np.corrcoef(values, y[300:])[0, 1] > 0.97


def test_damaged_products_are_refused(tmp_path):
    pairs = Products().fit(sample_table(), ln.Context())
    attrs.evolve(pairs, positions=np.array([[0, 1, 2]])).save(tmp_path)
    with pytest.raises(ln.ModelFileError, match="damaged"):
        Products().load(tmp_path)
