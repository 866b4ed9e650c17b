import sys

import pytest

import linernotes as ln
from linernotes_plugins.presets import basic
from made_up import process, table, write_table

TAG = """
import sys, linernotes as ln
assert ln.load(sys.argv[1]).tag(sys.argv[2], explain=True)[0].reasons
print(*{"xgboost", "lightgbm", "sklearn", "scipy", "numba", "shap", "torch"} & sys.modules.keys())
"""


def test_train_says_what_it_chose_and_tagging_loads_no_training_library(command, tmp_path):
    source, model = write_table(tmp_path / "table.csv", table(150)), tmp_path / "model.liner"
    result = command("train", source, "-o", model, "--folds", 2, "--jobs", 1)
    assert result.status == 0 and "chose" in result.out
    assert ln.load(model).evaluation.metrics["accuracy"] > 0.75
    assert process(sys.executable, "-c", TAG, model, source).stdout.split() == []


def test_fast_tries_only_the_kernel():
    candidates = ln.Pipeline("fast").fit(table(), jobs=1).analysis["auto"]["candidates"]
    assert [each["name"] for each in candidates] == ["correlation-weighted kernel", "kernel"]


@pytest.mark.parametrize("installed", [True, False])
def test_thorough_takes_the_descriptors_that_are_installed(installed, monkeypatch):
    monkeypatch.setattr(basic, "find_spec", lambda name: installed)
    names = {
        each if isinstance(each, str) else each["name"] for each in basic.thorough().config["extractors"]
    }
    assert names >= {"timbre", "harmony", "librosa", "note-network"} and ("essentia" in names) == installed


def test_thorough_stops_tuning_when_its_time_is_up():
    model = ln.Pipeline("thorough", settings={"pso.seconds": 1e-9}).fit(table(), jobs=1)
    [trial] = model.analysis["pso"]["trials"]
    assert model.analysis["pso"]["ended"] == "the time ran out"
    assert trial["settings"].keys() == model.pipeline.classifier.search_space().keys()
