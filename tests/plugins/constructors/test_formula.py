import json

import numpy as np
import pytest

import linernotes as ln
from linernotes.testing import check_constructor
from linernotes.testing.samples import sample_table
from linernotes_plugins.constructors.composites import Composites
from linernotes_plugins.constructors.formula import Formula
from made_up import table, write_table


def fitted(data, expressions):
    pipeline = ln.Pipeline("plain", constructors=[Formula(expressions=expressions)], classifier="linear")
    return pipeline.fit(data, jobs=1)


def test_contract():
    a, b, *_ = sample_table("multiclass").names
    check_constructor(Formula(expressions=[f"`{a}` * `{b}`; log(`{a}`)", f"ratio = `{a}` / `{b}`"]))


def test_names_are_scaled_and_raw_gives_the_features_own_unit():
    x = np.random.default_rng(0).uniform(1, 9, (80, 2))
    x[0, 1] = 0
    data = ln.Dataset.from_arrays(x, x[:, 0] > x[:, 1], columns=["level", "beats a second"])
    model = fitted(data, "level * `beats a second`; punch = raw(level) / raw(`beats a second`)")
    assert [feature.name for feature in model.features[2:]] == ["formula.f1", "formula.punch"]
    scaled = (x - x.mean(axis=0)) / x.std(axis=0)
    # The model keeps its rows in half precision.
    centre, spread = model.feature_units
    values = (model.memory.x * spread + centre)[:, 2:]
    np.testing.assert_allclose(values[:, 0], scaled.prod(axis=1), atol=2e-3)
    np.testing.assert_allclose(values[:, 1], [1, *(x[1:, 0] / x[1:, 1])], atol=5e-3)


def test_a_formula_carries_a_numeric_target():
    x = np.random.default_rng(0).uniform(1, 9, (80, 2))
    model = fitted(ln.Dataset.from_arrays(x, x[:, 0] / x[:, 1]), "raw(x0) / raw(x1)")
    np.testing.assert_allclose(model.predict(model.memory.x)[:, 0], x[:, 0] / x[:, 1], atol=0.4)


def test_overflow_counts_as_missing():
    data = table()
    model = fitted(data, "exp(exp(x0 * 9)); 1")
    assert np.isfinite([list(each.scores.values()) for each in model.tag(data)]).all()


@pytest.mark.parametrize(
    ("expressions", "problem"),
    [
        ((), "no expressions"),
        ("a = x0; a = x1", "Two features"),
        ("x0 * x11", "character 6.*Did you mean x1"),
    ],
)
def test_mistakes(expressions, problem):
    with pytest.raises(ln.LinernotesError, match=problem):
        fitted(table(), expressions)


@pytest.mark.parametrize(
    ("tree", "problem"),
    [
        ('["abs",' * 101 + '"a"' + "]" * 101, "100 deep"),
        ('["abs",' * 100_000 + '"a"' + "]" * 100_000, "deep"),
        ('["system", "a"]', "no feature, number or operator"),
        ('["add", "a"]', "no feature, number or operator"),
        ('"b"', "do not match"),
    ],
    ids=["deep", "very deep", "unknown", "short", "unmatched"],
)
def test_a_stored_formula_is_checked(tree, problem, tmp_path):
    stored = {"composites": [{"name": "f", "tree": "TREE", "bounds": None}], "inputs": {"a": 0}, "units": {}}
    (tmp_path / "formulas.json").write_text(json.dumps(stored).replace('"TREE"', tree))
    with pytest.raises(ln.LinernotesError, match=problem):
        Composites.load(tmp_path)


def test_the_command_line(command, tmp_path):
    path, model = write_table(tmp_path / "t.csv", table()), tmp_path / "m.liner"
    arguments = ("train", path, "-o", model, "--target", "tags", "--classifier", "linear", "--jobs", 1)
    arguments += ("--constructor", "formula", "--set")
    assert command(*arguments, "formula.expressions=lead = x0 - max(x1, x2)").status == 0
    assert ln.load(model).features[-1].formula == "x0 - max(x1, x2)"
    done = command(*arguments, "formula.expressions=x0 + * x1")
    assert done.status == 2 and "character 6" in done.err
    *_, source, pointer = done.err.rstrip().split("\n")
    assert source[pointer.index("^")] == "*"
