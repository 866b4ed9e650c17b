import json
import random
from itertools import product

import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes.testing import check_constructor
from linernotes_plugins.constructors.expressions.parsing import parse
from linernotes_plugins.constructors.expressions.trees import evaluate, parents
from linernotes_plugins.constructors.gp import GP, confirmed
from linernotes_plugins.constructors.gp.trials import bonferroni, evidence
from made_up import table, write_table

SMALL = GP(features=3, population=30, generations=2, patience=2)
REFIT = GP(fitness="refit", features=2, population=8, generations=1)
PLANTED = {
    "product": lambda x: x[:, 0] * x[:, 1],
    "ratio": lambda x: np.tanh(x[:, 0] / x[:, 1]),
    "condition": lambda x: np.where(x[:, 0] > 0, x[:, 1], -x[:, 1] * 0.5),
    "noise": lambda x: 0 * x[:, 0],
}


def planted(kind, rows=500, columns=20, seed=0, multilabel=False):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    on = PLANTED[kind](x)[:, None] + 0.2 * rng.normal(size=(rows, 2)) > 0
    labels = [[tag for tag, given in zip("ab", row) if given] for row in on] if multilabel else on[:, 0]
    return ln.Dataset.from_arrays(x, labels)


def fitted(data, gp=SMALL, classifier="linear", seed=0, jobs=1, **options):
    pipeline = ln.Pipeline("plain", constructors=[gp], classifier=classifier, **options)
    return pipeline.fit(data, seed=seed, jobs=jobs)


def formulas(model):
    return [each["formula"] for each in model.analysis["gp"]["features"]]


def accuracy(model, data):
    return np.mean([each.tags == [data.tags[row.argmax()]] for each, row in zip(model.tag(data), data.y)])


@pytest.fixture(scope="module")
def model():
    return fitted(planted("product"), attrs.evolve(SMALL, population=150))


@pytest.mark.parametrize("gp", [SMALL, REFIT], ids=["gradient", "refit"])
def test_contract(gp, monkeypatch):
    monkeypatch.setattr(confirmed, "bonferroni", lambda *_: 0)
    check_constructor(gp)


@pytest.mark.parametrize(
    ("kind", "classifier"),
    [*product(["product", "ratio"], ["linear", "xgboost", "svm"]), ("condition", "linear")],
)
def test_a_planted_interaction_is_found_and_helps_on_new_rows(kind, classifier):
    found = fitted(planted(kind), attrs.evolve(SMALL, features=1), classifier)
    assert {"x0", "x1"} <= set(found.features[-1].parents)
    assert accuracy(found, planted(kind, seed=1)) > 0.75


def test_multilabel():
    found = fitted(planted("product", multilabel=True))
    assert set(found.features[20].parents) == {"x0", "x1"}
    bootstrap = found.analysis["gp"]["bootstrap"]
    assert bootstrap["metric"] == "roc_auc" and bootstrap["gain"]["interval"][0] > 0.3


def test_noise_adds_nothing_and_says_so():
    models = [fitted(planted("noise", 300, seed=seed), seed=seed) for seed in range(10)]
    empty = [each for each in models if not formulas(each)]
    assert len(empty) >= 9
    assert "was confirmed on held-out rows" in empty[0].analysis["gp"]["summary"]
    assert "gp_trajectory" in empty[0].figures()


def artists_only(artists, each, seed):
    """Each artist has a sound, and the genre has none."""
    rng, who = np.random.default_rng(seed), np.repeat(np.arange(artists), each)
    x = 3 * rng.normal(size=(artists, 8))[who] + rng.normal(size=(len(who), 8))
    return ln.Dataset.from_arrays(x, np.array(["rock", "folk"])[who % 2], groups=who)


@pytest.mark.parametrize(("artists", "each"), [(20, 10), (100, 3)])
def test_the_sound_of_artists_confirms_nothing(artists, each):
    models = [fitted(artists_only(artists, each, seed), seed=seed) for seed in range(15)]
    assert sum(any(f["confirmed"] for f in m.analysis["gp"]["features"]) for m in models) <= 1


def test_evidence_allows_for_shared_training_rows_and_for_several_tries():
    assert evidence(np.ones(18)) == pytest.approx(3)
    assert evidence(np.repeat([1.0, 0, 0], 12)) == pytest.approx(3)
    # One-sided 5%, and 0.5%.
    assert bonferroni(1.645, 1) == pytest.approx(1.645)
    assert bonferroni(1.645, 10) == pytest.approx(2.576, abs=1e-3)


@pytest.mark.parametrize(
    ("gp", "classifier"),
    [
        (SMALL, "linear"),
        (SMALL, "xgboost"),
        (attrs.evolve(REFIT, population=40, operators="mul,add"), "linear"),
    ],
)
def test_numeric_targets(gp, classifier):
    x = np.random.default_rng(0).normal(size=(900, 4 if gp.fitness == "refit" else 12))
    y = 50 + 10 * x[:, 0] * x[:, 1] + np.random.default_rng(1).normal(size=900)
    data = ln.Dataset.from_arrays(x, y)
    found = fitted(data.take(range(600)), attrs.evolve(gp, features=1), classifier)
    analysis = json.loads(json.dumps(found.analysis["gp"], allow_nan=False))
    assert set(found.features[-1].parents) == {"x0", "x1"}
    assert analysis["features"][0]["confirmed"] == (gp.fitness == "gradient")
    assert analysis["bootstrap"]["metric"] == "r2" and analysis["bootstrap"]["gain"]["interval"][0] > 0
    values = [each.values[data.tags[0]] for each in found.tag(data.take(range(600, 900)))]
    assert np.mean(np.square(values - y[600:])) < 0.15 * y.var()
    assert all(plot.figure().axes[0].has_data() for plot in gp.sections(found)[0].plots)


def test_skewed_columns_get_logarithms_unless_the_classifier_is_trees():
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(500, 6))
    data = ln.Dataset.from_arrays(np.exp(logs), logs.sum(axis=1) > 0)
    found = fitted(data, attrs.evolve(SMALL, features=8))
    assert sum(each.startswith("log(relu(") for each in formulas(found)) == 6
    top = fitted(data, classifier="xgboost").analysis["gp"]["top"]
    assert top and all(len(parents(parse(each["formula"])[0][1])) > 1 for each in top)


def test_a_formula_that_follows_the_logarithms_on_weak_evidence_is_not_called_confirmed(monkeypatch):
    monkeypatch.setattr(confirmed, "bonferroni", lambda *_: np.inf)
    logs = np.random.default_rng(0).normal(size=(500, 4))
    data = ln.Dataset.from_arrays(np.exp(logs), logs.sum(axis=1) + logs[:, 0] * logs[:, 1])
    analysis = fitted(data, attrs.evolve(SMALL, features=5)).analysis["gp"]
    assert [each["confirmed"] for each in analysis["features"]] == [True] * 4 + [False]
    assert analysis["summary"].endswith("; 1 unconfirmed.")


def test_finalists_are_tried_on_groups_that_the_run_did_not_search(monkeypatch):
    searched, tried = [], []
    slopes, trial = confirmed.ScoreTest, confirmed.Validator.fit

    def spy(validator, rows, fold=None):
        if fold is not None:
            tried.append(set(rows.groups[fold[1]]) & searched[-1])
        return trial(validator, rows, fold)

    monkeypatch.setattr(
        confirmed, "ScoreTest", lambda rows, *rest: searched.append(set(rows.groups)) or slopes(rows, *rest)
    )
    monkeypatch.setattr(confirmed.Validator, "fit", spy)
    fitted(table(150))
    assert len(tried) > 2 and not any(tried)


@pytest.mark.parametrize(("gp", "classifier"), [(SMALL, "linear"), (SMALL, "xgboost"), (REFIT, "linear")])
def test_bad_columns_reach_neither_the_search_nor_the_classifier(gp, classifier):
    data = planted("product", 600, 8)
    x = data.x
    x[::3, 2], x[::5, 3], x[:, 4], x[:, 5], x[7, 6] = np.nan, np.inf, 7, np.nan, 1e300
    x[:, 7] *= 1e150
    found = fitted(data, gp, classifier)
    assert formulas(found)
    x[:, :2] *= 1e30
    assert np.isfinite([list(each.scores.values()) for each in found.tag(data)]).all()


@pytest.mark.parametrize("classifier", ["linear", "xgboost"])
def test_tables_with_nothing_to_find(classifier):
    constant = ln.Dataset.from_arrays(np.ones((60, 3)) * [1, 2, 3], list("ab" * 30))
    for data in (constant, planted("noise", 10, 2), planted("noise", 60, 1)):
        assert not formulas(fitted(data, classifier=classifier))


def test_wide_and_long_tables(monkeypatch):
    assert set(fitted(planted("product", 400, 900)).features[900].parents) == {"x0", "x1"}
    monkeypatch.setattr(confirmed, "MAX_ROWS", 300)
    found = fitted(planted("product", 2000))
    assert set(found.features[20].parents) == {"x0", "x1"}
    assert found.analysis["gp"]["bootstrap"]["tracks"] == 300


@pytest.mark.parametrize("gp", [SMALL, REFIT], ids=["gradient", "refit"])
def test_the_seed_alone_decides_the_formulas(gp):
    data, state = planted("product", 200, 5), random.getstate()
    one, two, other = (fitted(data, gp, jobs=j, seed=s).analysis["gp"] for j, s in ((1, 0), (2, 0), (1, 1)))
    assert one["features"] and one == two
    assert one["top"] != other["top"]
    assert random.getstate() == state


def test_the_published_search_adds_each_runs_best_on_the_validation_rows():
    gp = attrs.evolve(REFIT, population=40, generations=2, operators="mul,add")
    analysis = fitted(planted("product", 400, 3), gp, validation="holdout").analysis["gp"]
    first, second = analysis["features"]
    assert first["formula"] == "x0 * x1"
    assert first["before"] < 0.7 < 0.8 < first["after"] == second["before"]
    assert analysis["runs"][0]["best"][-1] >= first["after"] - 1e-4
    assert analysis["bootstrap"]["tracks"] < 80


@pytest.mark.parametrize("population", [100, 500])
def test_the_presets_have_the_papers_settings(population):
    pipeline = ln.Pipeline(f"composite-paper-{population}", extractors=None)
    [gp] = pipeline.constructors
    assert (gp.fitness, gp.features, gp.population, gp.generations) == ("refit", 5, population, 50)
    assert (gp.crossover, gp.mutation, gp.tournament, gp.height, gp.node_cost) == (0.8, 0.1, 3, 6, 0.01)
    assert (gp.stagnation, gp.convergence) == (15, 1e-4)
    assert (pipeline.classifier.name, pipeline.validation) == ("xgboost", "holdout")


def test_the_analyses(model):
    analysis = json.loads(json.dumps(model.analysis["gp"], allow_nan=False))
    top = analysis["top"]
    assert len({each["formula"] for each in top}) == len(top) == 500
    assert [each["score"] for each in top] == sorted((each["score"] for each in top), reverse=True)
    both = [each["score"] for each in top if {"x0", "x1"} <= set(parents(parse(each["formula"])[0][1]))]
    assert analysis["feature_pairs"][0] == {
        "pair": ["x0", "x1"],
        "count": len(both),
        "mean": pytest.approx(np.mean(both)),
    }
    assert sum(sum(run["distribution"]["counts"]) for run in analysis["runs"]) == analysis["evaluations"]
    run = analysis["runs"][0]
    assert run["best"] == sorted(run["best"]) and run["best"][-1] == top[0]["score"] > run["mean"][-1]
    assert analysis["features"][0]["after"] > analysis["features"][0]["before"] + 0.2
    low, high = analysis["bootstrap"]["gain"]["interval"]
    assert analysis["bootstrap"]["draws"] == 400 and 0.2 < low < analysis["bootstrap"]["gain"]["value"] < high


def test_a_saved_model_keeps_its_scores_and_plots(model, tmp_path):
    model.save(tmp_path / "m.liner")
    loaded, data = ln.load(tmp_path / "m.liner"), planted("product", 20, seed=2)
    assert [each.scores for each in loaded.tag(data)] == [each.scores for each in model.tag(data)]
    plots = GP().sections(loaded)[0].plots
    assert len(plots) == 6 and all(plot.figure().axes[0].has_data() for plot in plots)


def test_the_printed_formula_gives_the_column(model):
    scaled, first = model.memory.x, model.analysis["gp"]["features"][0]
    values = evaluate(parse(first["formula"])[0][1], {f"x{j}": scaled[:, j] for j in range(20)})
    assert np.corrcoef(np.clip(values, *first["clipped_to"]), scaled[:, 20])[0, 1] > 0.9999


def test_the_command_line(command, tmp_path):
    path = write_table(tmp_path / "t.csv", table())
    arguments = ("evaluate", path, "--target", "tags", "--pipeline", "plain", "--constructor", "gp", "--set")
    for setting, problem in (("gp.operators=mul,modulo", "modulo"), ("gp.population=1", "population")):
        done = command(*arguments, setting)
        assert done.status == 2 and problem in done.err
