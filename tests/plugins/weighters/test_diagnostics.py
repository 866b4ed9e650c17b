"""The checks on a ranking (equations 1, 2, 4 to 7 and 11 to 13), as data and as plots."""

import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes.testing import sample_table
from linernotes_plugins.weighters import ShapBounded, diagnostics
from made_up import table

FEATURES = [ln.Feature(f"x{j}", family=family) for j, family in enumerate("aabc")]


def test_fidelity():
    original = np.array([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3]])
    surrogate = np.array([[0.6, 0.3, 0.1], [0.1, 0.3, 0.6]])
    assert diagnostics.fidelity(original, surrogate, ln.SINGLE_LABEL) == pytest.approx(
        {"agreement": 1 / 2, "probability_error": 0.8 / 6}
    )
    assert diagnostics.fidelity(original, surrogate, ln.MULTI_LABEL)["agreement"] == pytest.approx(4 / 6)
    values = np.array([[-1.0], [0], [1]])
    assert diagnostics.fidelity(values, values[[1, 0, 2]], ln.NUMERIC) == pytest.approx(
        {"agreement": 0.5, "value_error": 2 / 3}
    )


def test_perturbation_sets_one_group_at_a_time_to_its_mean():
    x, means = np.array([[1.0, 5, 9], [3, 1, 9]]), np.array([2.0, 1, 0])
    found = diagnostics.perturbation(lambda x: x @ [[3], [1], [0]], x, means, [0, 1, 2, [0, 1]])
    assert found.tolist() == [3, 2, 0, 2]


def test_spearman_and_the_jaccard_of_the_top_tenth():
    # 1 − 6Σd² / n(n² − 1), with Σd² = 4.
    assert diagnostics.spearman(np.array([1, 2, 3, 4, 50]), np.array([2, 1, 4, 3, 5])) == pytest.approx(0.8)
    assert diagnostics.spearman(np.ones(3), np.arange(3)) is None
    other = np.arange(30.0)
    other[0] = 100
    assert diagnostics.top_jaccard(np.arange(30.0), other) == 2 / 4


def test_stability_is_the_mean_over_all_pairs_of_runs():
    found = diagnostics.stability([[4.0, 3, 2, 1], [4.0, 3, 2, 1], [3.0, 4, 1, 2]], FEATURES)
    assert found["spearman"] == pytest.approx((1 + 0.6 + 0.6) / 3)
    assert found["family_spearman"] == pytest.approx((1 + 0.5 + 0.5) / 3)
    assert found["top_jaccard"] == pytest.approx(1 / 3)
    assert found["mean_rank"] == pytest.approx([4 / 3, 5 / 3, 10 / 3, 11 / 3])
    assert found["rank_deviation"] == pytest.approx([3**-0.5] * 4)
    assert found["weak_runs"] == [0, 0, 1, 2]


def test_family_shares_and_retention():
    found = diagnostics.describe(FEATURES, np.array([4.0, 1, 3, 2]), np.array([1, 0, 0.5, 0]))
    assert [list(family.values()) for family in found["families"]] == [
        ["a", 0.5, 2, 1],
        ["b", 0.3, 1, 1],
        ["c", 0.2, 1, 0],
    ]


def test_a_learned_extractors_own_network_is_the_original():
    network = ln.Reference(ln.SINGLE_LABEL.link, slice(3), np.zeros(3), np.full(3, 5))
    weighter = ShapBounded(alphas=(0.5,), taus=(0.0,), colsample=1.0, resamples=4)
    found = weighter.fit(attrs.evolve(sample_table(rows=240), reference=network), ln.Context()).analysis
    assert "own network" in found["fidelity"]["original"] and found["fidelity"]["agreement"] > 0.8
    assert np.flatnonzero(found["perturbation"]["importance"]).tolist() == [0, 1, 2]
    assert found["perturbation"]["spearman"] > 0.7 and found["stability"]["runs"] == 4


@pytest.mark.parametrize(
    ("weighter", "multilabel", "own"),
    [
        ({"name": "shap-bounded", "alphas": [0.1, 1], "taus": [0, 0.1]}, False, []),
        ({"name": "shap-prune", "resamples": 2, "levels": [0.3], "sensitivity": True}, True, ["levels"]),
    ],
)
def test_a_saved_model_keeps_its_diagnostics_and_draws_them(weighter, multilabel, own, tmp_path):
    pipeline = ln.Pipeline(weighter=weighter | {"trees": 10}, classifier="linear")
    model, name = pipeline.fit(table(multilabel=multilabel), jobs=1), weighter["name"]
    model.save(tmp_path / "model.liner")
    loaded = ln.load(tmp_path / "model.liner")
    assert loaded.analysis[name] == model.analysis[name]
    plots = {p.name: p for section in loaded.pipeline.weighter.sections(loaded) for p in section.plots}
    shared = ["sensitivity", "importance", "families", "fidelity", "perturbation", "stability"]
    assert list(plots) == [f"{name}-{plot}" for plot in own + shared]
    assert all(axes.has_data() for plot in plots.values() for axes in plot.figure().axes)
    if own:
        assert [(each["setting"], each["value"]) for each in model.analysis[name]["sensitivity"][:9]] == [
            *(("protect", k) for k in (10, 20, 30)),
            *(("consensus", share) for share in (0.6, 0.8, 1)),
            *(("family_floor", share) for share in (0.1, 0.25, 0.4)),
        ]


@pytest.mark.parametrize("name", ["shap-bounded", "shap-prune", "xgboost-importance", "shuffled"])
def test_numeric_targets_are_ranked_checked_and_drawn(name):
    x = np.random.default_rng(0).normal(size=(240, 10))
    data = ln.Dataset.from_arrays(x, np.column_stack([100 + 9 * x[:, 4], x[:, 7] / 9]))
    own = {"protect": 1, "resamples": 2} if name == "shap-prune" else {"alphas": [0.1, 1], "taus": [0, 0.1]}
    model = ln.Pipeline(weighter={"name": name, "colsample": 1.0} | own, classifier="linear").fit(
        data, jobs=1
    )
    found = model.analysis[name]
    assert set(np.argsort(found["importance"])[-2:]) == {4, 7}
    assert name == "shuffled" or min(found["weights"][j] for j in (4, 7)) > 0.8
    assert name != "shap-prune" or sum(found["weights"]) == 7
    assert min(found["fidelity"][key] for key in ("agreement", "original_r2", "surrogate_r2")) > 0.9
    sections = model.pipeline.weighter.sections(model)
    assert all(axes.has_data() for each in sections for plot in each.plots for axes in plot.figure().axes)
    assert "probabilit" not in str([getattr(block, "rows", "") for each in sections for block in each.blocks])
