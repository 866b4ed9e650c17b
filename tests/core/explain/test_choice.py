"""What is said of a track, for made-up features whose effects are known."""

import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes.model.schema import feature_entry, read_feature


def worded(name, **more):
    return ln.Feature(f"ear.{name}", name, **{"idea": name, "high": name, "low": f"no {name}"} | more)


def normal(columns):
    return np.random.default_rng(0).normal(size=(400, columns))


def explain(features, weights, row, x=None, target="level"):
    """The reasons for a number that is the weighted sum of the features. They must add up to it."""
    x = normal(len(features)) if x is None else x
    data = ln.Dataset.from_arrays(x, x @ weights, task="numeric")
    model = ln.Pipeline(classifier="linear").fit(data, jobs=1)
    columns = attrs.evolve(model.fitted.columns, features=tuple(features))
    model = attrs.evolve(model, tags=(target,), fitted=attrs.evolve(model.fitted, columns=columns))
    track = attrs.evolve(data.take([0]), x=np.array([row], float), columns=tuple(f.name for f in features))
    [result] = model.tag(track, explain=True)
    reasons, account = result.reasons[target], result.attribution[target]
    total = account["base"] + account["rest"] + sum(each.contribution for each in reasons)
    assert total == pytest.approx(result.values[target], abs=1e-4)
    return reasons


def phrases(reasons):
    return [each.text.partition(" (")[0] for each in reasons]


def test_a_low_value_is_not_called_lower_and_its_unit_is_a_detail():
    value = np.sort(normal(2)[:, 0])[7:9].mean()
    bass, tempo = explain([worded("bass", unit="dB"), worded("tempo", unit="BPM")], [2, 1], [value, 1.5])
    assert bass.text == "no bass (only 2% of the training tracks go this far)"
    assert bass.detail == f"bass: {value:.2g} dB" and bass.where is None
    assert tempo.text.startswith("tempo (1.5 BPM, ")


def test_an_idea_is_given_once_with_the_sum_of_both_sides():
    features = [worded("singing", idea="vocals"), worded("choir", idea="vocals")]
    [reason] = explain(features, [2, -1], [2, 2])
    assert (reason.idea, reason.feature) == ("vocals", "ear.singing")
    assert reason.contribution == pytest.approx(2, abs=0.3)


def test_a_salient_idea_is_given_before_a_slightly_stronger_one():
    features = [*map(worded, "abcde"), worded("piano", salience=3)]
    assert phrases(explain(features, [6, 5, 4, 3, 2, 1], [2] * 6)) == [*"abcd", "piano"]


@pytest.mark.parametrize(
    ("neutral", "value", "said"),
    [
        ((-1, 1), 2, ["sitar"]),
        ((-1, 1), -2, ["no sitar"]),
        ((-1, 3), 2, []),  # More than in most tracks, yet not heard.
        ((-3, 1), -2, []),  # Less than in most, yet not absent.
        ((-1, 3), -2, []),  # Absent, but so it is from nearly all.
    ],
)
def test_a_claim_is_made_only_where_it_is_true_and_news(neutral, value, said):
    reasons = explain([worded("drums"), worded("sitar", neutral=neutral)], [2, 1], [2, value])
    assert phrases(reasons) == ["drums", *said]


@pytest.mark.parametrize("style", [worded("a rock sound"), worded("a loud style", verdict=True)])
def test_a_verdict_or_the_name_itself_never_stands_alone(style):
    features = [style, worded("guitar")]
    assert phrases(explain(features, [3, 1], [2, 2], target="Rock")) == [style.high, "guitar"]
    assert phrases(explain(features, [3, 1], [2, -2], target="Rock")) == ["no guitar"]


def test_hidden_units_count_towards_the_idea_that_they_follow_or_the_rest():
    x = normal(3)
    x[:, 1] = x[:, 0] + 0.5 * x[:, 1]
    units = [ln.Feature(f"ear.unit_{k}", family="network", opaque=True) for k in range(2)]
    [reason] = explain([worded("piano"), *units], [1, 1, 5], [2, 2, 2], x)
    assert reason.feature == "ear.piano" and reason.contribution == pytest.approx(4, abs=0.4)


def test_latent_dimensions_of_an_extractor_that_names_nothing_are_one_reason():
    units = [ln.Feature(f"net.unit_{k}", family="network", opaque=True) for k in range(2)]
    assert [each.idea for each in explain([worded("piano"), *units], [1, 1, 1], [2] * 3)] == [
        "network",
        "piano",
    ]


def test_a_model_file_keeps_how_to_speak_of_a_feature():
    feature = worded("piano", neutral=(0.0, 1.0), salience=0, verdict=True)
    assert read_feature(feature_entry(feature)) == feature
    assert read_feature({"name": "old"}) == ln.Feature("old")
