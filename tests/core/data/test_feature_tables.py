import json

import numpy as np
import pandas as pd
import pytest

import linernotes as ln
from linernotes.base import limits

LINEAR = ("--classifier", "linear", "--jobs", 1)


@pytest.fixture
def frame():
    """`level` tells the genres apart, and the other two features are noise."""
    random, genre = np.random.default_rng(0), np.repeat([0, 1], 20)
    return pd.DataFrame(
        {
            "track": [f"t{i}" for i in range(40)],
            "level": (6 * genre + random.normal(size=40)).round(4),
            "noise": random.normal(size=40).round(4),
            "tempo": random.integers(60, 180, 40),
            "genre": np.array(["folk", "rock"])[genre],
            "artist": [f"a{i // 4}" for i in range(40)],
        }
    )


@pytest.fixture
def load(tmp_path):
    def run(frame, written=None, **options):
        frame.to_csv(tmp_path / "table.csv", **{"index": False} | (written or {}))
        return ln.Dataset.load(tmp_path / "table.csv", **options)

    return run


@pytest.mark.parametrize("written", [{}, {"sep": ";", "decimal": ","}, {"decimal": ","}, {"index": True}])
def test_separators_and_decimal_marks_change_no_number(frame, load, written):
    data = load(frame, written)
    assert data.columns == ("level", "noise", "tempo")
    assert np.array_equal(data.x, frame[list(data.columns)])


def test_parquet_and_xlsx_read_as_csv_does(frame, load, tmp_path):
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    for name in ("a.parquet", "a.xlsx"):
        data, clean = ln.Dataset.load(tmp_path / name), load(frame)
        assert (data.x.tolist(), data.y.tolist(), data.groups) == (
            clean.x.tolist(),
            clean.y.tolist(),
            clean.groups,
        )


@pytest.mark.parametrize(
    ("cell", "written", "cause"),
    [
        ("1,500", {}, "1,500.*decimals or for thousands"),
        ("1.500", {"sep": ";", "decimal": ","}, "point of 1.500"),
        ("fast", {}, "row 3 has 'fast'"),
    ],
)
def test_an_ambiguous_number_is_refused(frame, load, cell, written, cause):
    with pytest.raises(ln.LinernotesError, match=f"'tempo'.*{cause}"):
        load(frame.assign(tempo=["120", cell] + ["90"] * 38), written)


@pytest.mark.parametrize("number", ["1,234.5", "1.234,5", "1 234,5", "1'234.5"])
def test_a_column_with_thousands_separators_is_not_taken_for_text(frame, load, number):
    with pytest.raises(ln.LinernotesError, match=f"'tempo', row 2 has {number}.*thousands"):
        load(frame.assign(tempo=number))


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MAX_TABLE_BYTES", 100, "bytes, and the limit is 100"),
        ("MAX_TABLE_COLUMNS", 5, "6 columns, and the limit is 5"),
        ("MAX_TABLE_CELLS", 200, "cells, and the limit is 200"),
        ("MAX_TAGS", 1, "2 different tags, and the limit is 1"),
    ],
)
def test_a_table_past_a_limit_is_refused(frame, tmp_path, monkeypatch, command, suffix, limit, value, cause):
    path = tmp_path / f"a.{suffix}"
    getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(path, index=False)
    monkeypatch.setattr(limits, limit, value)
    done = command("evaluate", path)
    assert (done.status, cause in done.err) == (2, True)


def test_a_score_without_groups_comes_with_a_warning(frame, load, tmp_path, command):
    assert not ln.evaluate(ln.Pipeline(classifier="linear"), load(frame), jobs=1).notes
    load(frame.drop(columns="artist"))
    assert "No artists are known" in command("evaluate", tmp_path / "table.csv", *LINEAR).out


def test_a_tag_that_a_given_fold_lacks_is_measured_in_the_others(frame, load):
    frame = frame.assign(fold=[0, 1, 2, 3] * 10, artist=frame.track)
    frame.loc[[0, 1, 4, 5, 8, 9], ["genre", "noise"]] = "zydeco", 9
    found = ln.evaluate(ln.Pipeline(classifier="linear"), load(frame), jobs=1)
    assert len(found.folds) == 4
    assert found.per_tag["zydeco"]["roc_auc"] == 1
    assert found.metrics["roc_auc"] > 0.95


def test_row_numbers_and_codes_are_no_features_unless_named(frame, load):
    frame = frame.assign(number=range(100, 140), code=(frame.genre == "rock") * 7, Track_ID=range(40))
    data = load(frame.sample(frac=1, random_state=0))
    assert (data.columns, set(data.set_aside)) == (
        ("level", "noise", "tempo"),
        {"number", "code", "Track_ID"},
    )
    assert "number, code" in data.notes[0]
    assert load(frame, features="n*").columns == ("noise",)
    assert load(frame, features="level..noise,number").columns == ("level", "noise", "number")
    with pytest.raises(ln.LinernotesError, match="cannot be a feature"):
        load(frame, features="Track_ID")


def test_a_range_of_tag_columns_on_the_command_line(frame, tmp_path, command):
    table = pd.get_dummies(frame, columns=["genre"], prefix="", prefix_sep="", dtype=int).assign(
        row=range(40)
    )
    table.to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",")
    done = command("evaluate", tmp_path / "a.csv", "--target", "folk..rock", "--json", *LINEAR)
    found = json.loads(done.out)
    assert (found["task"], found["tags"]) == ("multiclass", ["folk", "rock"])
    assert found["metrics"]["accuracy"] > 0.9
    assert "copies of the labels: row" in done.err


def test_gaps_are_imputed_from_training_rows_and_columns_realigned(frame, load, tmp_path, command):
    frame = frame.assign(constant=0.5, nothing=np.nan)
    frame.loc[[0, 1, 2], "noise"] = np.nan, np.inf, -np.inf
    model = ln.Pipeline(classifier="linear").fit(load(frame), jobs=1)
    model.save(tmp_path / "a.liner")
    expected = [result.scores for result in model.tag(tmp_path / "table.csv")]
    assert [max(scores, key=scores.get) for scores in expected] == frame.genre.tolist()
    # Other rows beside it must not change what stands in for a row's gap.
    frame.loc[3:, "noise"] += 1000
    frame.iloc[:, ::-1].to_csv(tmp_path / "other.csv", index=False)
    done = command("tag", tmp_path / "a.liner", tmp_path / "other.csv", "--json")
    for line, scores in zip(done.out.splitlines()[:3], expected[:3], strict=True):
        assert json.loads(line)["scores"] == pytest.approx(scores)
    frame.drop(columns="level").to_csv(tmp_path / "other.csv", index=False)
    with pytest.raises(ln.LinernotesError, match=r"lacks 1 .* level"):
        model.tag(tmp_path / "other.csv")


@pytest.mark.parametrize("rows", [[0], [0, 1], [0, 1, 2, 3]])
def test_a_tag_of_one_artist_trains_and_is_said_to_be_unmeasurable(frame, load, tmp_path, command, rows):
    frame.loc[rows, "genre"] = "zydeco"
    model = ln.train(ln.Pipeline(classifier="linear"), load(frame), jobs=1)
    assert "zydeco" in model.tags
    assert any("zydeco" in note for note in model.evaluation.notes)
    done = command("train", tmp_path / "table.csv", "-o", tmp_path / "a.liner", *LINEAR)
    assert done.status == 0
    assert all(note in done.out + done.err for note in model.evaluation.notes)


def test_one_artist_trains_but_cannot_be_measured(frame, load, tmp_path, command):
    data = load(frame.assign(group="me"))
    assert ln.train(ln.Pipeline(classifier="linear"), data, jobs=1).evaluation is None
    done = command("evaluate", tmp_path / "table.csv", *LINEAR)
    assert (done.status, "cannot be measured" in done.err) == (2, True)


def test_one_class_is_refused(frame, load, tmp_path, command):
    with pytest.raises(ln.LinernotesError, match="nothing to tell apart"):
        ln.train("default", load(frame.assign(genre="rock")))
    done = command("train", tmp_path / "table.csv", "-o", tmp_path / "a.liner")
    assert (done.status, "nothing to tell apart" in done.err) == (2, True)


def test_labels_join_by_path_even_where_file_names_repeat(tmp_path):
    (tmp_path / "rock").mkdir()
    (tmp_path / "rock" / "features.csv").write_text("path,a.b\n1.wav,0.5\n../1.wav,1.5\n2.wav,2.5\n")
    (tmp_path / "labels.csv").write_text("path,genre,artist\n1.wav,folk,Ann\nrock\\1.wav,rock,Bo\n")
    data = ln.Dataset.load(tmp_path / "rock" / "features.csv", labels=tmp_path / "labels.csv")
    assert (data.x.tolist(), data.y.tolist()) == ([[0.5], [1.5]], [[0, 1], [1, 0]])


def test_a_table_without_paths_joins_by_its_track_ids(tmp_path):
    (tmp_path / "features.csv").write_text("track,level\nt1,0.5\nt2,1.5\n")
    (tmp_path / "labels.tsv").write_text("TRACK_ID\tPATH\tTAGS\nt2\t2.mp3\ta\tb\nt1\t1.mp3\tb\n")
    data = ln.Dataset.load(tmp_path / "features.csv", labels=tmp_path / "labels.tsv")
    assert data.y.tolist() == [[0, 1], [1, 1]]


def test_a_table_whose_name_looks_like_an_address_is_a_local_file(frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame.to_parquet(tmp_path / "file:a.parquet")
    frame.to_excel(tmp_path / "file:a.xlsx", index=False)
    assert [len(ln.Dataset.load(f"file:a.{suffix}")) for suffix in ("parquet", "xlsx")] == [40, 40]
