import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes.testing import check_classifier, sample_table
from linernotes_plugins.classifiers.regression import Regression, sparse_line


def test_contract():
    check_classifier("regression")


def test_a_line_drops_useless_columns_and_is_least_squares_on_the_rest():
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 8)) * np.arange(8)
    y = 2 * x[:, 1] - x[:, 2] + 3 + random.normal(size=200)
    weights, constant, error = sparse_line(x, y)
    kept = np.flatnonzero(weights)
    assert {1, 2} <= set(kept) and len(kept) <= 4
    exact, [residual], *_ = np.linalg.lstsq(np.column_stack([x[:, kept], np.ones(200)]), y)
    assert [*weights[kept], constant, error] == pytest.approx([*exact, residual], abs=1e-4)


def test_it_learns_what_no_single_line_can():
    def table(seed):
        rows = sample_table(rows=600, columns=4, tags=2, seed=seed)
        inside = np.abs(rows.x[:, 0]) < 0.7
        return attrs.evolve(rows, y=np.column_stack([~inside, inside]).astype(np.int8))

    fitted, test = Regression().fit(table(0), ln.Context()), table(1)
    assert (fitted.predict_proba(test.x).argmax(axis=1) == test.classes).mean() > 0.97
    assert len(fitted.lines) == 6


def test_smoothing_blends_a_leaf_with_the_line_above_it():
    x = np.repeat([-1, 1], 10)[:, None] + np.tile(np.linspace(-0.5, 0.5, 10), 2)[:, None]
    rows = sample_table("multilabel", rows=20, columns=1, tags=1)
    train = attrs.evolve(rows, x=x.astype(np.float32), y=(x > 0).astype(np.int8))
    line = np.polyval(np.polyfit(x[:, 0], train.y[:, 0], 1), 0.5)
    found = Regression().fit(train, ln.Context()).predict_proba(np.array([[0.5]], np.float32))
    assert found[0, 0] == pytest.approx((10 * 1 + 15 * line) / 25, abs=1e-4)


@pytest.mark.parametrize("rows", [2, 30])
def test_few_rows_and_equal_columns(rows):
    train = sample_table(rows=rows, tags=2)
    train = attrs.evolve(train, x=train.x[:, [0] * 8], y=np.eye(2, dtype=np.int8)[np.arange(rows) % 2])
    assert Regression().fit(train, ln.Context()).predict_proba(1e6 * train.x).sum(axis=1) == pytest.approx(1)


def test_a_leaf_without_its_line_is_refused(tmp_path):
    fitted = Regression().fit(sample_table(), ln.Context())
    fitted.save(tmp_path)
    ln.save_arrays(tmp_path, "lines", lines=fitted.lines[:-1])
    with pytest.raises(ln.ModelFileError, match="leaves"):
        Regression().load(tmp_path)


def test_numbers_follow_a_bent_line_and_are_not_clipped():
    train, new = sample_table("numeric", rows=600, tags=1), sample_table(seed=1).x
    fitted = Regression(smoothing=0).fit(attrs.evolve(train, y=2 * np.abs(train.x[:, :1]) - 1), ln.Context())
    assert np.median(np.abs(fitted.predict_proba(new) - (2 * np.abs(new[:, :1]) - 1))) < 0.01
