"""What the core does around an optimizer: the budget, the history, failures, time and the choice."""

import json
import os
import sys
from itertools import count
from types import SimpleNamespace
from typing import ClassVar

import attrs
import cloudpickle
import numpy as np
import pytest

import linernotes as ln
from linernotes.fitting import tuning
from linernotes.testing import sample_table
from linernotes_plugins.optimizers import Genetic
from made_up import table

NAMES = ["ga", "pso", "es", "random"]


@attrs.frozen(eq=False)
class Leaning(ln.Predictor):
    lean: float
    analysis: dict

    def predict_proba(self, x):
        return ln.probabilities(x[:, :3] + np.array([self.lean, 0, 0]), "multiclass")

    def save(self, folder):
        raise NotImplementedError


@attrs.frozen(kw_only=True)
class Dial(ln.Classifier):
    """Best at a `lean` of 0. Above `limit` it fails, and below its negative it gives no numbers."""

    name: ClassVar[str] = "dial"
    tuning_splits: ClassVar[int] = 1
    fits: ClassVar[list] = []

    lean: float = 2.0
    limit: float = 9.0
    steps: bool = False

    def search_space(self):
        return {"lean": ln.Range(-3, 3, integer=self.steps)}

    def fit(self, train, context):
        self.fits.append(self.lean)
        if self.lean > self.limit:
            raise FloatingPointError("too steep")
        return Leaning(np.nan if self.lean < -self.limit else self.lean, {"process": os.getpid()})

    def load(self, folder):
        raise NotImplementedError


def tuned(optimizer, **settings):
    Dial.fits.clear()
    return ln.Pipeline(optimizer=optimizer, classifier=Dial(**settings)).fit(table(240, noise=0), jobs=1)


def leans(search):
    return [trial["settings"]["lean"] for trial in search["trials"]]


def test_dimensions_decode_the_unit_interval():
    assert [ln.Range(1e-6, 1e-2, log=True).decode(u) for u in (0, 0.25, 1)] == pytest.approx(
        [1e-6, 1e-5, 0.01]
    )
    assert ln.Range(0.05, 0.5).decode(0.2) == pytest.approx(0.14)
    units = (0, 0.33, 0.34, 0.66, 0.67, 1)
    for dimension in (ln.Range(1, 3, integer=True), ln.Choice((1, 2, 3))):
        assert [dimension.decode(unit) for unit in units] == [1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize("name", NAMES)
def test_48_unique_configurations_are_fitted_once_each_and_the_best_is_kept(name):
    search = tuned(name).analysis[name]
    scores = [trial["selection_score"] for trial in search["trials"]]
    assert len(set(leans(search))) == 48 <= search["proposals"] and search["ended"] == "the budget was spent"
    # The final fit, then three folds that choose the thresholds.
    assert Dial.fits == [*leans(search), *[leans(search)[np.argmax(scores)]] * 4] and abs(Dial.fits[-1]) < 0.5
    assert search["best_so_far"] == np.maximum.accumulate(scores).tolist()


@pytest.mark.parametrize("name", NAMES)
def test_a_small_space_is_exhausted(name):
    search = tuned(name, steps=True).analysis[name]
    assert sorted(leans(search)) == list(range(-3, 4)) and search["ended"] == "the space was exhausted"
    assert len(Dial.fits) == 7 + 4


def test_an_optimizer_that_repeats_itself_is_stopped():
    @attrs.frozen(kw_only=True)
    class Stuck(ln.Optimizer):
        name: ClassVar[str] = "stuck"

        def minimize(self, objective, dimensions, seed):
            while True:
                objective(np.full((50, dimensions), 0.5))

    search = tuned(Stuck()).analysis["stuck"]
    assert leans(search) == [0] and search["ended"] == "the optimizer proposed nothing new"


@pytest.mark.parametrize("name", NAMES)
def test_failing_and_diverging_trials_are_recorded_and_passed_over(name):
    search = tuned(name, limit=1.0).analysis[name]
    for lean, trial in zip(leans(search), search["trials"]):
        assert ("too steep" in trial["error"], "diverged" in trial["error"]) == (lean > 1, lean < -1)
        assert (trial["selection_score"] is None) == (abs(lean) > 1)
    assert "failed" in search["summary"] and abs(Dial.fits[-1]) < 0.5
    json.dumps(search, allow_nan=False)


def test_when_every_trial_fails_the_error_gives_the_cause():
    with pytest.raises(ln.LinernotesError, match=r"No trial of dial succeeded: .*too steep"):
        tuned("ga", limit=-9.0)


def test_the_time_budget_ends_the_search_within_a_generation(monkeypatch):
    monkeypatch.setattr(tuning, "time", SimpleNamespace(monotonic=count().__next__))
    search = tuned({"name": "pso", "seconds": 4.5}).analysis["pso"]
    assert len(search["trials"]) == 5 and search["ended"] == "the time ran out"


def test_validation_picks_among_optimizers_and_one_plot_shows_them_all():
    model = tuned([{"name": "random", "budget": 1}, {"name": "pso", "budget": 24}])
    assert [model.analysis[name]["chosen"] for name in ("random", "pso")] == [False, True]
    assert Dial.fits[-1] in leans(model.analysis["pso"])
    [section] = [section for each in model.pipeline.optimizers for section in each.sections(model)]
    curves = {line.get_label(): list(line.get_ydata()) for line in section.plots[0].figure().axes[0].lines}
    assert all(curves[name] == model.analysis[name]["best_so_far"] for name in ("random", "pso"))


def test_several_optimizers_start_from_different_points():
    model = tuned([{"name": name, "budget": 6} for name in NAMES])
    assert len({lean for name in NAMES for lean in leans(model.analysis[name])}) == 24


def searched(classifier, budget, jobs):
    # A worker cannot import a test module.
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    context = ln.Context(classifier=classifier, runtime=ln.Runtime(jobs=jobs))
    return tuning.search(Genetic(budget=budget), classifier, sample_table(), context).trials


def test_every_trial_runs_on_a_worker_with_the_same_result():
    one, two = (searched(Dial(), 9, jobs) for jobs in (1, 2))
    assert [(trial.settings, trial.loss) for trial in one] == [(trial.settings, trial.loss) for trial in two]
    assert os.getpid() not in {trial.analyses[0]["process"] for trial in two}


def test_a_trial_that_ends_its_worker_fails_alone():
    class Fatal(Dial):
        def fit(self, train, context):
            return os._exit(1) if self.lean == 3 else super().fit(train, context)

    trials = searched(Fatal(steps=True), 7, jobs=2)
    assert {trial.settings["lean"]: "crashed" in trial.error for trial in trials} == {
        lean: lean == 3 for lean in range(-3, 4)
    }


def test_a_classifier_without_a_search_space_is_left_alone():
    class Fixed(Dial):
        def search_space(self):
            return {}

    model = ln.Pipeline(optimizer="ga", classifier=Fixed()).fit(table(), jobs=1)
    assert model.analysis["ga"] == {"summary": "dial has nothing to tune"}


@pytest.mark.parametrize("name", ["ga", "pso", "es", "random"])
def test_a_numeric_target_is_tuned_for_r2(name):
    x = np.random.default_rng(0).normal(size=(90, 4))
    pipeline = ln.Pipeline(classifier="linear", optimizer={"name": name, "budget": 8})
    model = pipeline.fit(ln.Dataset.from_arrays(x, 100 + 30 * x[:, 0]), jobs=1)
    assert 0.95 < model.analysis[name]["best_so_far"][-1] <= 1
    assert model.figures()["convergence"].axes[0].has_data()
