import pytest

import linernotes as ln
from made_up import table


def names(parts):
    return [part.name for part in parts]


def test_a_toml_file_builds_on_a_preset(tmp_path):
    (tmp_path / "p.toml").write_text(
        'base = "plain"\nextractors = ["timbre"]\nconstructors = ["gp"]\nsegment = 3\n[gp]\nfeatures = 2\n'
    )
    pipeline = ln.Pipeline(tmp_path / "p.toml")
    assert names(pipeline.components) == ["timbre", "gp", "xgboost"]
    assert (pipeline.constructors[0].features, pipeline.segment) == (2, 3)
    assert ln.Pipeline(pipeline.config()).components == pipeline.components


def test_a_stage_is_replaced_emptied_or_set():
    pipeline = ln.Pipeline("plain", extractors="rhythm", constructors=["gp"], settings={"gp.features": "5"})
    assert names(pipeline.extractors) == ["rhythm"] and pipeline.constructors[0].features == 5
    assert pipeline.replace(constructors="none").constructors == ()


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('clasifier = "svm"', "Did you mean 'classifier'"),
        ("classifier = ", "Cannot read the pipeline"),
        ('constructors = ["gp"]\n[gp]\nfeatures = 2.5', "gp.features cannot be 2.5"),
        ('classifier = "none"', "exactly one classifier"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, text, told):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(ln.LinernotesError, match=told):
        ln.Pipeline(tmp_path / "p.toml")


@pytest.mark.parametrize(("rows", "expected"), [(100, 1), (3000, 2)])
def test_only_a_large_table_is_fitted_on_several_threads(rows, expected):
    seen = []

    class Counting(type(ln.installed().get("classifier", "linear"))):
        def fit(self, train, context):
            seen.append(context.threads)
            return super().fit(train, context)

    ln.Pipeline(classifier=Counting()).fit(table(rows, 100), jobs=2)
    assert seen[0] == expected
