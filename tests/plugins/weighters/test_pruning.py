"""Hard pruning (equations 8 to 13), on a case that is small enough to work out on paper."""

import numpy as np
import pytest

import linernotes as ln
from linernotes.testing import sample_table
from linernotes_plugins.surrogate import Importance
from linernotes_plugins.weighters import ShapPrune

# Of eight columns, the lowest quartile is two: 6 and 7 in four runs, and 5 and 7 in the fifth.
USUAL, ODD = [10, 8, 6, 5, 4, 3, 2, 1], [10, 8, 6, 5, 4, 0.5, 7, 1]
# The first tag's weakest are 6 and 7. The second's are 0 and 6, and its best is 7.
BY_TAG = np.array([USUAL, [1, 8, 6, 5, 4, 3, 2, 9]], float)
RUNS = [Importance(np.array(overall, float), BY_TAG, np.array([5, 5])) for overall in [USUAL] * 4 + [ODD]]
ONE_FAMILY = ["all"] * 8


def order(families=ONE_FAMILY, **settings):
    return ShapPrune(**{"protect": 0, "family_floor": 0} | settings).removal_order(RUNS, families)


def test_priority_joins_overall_weakness_with_that_across_runs_and_tags():
    # The mean importances are 10, 8, 6, 5, 4, 2.5, 3 and 1.
    last = [0.5 * 0.75 + 0.3 * 0.2, 0.5 * 0.7 + 0.3 * 0.8 + 0.2, 0.5 * 0.9 + 0.3 + 0.2 * 0.5]
    assert ShapPrune().priorities(RUNS) == pytest.approx([0.1, 0.1, 0.2, 0.25, 0.3, *last])
    assert order()[:6] == [7, 6, 5, 4, 3, 2]
    assert order(priority=(1, 0, 0)) == [7, 5, 6, 4, 3, 2, 1, 0]


def test_a_tags_best_columns_are_protected():
    assert np.flatnonzero(ShapPrune(protect=2).protected(RUNS)).tolist() == [0, 1, 7]
    assert order(protect=2) == [6, 5, 4, 3, 2]


def test_columns_that_enough_runs_find_weak_go_first():
    assert order(priority=(0, 0, 1), consensus=1.0)[:3] == [7, 6, 0]
    assert order(priority=(0, 0, 1), consensus=0.2)[:3] == [7, 5, 6]


def test_each_family_keeps_its_floor_rounded_up():
    families = ["a"] * 5 + ["b"] * 3
    assert order(families, family_floor=0.25) == [7, 6, 4, 3, 2]
    assert order(families, family_floor=0.4) == [7, 4, 3, 2]


def test_a_level_is_a_share_of_the_columns_rounded_down():
    assert np.sum(ShapPrune.mask(list(range(896)), 0.3, 896)) == 628
    assert np.sum(ShapPrune.mask(list(range(640)), 0.3, 640)) == 448
    assert ShapPrune.mask([2, 0, 1], 1.0, 3).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("pruned", "accepted"),
    [
        ([0.795, 0.795, 0.795], True),
        ([0.794, 0.794, 0.794], False),
        ([0.78, 0.9, 0.9], True),
        ([0.779, 0.9, 0.9], False),
    ],
)
def test_the_mean_may_lose_half_a_point_and_a_tag_two(pruned, accepted):
    assert ShapPrune().accepts(np.array([0.8, 0.8, 0.8, np.nan]), np.array([*pruned, 0])) is accepted


@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_it_takes_the_smallest_acceptable_table(task):
    weighter = ShapPrune(
        trees=10,
        colsample=1.0,
        protect=0,
        resamples=2,
        family_floor=0,
        levels=(0.75, 0.95),
        diagnostics=False,
    )
    context = ln.Context(classifier=ln.Pipeline(classifier="linear").classifier)
    found = weighter.fit(sample_table(task, rows=150, columns=20), context)
    assert [(t["columns"], t["accepted"]) for t in found.analysis["candidates"]] == [
        (20, True),
        (5, True),
        (1, False),
    ]
    assert found.values[:3].all() and sorted(found.values) == [0] * 15 + [1] * 5
