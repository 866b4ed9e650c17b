import csv
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import linernotes as ln
from linernotes.model.tagged import Reason, Tagged

TAGS = ["=1+1", "-calm", "AC/DC", "ac_dc", "path"]
NAMES = ["=cmd.wav", "#1, é.wav", "a;@b.wav"]


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    for name in NAMES:
        Path(name).touch()
    scores = dict(zip(TAGS, (0.9, 0.8, 0.7, 0.2, 0.1)))
    good = [Tagged(path=name, file=name, tags=TAGS[i:3], scores=scores) for i, name in enumerate(NAMES)]
    return [Tagged(path="bad.wav", file="bad.wav", error="silent"), *good]


@pytest.mark.parametrize("name", ["a.csv", "a.XLSX", "a.parquet", "out/a.csv"])
def test_a_table_of_results_is_a_label_file_once_it_is_checked(results, tmp_path, name):
    ln.write_results(iter(results), name, TAGS)
    with pytest.raises(ln.LinernotesError, match="a guess is no label"):
        ln.Dataset.load(name)
    kind = Path(name).suffix[1:].lower().replace("xlsx", "excel")
    if kind == "excel":
        book = openpyxl.load_workbook(name)
        for row in range(2, 6):
            book.active.cell(row, 3, "x")
        book.save(name)
    else:
        getattr(getattr(pd, f"read_{kind}")(name).assign(checked="x"), f"to_{kind}")(name, index=False)
    data = ln.Dataset.load(name)
    assert data.paths == tuple(str(tmp_path / name) for name in NAMES)
    assert (data.tags, data.y.tolist()) == (("-calm", "=1+1", "AC/DC"), [[1, 1, 1], [1, 0, 1], [0, 0, 1]])


def test_no_cell_is_a_formula(results):
    results.append(Tagged(path="=row\x01", tags=["=1+1"]))
    ln.write_results(results, "a.csv", TAGS)
    for separator in ",;":
        rows = csv.reader(Path("a.csv").read_text().splitlines(), delimiter=separator)
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]
    ln.write_results(results, "a.xlsx", TAGS)
    sheet = openpyxl.load_workbook("a.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet[3][1:6:4]] == [
        ("=1+1;-calm;AC/DC", "s"),
        (0.9, "n"),
    ]
    assert "f" not in {cell.data_type for row in sheet for cell in row}


def test_errors_scores_and_reasons_are_all_there(results):
    results[1] = Tagged(path="row", scores={"path": 0.25}, reasons={"path": [Reason("x", 1, 0.5, "loud")]})
    ln.write_results(results, "a.parquet", TAGS)
    table = pd.read_parquet("a.parquet")
    assert (table.error[0], table["score: path"][1], table.reasons[1]) == (
        "silent",
        0.25,
        "path: loud [+0.50]",
    )
    ln.write_results(results, "a.jsonl", TAGS)
    assert list(map(json.loads, Path("a.jsonl").read_text().splitlines())) == [r.to_dict() for r in results]
    ln.write_results(results, "a.json", TAGS)
    assert json.loads(Path("a.json").read_text()) == [r.to_dict() for r in results]


def test_each_tag_gets_a_playlist_of_its_own(results):
    ln.write_results(results, "my.m3u8", TAGS)
    lines = ["#EXTM3U", "./=cmd.wav", "./#1, é.wav", "a;@b.wav"]
    assert {path.name: path.read_text().splitlines() for path in Path().glob("*.m3u8")} == {
        "my-=1+1.m3u8": lines[:2],
        "my--calm.m3u8": lines[:3],
        "my-AC_DC.m3u8": lines,
        "my-ac_dc (2).m3u8": lines[:1],
        "my-path.m3u8": lines[:1],
    }


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ".xlsx", ".m3u"])
def test_a_run_that_fails_leaves_the_earlier_output(results, suffix):
    def failing():
        yield from results[:2]
        raise KeyboardInterrupt

    ln.write_results(results, f"out/a{suffix}", TAGS)
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    with pytest.raises(KeyboardInterrupt):
        ln.write_results(failing(), f"out/a{suffix}", TAGS)
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


@pytest.mark.parametrize(
    ("name", "cause"), [("a.doc", ".csv, .json, .jsonl"), ("no/a.csv", "does not exist")]
)
def test_a_wrong_output_is_refused_before_any_work(results, name, cause):
    stream = iter(results)
    with pytest.raises(ln.LinernotesError, match=cause):
        ln.write_results(stream, name, TAGS)
    assert list(stream) == results


@pytest.mark.parametrize("name", ["a.csv", "out/a.csv", "out/a.parquet"])
def test_features_read_back_exactly_and_join_their_labels(results, name):
    x = np.float32([[0.1, np.nan], [-1e-9, 2], [1 / 3, 3]])
    ln.write_features(pd.DataFrame({"path": NAMES, "my.a": x[:, 0], "my.b": x[:, 1]}), name)
    pd.DataFrame({"path": NAMES[::-1], "genre": list("zyx")}).to_csv("labels.csv", index=False)
    data = ln.Dataset.load(name, labels="labels.csv")
    assert (data.columns, data.y.tolist()) == (("my.a", "my.b"), np.eye(3).tolist())
    assert np.array_equal(np.float32(data.x), x, equal_nan=True)
    assert all((Path(name).parent / path).exists() for path in data.names)


def test_arff_quotes_its_text(tmp_path):
    ln.write_features(pd.DataFrame({"path": ["it's, 5%\n"], "a b": [np.nan], "c": [2]}), tmp_path / "a.arff")
    assert (tmp_path / "a.arff").read_text().splitlines()[2:] == [
        "@attribute 'path' string",
        "@attribute 'a b' numeric",
        "@attribute 'c' numeric",
        "",
        "@data",
        r"'it\'s, 5\%\n',?,2.0",
    ]


def test_features_of_a_label_file_lead_to_its_audio_from_anywhere(collection, tmp_path, command):
    assert command("extract", collection, "-o", tmp_path / "a.csv", "--jobs", 2).status == 0
    data = ln.Dataset.load(tmp_path / "a.csv", labels=collection)
    assert sum((tmp_path / name).exists() for name in data.names) == 24
