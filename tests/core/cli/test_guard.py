"""Outputs, consoles and machines as users have them."""

import json
import resource
import shutil
import subprocess
import sys
import zipfile

import pytest

import linernotes as ln
from made_up import LINERNOTES, process, table, write_table

FAST = ("--classifier", "linear", "--jobs", 1, "--folds", 2)


@pytest.fixture
def commands(collection, model_file):
    song = collection.parent / "new" / "new-1.wav"
    return {
        "tags.csv": ("tag", model_file, song),
        "tags.xlsx": ("tag", model_file, song),
        "features.parquet": ("extract", song),
        "page.html": ("report", model_file),
        "model.liner": ("train", collection, *FAST),
        "scores.md": ("compare", collection, "--pipeline", "fast", "--pipeline", "plain", *FAST),
        "notes.graphml": ("note-graph", song),
    }


@pytest.mark.parametrize(
    "name",
    ["tags.csv", "tags.xlsx", "features.parquet", "page.html", "model.liner", "scores.md", "notes.graphml"],
)
def test_an_output_replaces_only_our_own_unedited_file(commands, command, tmp_path, name):
    path, run = tmp_path / name, (*commands[name], "-o", tmp_path / name)
    assert [command(*run).status for _ in range(2)] == [0, 0]
    for content in (path.read_bytes() + b" my note", b"path,genre\na.wav,mine\n"):
        path.write_bytes(content)
        done = command(*run)
        assert (done.status, "--force" in done.err, path.read_bytes()) == (2, True, content)
    assert command(*run, "--force").status == 0 and path.read_bytes() != content


def test_a_persons_playlist_stops_all_playlists(commands, command, tmp_path):
    (tmp_path / "lists-rock.m3u").write_text("mine.mp3")
    assert command(*commands["tags.csv"], "-o", tmp_path / "lists.m3u").status == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine.mp3"]


def test_an_edit_during_the_run_is_kept(model_file, genres, tmp_path):
    model, path = ln.load(model_file), tmp_path / "tags.csv"

    def results():
        yield from model.tag(genres.paths[:1])
        path.write_text("corrected")

    with pytest.raises(ln.LinernotesError, match="would be lost"):
        ln.write_results(results(), path, model.tags)
    assert path.read_text() == "corrected"


def test_a_model_names_nobody_unless_asked(collection, tmp_path, command, monkeypatch):
    def names_in(path):
        with zipfile.ZipFile(path) as model:
            held = b"".join(model.read(name) for name in model.namelist())
        return [word for word in (b"ambient-1-1", b"hidden band", b"unreleased") if word in held]

    def nearest(path):
        return json.loads(command("tag", path, song, "--explain", "--json").out)["nearest"][0]["track"]

    song, labels = collection.parent / "audio/ambient/ambient-1-1.wav", tmp_path / "labels.csv"
    header, *rows = collection.read_text().splitlines()
    labels.write_text("\n".join([header, *(f"{row} hidden band" for row in rows), "unreleased.wav,rock,x"]))
    for name, options in (("shared", []), ("own", ["--keep-names"])):
        command("train", labels, "--audio", collection.parent, *FAST, "-o", tmp_path / name, *options)
    assert (names_in(tmp_path / "shared"), len(names_in(tmp_path / "own"))) == ([], 3)
    model = ln.load(tmp_path / "shared")
    assert (len(model.seen.groups), list(model.failures)) == (12, ["unreleased.wav"])
    assert nearest(tmp_path / "shared") == "audio/ambient/ambient-1-1.wav"
    outer = ln.Pipeline(
        extractors=["tagger"], classifier="linear", settings={"tagger.model": tmp_path / "own"}
    )
    outer.fit(ln.Dataset.load(collection)).save(tmp_path / "outer")
    with zipfile.ZipFile(tmp_path / "outer") as archive:
        assert str(tmp_path).encode() not in archive.read("manifest.json")
        assert names_in(archive.extract("components/extractors/0/model", tmp_path)) == []
    monkeypatch.setenv("LINERNOTES_UNDO", str(tmp_path / "another machine"))
    assert nearest(tmp_path / "shared").startswith("training track ")
    assert nearest(tmp_path / "own") == "audio/ambient/ambient-1-1.wav"


@pytest.mark.parametrize("page", ["cp1252", "cp437"])
def test_a_legacy_code_page_and_unexpanded_wildcards(model_file, collection, tmp_path, page):
    for name in ("Dvořák [live].wav", "Dvořák l.wav"):
        shutil.copy(collection.parent / "new" / "new-1.wav", tmp_path / name)
    run = (LINERNOTES, "tag", model_file, tmp_path / "*[live].wav", "--explain")
    said = process(*run, env={"PYTHONIOENCODING": page}, encoding=page).stdout
    assert said.count("Dvo\\u0159ák") == 1 and "[live]" in said


def test_the_default_trains_where_the_boosters_do_not_load(tmp_path):
    """As on macOS without libomp."""
    for name, error in (("xgboost", "ValueError"), ("lightgbm", "OSError")):
        (tmp_path / f"{name}.py").write_text(f"raise {error}('Library not loaded: libomp.dylib')")
    run = (
        LINERNOTES,
        "train",
        write_table(tmp_path / "a.csv", table(150)),
        "-o",
        tmp_path / "m",
        "--jobs",
        1,
    )
    env = {"PYTHONPATH": str(tmp_path)}
    assert "boosted trees were not tried" in process(*run, env=env).stdout
    assert "brew install libomp" in process(*run, "--classifier", "lightgbm", env=env, status=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="a limit on file size stands in for the full disk")
@pytest.mark.parametrize(("rows", "room"), [(6, 3000), (3000, 20_000)])
def test_a_full_disk_under_a_workbook(tmp_path, rows, room):
    ln.Pipeline(classifier="linear").fit(table(), jobs=1).save(tmp_path / "m")
    run = [
        LINERNOTES,
        "tag",
        tmp_path / "m",
        write_table(tmp_path / "a.csv", table(rows)),
        "-o",
        tmp_path / "a.xlsx",
    ]
    script = (
        "import resource, sys, linernotes as ln, linernotes.cli as cli; load = ln.load\n"
        f"ln.load = lambda path: (load(path), resource.setrlimit({resource.RLIMIT_FSIZE}, "
        f"({room}, {room})))[0]\n"
        "cli.main(sys.argv[2:])"
    )
    done = subprocess.run([sys.executable, "-B", "-c", script, *run], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), "Cannot write" in done.stderr) == (2, 1, True), (
        done.stderr
    )


def test_pipeline_files_that_are_each_others_base(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.toml").write_text('base = "b.toml"')
    (tmp_path / "b.toml").write_text('base = "a.toml"')
    with pytest.raises(ln.LinernotesError, match=r"a\.toml -> b\.toml -> a\.toml"):
        ln.Pipeline("a.toml")
