import attrs
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import linernotes as ln
from linernotes.audio.synthetic import RATE, STYLES, render, write_wav
from linernotes.explain.choice import speaker
from linernotes.explain.track import Track
from linernotes.explain.wording import reason
from made_up import table

# The fusion network's own head takes no table; it is tested with that network.
CLASSIFIERS = [name for name in ln.installed().names("classifier") if name != "fusion-head"]


def rows(data, *values):
    return attrs.evolve(data.take(range(len(values))), x=np.array(values, float))


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("classifier", [*CLASSIFIERS, LogisticRegression()], ids=str)
def test_every_classifier_gives_true_reasons_that_add_up(classifier, multilabel):
    data = table(150, 8, multilabel=multilabel)
    model = ln.Pipeline(classifier=classifier).fit(data, jobs=1)
    [result] = model.tag(rows(data, [2.2, -1, -1, 0.1, 0.1, -0.1, 0.1, 0.1]), explain=True)
    reasons, account = result.reasons["a"], result.attribution["a"]
    assert result.tags == ["a"] and "x0" in reasons[0].text and reasons[0].contribution > 0
    proba = np.array([result.scores[tag] for tag in model.tags])
    score = {"log-odds": ln.log_odds(proba, model.task), "probability": proba}[account["scale"]][0]
    assert account["base"] + account["rest"] + sum(r.contribution for r in reasons) == pytest.approx(
        score, abs=1e-2
    )


def test_the_comparison_is_with_the_training_tracks():
    data = table(200)
    model = ln.Pipeline(classifier="linear").fit(data)
    high, low = np.sort(data.x[:, 0])[183:185].mean(), np.sort(data.x[:, 1])[9:11].mean()
    [result] = model.tag(rows(data, [high, low, np.nan, 0, 0, 0]), explain=True)
    texts = {each.feature: each.text for each in result.reasons["a"]}
    assert texts["x0"] == "x0 is high (higher than 92% of the training tracks)"
    assert texts["x1"] == "x1 is low (lower than 95% of the training tracks)"
    assert "could not be measured" in reason(model, 2, 0, Track(np.full(6, np.nan), np.zeros(6)), 0.1).text


def test_related_columns_make_one_reason():
    data = table(200)
    echoes = data.x[:, [0, 0, 0]] * [1, -2, 3] + np.random.default_rng(1).normal(0, 0.1, (200, 3))
    data = attrs.evolve(data, x=np.hstack([data.x, echoes]), columns=(*data.columns, "e1", "e2", "e3"))
    for result in ln.Pipeline(classifier="linear").fit(data).tag(data.take(range(20)), explain=True):
        [reasons] = result.reasons.values()
        assert len(reasons) > 2 and sum(each.feature in ("x0", "e1", "e2", "e3") for each in reasons) <= 1


@pytest.mark.parametrize(("echo_effect", "expected"), [(0.2, 6), (0.01, 0), (-0.2, 0)])
def test_a_marked_value_speaks_for_its_idea_if_it_pushes_the_same_way(echo_effect, expected):
    data = table(200)
    data = attrs.evolve(data, x=data.x[:, [*range(6), 0]], columns=(*data.columns, "echo"))
    model = ln.Pipeline(classifier="linear").fit(data)
    effects, scaled = np.array([0.5, 0, 0, 0, 0, 0, echo_effect]), np.array([0, 0, 0, 0, 0, 0, 2.0])
    assert speaker(model, model.ideas.index[0], effects, Track(scaled, scaled))[0] == expected


def test_a_composite_shows_its_formula():
    x = np.random.default_rng(0).normal(size=(200, 3))
    data = ln.Dataset.from_arrays(x, np.where(x[:, 0] * x[:, 1] > 0, "same", "other"))
    product = {"name": "formula", "expressions": ["x0 * x1"]}
    [result] = (
        ln.Pipeline(classifier="linear", constructors=[product])
        .fit(data)
        .tag(rows(data, [2, 2, 0]), explain=True)
    )
    assert result.reasons["same"][0].text.startswith("the formula x0 * x1 is high")


def test_sampled_shapley_values_match_the_exact_ones_of_a_product():
    class Product(ln.Predictor):
        save = None

        def predict_proba(self, x):
            return 0.01 * (x[:, [0]] * x[:, [1]] + x[:, [2]])

    model = ln.Pipeline(classifier="linear").fit(table(tags=["a"], multilabel=True))
    [(tags, _)] = model.fitted.predictor.parts
    predictor = attrs.evolve(model.fitted.predictor, parts=[(tags, Product())])
    memory = attrs.evolve(model.memory, x=np.zeros_like(model.memory.x))
    model = attrs.evolve(model, fitted=attrs.evolve(model.fitted, predictor=predictor), memory=memory)
    assert model.attribute(np.array([[2.0, 3, 4, 5, 6, 7]])).values[0, 0] == pytest.approx(
        [0.03, 0.03, 0.04, 0, 0, 0]
    )


def test_it_names_the_nearest_tracks_and_notices_a_strange_one():
    data = table(200)
    known, strange = (
        ln.Pipeline(classifier="linear").fit(data).tag(rows(data, data.x[7] + 0.01, [9] * 6), explain=True)
    )
    assert known.nearest[0]["track"] == "row 8" and not known.unfamiliar and strange.unfamiliar


def test_a_timeline_follows_the_music(model_file, tmp_path):
    parts = [render(STYLES[1], 0, 0, 15), np.zeros(15 * RATE), render(STYLES[2], 0, 0, 10)]
    write_wav(tmp_path / "mix.wav", np.concatenate(parts))
    [result] = ln.load(model_file).tag(tmp_path / "mix.wav", timeline=True)
    windows = [(each["start"], each["end"], each["tags"]) for each in result.timeline]
    assert windows == [(0, 15, ["ambient"]), (15, 30, []), (30, 40, ["rock"])]
