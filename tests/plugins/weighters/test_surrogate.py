"""The surrogate's SHAP values and the importances made from them (equations 9, 14 and 15)."""

import json
from itertools import permutations

import attrs
import numpy as np
import pytest

from linernotes.testing import sample_table
from linernotes_plugins import surrogate
from linernotes_plugins.surrogate import Importance
from linernotes_plugins.weighters import ShapBounded
from linernotes_plugins.weighters.settings import relative


def expected_leaf(node, row, known):
    """A tree's output given some columns. At a split on another, both branches count by their cover."""
    if "leaf" in node:
        return node["leaf"]
    column, children = int(node["split"][1:]), {child["nodeid"]: child for child in node["children"]}
    if column in known:
        branch = node["yes"] if row[column] < np.float32(node["split_condition"]) else node["no"]
        return expected_leaf(children[branch], row, known)
    return sum(expected_leaf(c, row, known) * c["cover"] for c in children.values()) / node["cover"]


def shapley(trees, row):
    """By the definition: the mean of a column's marginal gain over every order of the columns."""
    orders, values = list(permutations(range(len(row)))), np.zeros(len(row))
    for order in orders:
        worth = [sum(expected_leaf(tree, row, order[:k]) for tree in trees) for k in range(len(row) + 1)]
        values[list(order)] += np.diff(worth)
    return values / len(orders)


@pytest.mark.parametrize(
    ("task", "tags"),
    [("multiclass", 3), ("multiclass", 2), ("multilabel", 3), ("multilabel", 1), ("numeric", 2)],
)
def test_importance_is_the_mean_absolute_shapley_value(task, tags):
    train, held = (sample_table(task, rows, 4, tags, seed) for seed, rows in enumerate((120, 5)))
    fitted = ShapBounded(trees=3, colsample=1.0).surrogate(train, 0)
    trees = [json.loads(tree) for tree in fitted.booster.get_dump(with_stats=True, dump_format="json")]
    values = np.array([[shapley(trees[tag::tags], row) for tag in range(tags)] for row in held.x])
    assert np.abs(values).max() > 0.1
    np.testing.assert_allclose(fitted.shap_values(held.x), values, atol=1e-5)
    np.testing.assert_allclose(fitted.importance(held, 0).overall, np.abs(values).mean((0, 1)), atol=1e-5)


def test_overall_importance_takes_every_row_and_a_tags_own_only_its_rows():
    values = np.array([[[1, -2], [3, 0]], [[-3, 4], [1, 2]], [[2, 0], [-8, 1]]], float)
    found = Importance.of(values, np.array([[1, 0], [1, 0], [0, 1]]))
    assert found.overall.tolist() == [3, 1.5]
    assert found.by_tag.tolist() == [[2, 3], [8, 1]]
    assert relative(found.overall).tolist() == [1, 0.5]


def test_rows_explained_in_pieces_give_the_same_importance(monkeypatch):
    train = sample_table(rows=50)
    fitted = ShapBounded(trees=5).surrogate(train, 0)
    whole = fitted.importance(train, 0)
    monkeypatch.setattr(surrogate, "CELLS_AT_ONCE", 3 * 8 * 7)
    np.testing.assert_allclose(fitted.importance(train, 0).overall, whole.overall, rtol=1e-6)
    np.testing.assert_allclose(fitted.importance(train, 0).by_tag, whole.by_tag, rtol=1e-6)


@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_a_tag_that_no_row_has_is_improbable(task):
    train = sample_table(task)
    train = attrs.evolve(train, y=np.pad(train.y, ((0, 0), (0, 1))), tags=(*train.tags, "absent"))
    fitted = ShapBounded().surrogate(train, 0)
    assert fitted.predict_proba(train.x)[:, -1].max() < 0.05
    assert set(np.argsort(-fitted.importance(train, 0).overall)[:3]) == {0, 1, 2}
