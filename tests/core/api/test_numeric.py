import json

import numpy as np
import pandas as pd
import pytest

import linernotes as ln


def ratings(rows=300, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("pqrs"))
    energy, valence = 50 + 10 * frame.p, frame.q - frame.r
    return frame.assign(
        energy=energy + 3 * random.normal(size=rows),
        valence=valence + 0.5 * random.normal(size=rows),
        artist=[f"band {seed} {i // 3}" for i in range(rows)],
    )


@pytest.fixture
def source(tmp_path):
    ratings().to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def test_numbers_go_through_every_command(command, source, tmp_path):
    reading, model = (source, "--target", "energy,valence", "-j", 1), tmp_path / "m.liner"
    found = json.loads(command("evaluate", *reading, "--json").out)
    assert (found["task"], set(found["metrics"])) == ("numeric", {"r2", "pearson", "mae"})
    assert 0.8 < found["intervals"]["r2"][0] < found["metrics"]["r2"] < found["intervals"]["r2"][1] < 0.95
    assert "R²" in command("train", *reading, "-o", model).out
    ratings(1000, 1).to_csv(new := tmp_path / "new.csv", index=False)
    results = list(map(json.loads, command("tag", model, new, "--json").out.splitlines()))
    assert set(results[0]) == {"path", "values", "intervals"}
    for name in ("energy", "valence"):
        low, high = np.array([each["intervals"][name] for each in results]).T
        assert 0.86 < ratings(1000, 1)[name].between(low, high).mean() < 0.94
    first = ln.load(model).tag(source, explain=True)[0]
    parts = first.attribution["energy"]
    total = parts["base"] + parts["rest"] + sum(each.contribution for each in first.reasons["energy"])
    assert total == pytest.approx(first.values["energy"], abs=0.01)
    command("report", model, "-o", tmp_path / "m.html")
    assert "valence" in (tmp_path / "m.html").read_text()
    compared = json.loads(
        command("compare", *reading, "--pipeline", "fast", "--pipeline", "plain", "--json").out
    )
    assert len(compared["differences"]) == 3


def test_an_audit_finds_a_slipped_decimal_point(source):
    frame = ratings()
    frame.loc[7, "energy"] /= 10
    frame.to_csv(source, index=False)
    assert ln.audit(ln.Dataset.load(source, target="energy"), jobs=1).mislabels[0]["track"] == "row 9"


def test_whole_numbers_are_tags_unless_the_task_says_otherwise(source):
    ratings().assign(energy=np.resize([1, 2, 3, 4, 5], 300)).to_csv(source, index=False)
    tags, values = (ln.Dataset.load(source, target="energy", task=task) for task in (None, "numeric"))
    assert (len(tags.tags), values.task) == (5, "numeric") and "--task numeric" in tags.notes[0]


@pytest.mark.parametrize(
    ("energy", "classifier", "message"),
    [
        ([1.5, 2.5, 3.5], "bayes", "bayes.*numeric"),
        ([1.5, 2.5, "loud"], "linear", "energy.*loud"),
        ([1.5], "linear", "'energy' is constant"),
    ],
)
def test_what_cannot_be_learned_names_its_cause(source, energy, classifier, message):
    ratings().assign(energy=energy * (300 // len(energy))).to_csv(source, index=False)
    with pytest.raises(ln.LinernotesError, match=message):
        ln.Pipeline(classifier=classifier).fit(ln.Dataset.load(source, target="energy"))


@pytest.mark.parametrize("pipeline", ["default", "plain", "glass-box"])
def test_an_unknown_label_is_in_no_loss_and_no_metric(source, pipeline):
    frame = ratings().drop(columns=["energy", "valence"])
    calm, dark = (np.where(frame[column] > 0, "1", "0") for column in "pq")
    calm[:200:2], dark[1:200:2] = "?", "?"
    frame.assign(calm=calm, dark=dark).to_csv(source, index=False)
    data = ln.Dataset.load(source, target="calm..dark")
    found = ln.evaluate(pipeline, data, jobs=1)
    assert len(data) == 300 and np.isnan(data.y).sum() == 200
    assert found.metrics["macro_f1"] > 0.9 and found.scores[frame.p > 0.5, 0].mean() > 0.85
