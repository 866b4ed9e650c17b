import numpy as np
import pandas as pd
import pytest

import linernotes as ln
from made_up import table, write_table


@pytest.fixture
def results(tmp_path):
    """A model's results for 200 tracks, their true tags, and a function that loads them as labels."""
    model, data = ln.Pipeline(classifier="linear").fit(table(noise=1)), table(200, noise=1, seed=1)
    features = pd.DataFrame(data.x, columns=data.columns).assign(id=[f"t{i}" for i in range(200)])
    features.to_csv(tmp_path / "features.csv", index=False)
    ln.write_results(model.tag(tmp_path / "features.csv"), tmp_path / "results.csv", model.tags)

    def load(frame):
        frame.to_csv(tmp_path / "results.csv", index=False)
        return ln.Dataset.load(tmp_path / "features.csv", labels=tmp_path / "results.csv")

    frame = pd.read_csv(tmp_path / "results.csv", dtype={"checked": object})
    return frame, np.array(data.tags)[data.y.argmax(axis=1)], load


@pytest.mark.parametrize("dropped", [[], ["guess", "checked", "accepted"]])
def test_corrections_train_but_are_not_scored(results, dropped):
    frame, truth, load = results
    data = load(frame.assign(tags=truth).drop(columns=dropped))
    assert len(data) == (frame.tags != truth).sum() < 100 and not any(data.fair) and len(data.columns) == 6
    with pytest.raises(ln.LinernotesError, match="none is a fair sample"):
        ln.evaluate("fast", data, jobs=1)
    assert set(ln.train("fast", data, jobs=1).accept_from.values()) == {None}


def test_a_checked_sample_is_scored_without_the_other_corrections(results):
    frame, truth, load = results
    data = load(frame.assign(tags=truth, checked=["x"] * 80 + [""] * 120))
    assert len(data) == 80 + (frame.tags != truth)[80:].sum() and sum(data.fair) == 80
    assert not any("--keep-untagged" in note for note in data.notes)
    assert sum(fold["test"] for fold in ln.evaluate("fast", data, jobs=1).folds) == 80


def test_rows_that_were_checked_for_the_model_s_doubt_or_for_being_right_are_not_fair(results):
    frame, truth, load = results
    doubted = frame.filter(like="score: ").max(axis=1).rank() <= 60
    assert not any(load(frame.assign(tags=frame.tags.mask(doubted, truth), checked=doubted)).fair)
    right = (frame.tags == truth) & (frame.index < 80)
    assert not any(load(frame.assign(tags=truth, checked=right)).fair)


def test_a_table_that_was_gone_through_is_all_fair(results):
    frame, truth, load = results
    data = load(frame.assign(tags=truth, checked=frame.tags == truth))
    assert (len(data), data.fair) == (200, ())


def test_only_the_values_that_a_person_changed_are_labels(tmp_path):
    frame = pd.read_csv(write_table(tmp_path / "t.csv", table())).assign(id=[f"t{i}" for i in range(120)])
    frame.drop(columns="tags").to_csv(tmp_path / "t.csv", index=False)
    data = ln.Dataset.from_arrays(frame.filter(regex=r"x\d"), frame.x0.rename("energy"))
    model = ln.Pipeline(classifier="linear").fit(data)
    ln.write_results(model.tag(tmp_path / "t.csv"), tmp_path / "results.csv", model.tags)
    results = pd.read_csv(tmp_path / "results.csv")
    results.loc[:2, "energy"] = 1, 2, 3
    results.to_csv(tmp_path / "results.csv", index=False)
    found = ln.Dataset.load(tmp_path / "t.csv", labels=tmp_path / "results.csv")
    assert (found.task, found.y.tolist()) == ("numeric", [[1], [2], [3]])
