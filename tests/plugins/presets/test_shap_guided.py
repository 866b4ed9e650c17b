"""The paper's conditions, at a budget that a test can afford."""

import json

import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes.evaluation import runs
from made_up import table, write_table

TINY = {
    "mlp.epochs": 2,
    "mlp.trial_epochs": 1,
    "mlp.width": 8,
    "ga.budget": 1,
    "pso.budget": 1,
    "es.budget": 1,
}
WEIGHTING = {"trees": 3, "alphas": "0.1,1"}


def test_the_conditions_differ_as_the_papers_do():
    found = {}
    for letter in "acdefghi":
        pipeline = ln.Pipeline(f"shap-{letter}")
        weighter, mlp = pipeline.weighter, pipeline.classifier
        found[letter] = (weighter and (weighter.name, max(weighter.taus)), len(pipeline.optimizers))
        assert pipeline.validation == "holdout" and mlp.members == 1 and not mlp.drop_hopeless
        if weighter:
            settings = (weighter.trees, weighter.depth, weighter.rate, weighter.subsample, weighter.colsample)
            assert settings == (450, 4, 0.035, 0.85, 0.8)
    assert found == {
        "a": (None, 0),
        "c": (None, 3),
        "d": (("shap-bounded", 0), 0),
        "e": (("shap-bounded", 0.1), 0),
        "f": (("shap-bounded", 0), 3),
        "g": (("shap-bounded", 0.1), 3),
        "h": (("shuffled", 0), 3),
        "i": (("xgboost-importance", 0), 3),
    }


def test_one_command_runs_the_conditions(command, tmp_path):
    (tmp_path / "b.toml").write_text('base = "shap-a"\n[mlp]\nlayers = 1\n')
    pipelines = ["shap-a", tmp_path / "b.toml", *(f"shap-{letter}" for letter in "cdefghi")]
    weighters = ("shap-bounded", "shuffled", "xgboost-importance")
    settings = TINY | {f"{name}.{key}": value for name in weighters for key, value in WEIGHTING.items()}
    done = command(
        "compare", write_table(tmp_path / "table.csv", table()), "--target", "tags", "--json", "--jobs", 1,
        "--folds", "70/15/15", "--seeds", "42,52",
        *(f"--pipeline={each}" for each in pipelines), *(f"--set={k}={v}" for k, v in settings.items()),
    )  # fmt: skip
    found = json.loads(done.out)
    assert done.status == 0 and [len(each["folds"]) for each in found["pipelines"]] == [2] * 9


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        ("shap-paper", TINY | {f"shap-bounded.{key}": value for key, value in WEIGHTING.items()}),
        (
            "shap-paper-pruning",
            {"mlp.epochs": 2, "mlp.width": 8, "shap-prune.trees": 3, "shap-prune.protect": 1},
        ),
    ],
)
def test_other_test_labels_change_nothing_fitted(preset, settings, multilabel, monkeypatch):
    fitted, fit = [], runs.fit_pipeline
    monkeypatch.setattr(runs, "fit_pipeline", lambda *a, **k: fitted.append(fit(*a, **k)) or fitted[-1])
    data = attrs.evolve(table(multilabel=multilabel), split=("train",) * 72 + ("validation", "test") * 24)
    for part in ("", "test", "validation"):
        y = np.where((np.array(data.split) == part)[:, None], np.roll(data.y, 1, axis=1), data.y)
        scores = ln.evaluate(ln.Pipeline(preset, settings=settings), attrs.evolve(data, y=y), jobs=1).scores
        fitted[-1] = (fitted[-1].analysis, fitted[-1].thresholds.tolist(), np.nan_to_num(scores).tolist())
    first, other_test, other_validation = fitted
    assert first == other_test and first != other_validation
