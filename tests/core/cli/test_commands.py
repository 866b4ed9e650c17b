import json
import shutil
import sys

import pandas as pd
import pytest

import linernotes as ln
from made_up import LINERNOTES, process, table, write_table


def lines(result):
    return [json.loads(line) for line in result.out.splitlines()]


def test_train_reports_a_held_out_score_then_tags_with_reasons(command, collection, tmp_path):
    trained = command("train", collection, "--target", "genre", "-o", tmp_path / "m.liner", "--folds", 3)
    assert trained.status == 0
    assert all(text in trained.out for text in ("95% interval", "Majority baseline", "'artist' (12 groups)"))
    song = collection.parent / "audio" / "rock" / "rock-1-1.wav"
    [result] = lines(command("tag", tmp_path / "m.liner", song, "--json", "--explain"))
    assert (result["path"], result["tags"]) == (str(song), ["rock"])
    assert sum(result["scores"].values()) == pytest.approx(1)
    assert set(result["reasons"]["rock"][0]) == {
        "feature",
        "value",
        "contribution",
        "text",
        "idea",
        "detail",
        "where",
    }
    assert "of the training tracks" in command("tag", tmp_path / "m.liner", song, "--explain").out


@pytest.mark.parametrize("multilabel", [False, True])
def test_evaluate_json_has_the_metrics_of_the_task(command, tmp_path, multilabel):
    source = write_table(tmp_path / "t.csv", table(multilabel=multilabel))
    [found] = lines(command("evaluate", source, "--keep-untagged", "--json", "--pipeline", "plain", "-j", 1))
    assert (found["task"], found["tracks"]) == ("multilabel" if multilabel else "multiclass", 120)
    assert set(found["metrics"]) == {"macro_f1", "roc_auc", "pr_auc"} | (
        set() if multilabel else {"accuracy"}
    )
    assert found["metrics"]["roc_auc"] == pytest.approx(
        sum(f["roc_auc"] * f["test"] for f in found["folds"]) / 120
    )
    assert found["metrics"]["roc_auc"] > 0.85


def test_a_bad_file_is_named_and_the_rest_go_on(command, model_file, collection, tmp_path):
    (tmp_path / "bad.mp3").write_text("not music")
    some = command("tag", model_file, tmp_path / "bad.mp3", collection.parent / "new", "--json")
    assert some.status == 1
    assert [set(line) == {"path", "error"} for line in lines(some)] == [True, False, False, False, False]
    (tmp_path / "out.csv").write_text("earlier results")
    none = command("tag", model_file, tmp_path / "bad.mp3", "-o", tmp_path / "out.csv", "--force")
    assert none.status == 2 and "bad.mp3" in none.err
    assert (tmp_path / "out.csv").read_text() == "earlier results"


def test_an_extracted_table_trains_a_model_that_tags_audio(command, collection, tmp_path):
    features, model = tmp_path / "f.parquet", tmp_path / "m.liner"
    assert (
        command("extract", collection.parent / "audio", "--extractor", "timbre", "-o", features).status == 0
    )
    frame = pd.read_parquet(features)
    assert len(frame) == 24 and frame.columns[0] == "path" and frame.columns[1:].str.match(r"timbre\.").all()
    options = ("--labels", collection, "--target", "genre", "--classifier", "linear")
    assert command("train", features, *options, "-o", model).status == 0
    of_rows = lines(command("tag", model, features, "--json"))
    of_audio = lines(command("tag", model, collection.parent / "audio", "--json"))
    for row, heard in zip(of_rows, of_audio, strict=True):
        assert row["scores"] == pytest.approx(heard["scores"], abs=1e-5)


def test_a_label_file_means_its_unlabelled_rows(command, model_file, collection, tmp_path):
    (tmp_path / "l.csv").write_text("path,genre\nnew/new-1.wav,dance\nnew/new-2.wav,\n")
    tagged = command("tag", model_file, tmp_path / "l.csv", "--audio", collection.parent, "--json")
    assert [line["path"] for line in lines(tagged)] == ["new/new-2.wav"]


@pytest.mark.parametrize(
    ("options", "told"),
    [
        (["--classifier", "svn"], ["Did you mean 'svm'", "xgboost"]),
        (["--pipeline", "nothing"], ["glass-box", "plain"]),
        (["--classifier", "svm", "--set", "svm.colour=red"], ["colour", "kernel"]),
        (["--classifier", "svm", "--set", "svm.kernel=round"], ["round", "rbf"]),
        (["--set", "gp.features=2"], ["Unknown stage of this pipeline 'gp'"]),
        (["--set", "gp.features"], ["NAME.SETTING=VALUE"]),
        (["--target", "style"], ["style", "tags"]),
        (["--folds", "many"], ["70/15/15"]),
        (["--jobs", "0"], ["1 or more"]),
    ],
)
def test_a_mistake_names_the_valid_choices_and_keeps_the_model(command, model_file, tmp_path, options, told):
    model = shutil.copy(model_file, tmp_path / "m.liner")
    result = command(
        "train", write_table(tmp_path / "t.csv", table()), "-o", model, "--pipeline", "plain", *options
    )
    assert result.status == 2 and all(text in result.err for text in told), result.err
    assert model.read_bytes() == model_file.read_bytes()


def test_an_output_never_replaces_an_input(command, model_file, tmp_path):
    source = write_table(tmp_path / "t.csv", table())
    before = source.read_bytes(), model_file.read_bytes()
    assert command("train", source, "-o", source).status == 2
    assert command("tag", model_file, source, "-o", source).status == 2
    assert command("report", model_file, "-o", model_file).status == 2
    assert (source.read_bytes(), model_file.read_bytes()) == before


def test_users_text_stays_text_in_the_terminal(command, tmp_path):
    source = write_table(tmp_path / "t.csv", table(tags=("[bold]x[/]", "\x1b[31mred", ":smile:")))
    shown = command("evaluate", source, "--classifier", "linear", "-j", 1).out
    assert all(text in shown for text in ("[bold]x[/]", r"\x1b[31mred", ":smile:")) and "\x1b" not in shown


def test_compare_gives_a_setting_to_the_pipelines_that_have_the_stage(command, tmp_path):
    source = write_table(tmp_path / "t.csv", table())
    (tmp_path / "p.toml").write_text('classifier = "svm"')
    both = ("compare", source, "--pipeline", "plain", "--pipeline", tmp_path / "p.toml", "-j", 1)
    [found] = lines(command(*both, "--set", "svm.kernel=linear", "--json", "-o", tmp_path / "c.md"))
    assert [each["name"] for each in found["pipelines"]] == ["plain", "p.toml"]
    assert "| p.toml | plain |" in (tmp_path / "c.md").read_text()
    assert command(*both, "--set", "mlp.depth=1").status == 2


def test_plugins_lists_every_built_in_as_available(command):
    [listing] = lines(command("plugins", "--json"))
    assert all(set(row) == {"role", "name", "package", "available", "summary"} for row in listing)
    assert [row for row in listing if not (row["available"] and row["summary"])] == []
    assert "rhythm.tempo" in command("plugins", "rhythm").out


def imported_by(*arguments):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    script = f"{report}; from linernotes.cli import main; main()"
    return set(process(sys.executable, "-c", script, *arguments).stderr.split())


HEAVY = {"torch", "xgboost", "lightgbm", "shap", "librosa", "essentia", "numba", "sklearn", "scipy", "pandas"}


@pytest.mark.parametrize("argument", ["--help", "plugins"])
def test_listing_imports_nothing_heavy(argument):
    found = imported_by(argument)
    assert "linernotes_plugins" in found and not found & HEAVY


def test_tagging_imports_no_training_library(model_file, collection):
    assert not imported_by("tag", model_file, collection.parent / "new", "--explain") & HEAVY


def test_a_saved_model_gives_the_same_scores_in_a_new_process(genres, collection, tmp_path):
    model, song = ln.Pipeline().fit(genres), collection.parent / "new" / "new-1.wav"
    model.save(tmp_path / "m.liner")
    printed = process(LINERNOTES, "tag", tmp_path / "m.liner", song, "--json", "--no-cache").stdout
    assert json.loads(printed)["scores"] == pytest.approx(model.tag(song)[0].scores, abs=1e-6)


def test_the_demo_leaves_a_folder_of_other_files_alone(command, tmp_path):
    (tmp_path / "labels.csv").write_text("mine")
    assert command("demo", "-o", tmp_path).status == 2
    assert (tmp_path / "labels.csv").read_text() == "mine"
