import csv

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

import linernotes as ln
from linernotes.data.escaping import escaped, unescaped
from linernotes.data.grouping import merge_groups
from linernotes.data.labels import folded, split_tags, tag_matrix
from linernotes.tasks.folds import assign_folds, assign_parts

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
awkward = st.text("'=-+@;, \t\"aA0é/") | st.sampled_from(["NA", "null", "007", "1e3", "True"]) | st.text()
tracks = st.lists(st.tuples(st.integers(0, 11), st.booleans(), st.booleans()), min_size=1, max_size=60)


@quick
@given(st.lists(awkward, max_size=8))
def test_each_row_has_exactly_its_own_tags_in_any_order(cells):
    rows = list(map(split_tags, cells))
    y, tags = tag_matrix(rows, lambda _: None)
    assert len(set(map(folded, tags))) == len(tags)
    assert set(tags) <= {tag for row in rows for tag in row}
    for row, marks in zip(rows, y):
        assert {folded(tag) for tag, mark in zip(tags, marks) if mark} == set(map(folded, row))
        assert split_tags(";".join(row)) == row
    assert tag_matrix(rows[::-1], lambda _: None)[1] == tags


@quick
@given(st.lists(awkward.filter(split_tags), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_tag_survives_a_file(tmp_path_factory, cells, separator):
    path = tmp_path_factory.getbasetemp() / "any-tags.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [[f"t{i}", escaped(cell), i + 0.5] for i, cell in enumerate(cells)]
        csv.writer(file, delimiter=separator).writerows([["track", "tags", "x"], *rows])
    data, (y, tags) = ln.Dataset.load(path), tag_matrix(list(map(split_tags, cells)), lambda _: None)
    assert (data.tags, data.y.tolist()) == (tags, y.tolist())


@quick
@given(awkward)
def test_escaping_leaves_no_formula_and_loses_nothing(text):
    assert not any(part.lstrip().startswith(tuple("=+-@")) for part in escaped(text).split(";"))
    assert unescaped(escaped(text)) == text


@quick
@given(tracks, st.integers(2, 6), st.integers(0, 99))
def test_folds_keep_groups_whole_and_none_is_empty(rows, count, seed):
    groups, y = np.array(rows)[:, 0], np.array(rows)[:, 1:]
    folds = assign_folds(y, groups, count, seed)
    assert len(set(zip(groups, folds))) == len(set(groups))
    assert set(folds) == set(range(min(count, len(set(groups)))))
    assert np.array_equal(folds, assign_folds(y, groups, count, seed))


@quick
@given(st.lists(st.integers(20, 60), min_size=2, max_size=4), st.integers(0, 99))
def test_parts_take_their_share_of_each_class(sizes, seed):
    y = np.repeat(np.eye(len(sizes)), sizes, axis=0)
    parts = assign_parts(y, np.arange(len(y)), [70, 15, 15], seed)
    for part, share in enumerate([0.7, 0.15, 0.15]):
        assert np.abs(y[parts == part].sum(axis=0) - share * np.array(sizes)).max() < 2


@quick
@given(st.lists(st.tuples(*[st.sampled_from(["", *"abcdefghij"])] * 3), min_size=1, max_size=20))
def test_merged_groups_are_the_connected_tracks(rows):
    keys = np.array(rows)
    linked = ((keys[:, None] == keys) & (keys != "")).any(axis=2)
    assert merge_groups(len(rows), *zip(*rows)).tolist() == connected_components(linked)[1].tolist()
