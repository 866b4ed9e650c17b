"""Faulty components must fail the public contract checks. Each plugin's own tests show that it passes."""

import itertools
import pickle
from contextlib import suppress

import attrs
import numpy as np
import pytest

import linernotes as ln
from linernotes import testing

counter = itertools.count()


@pytest.mark.parametrize(
    ("features", "function", "told"),
    [
        ({"a": "A"}, lambda audio: {"b": 1}, "differ in a, b"),
        ({"a": "A"}, lambda audio: {"a": next(counter)}, "the same values"),
        ({"a": ""}, lambda audio: {"a": 1}, "description"),
        ({"a": "A"}, lambda audio: {"a": np.nan}, "some values"),
        ({"a": "A"}, lambda audio: {"a": audio.samples[3 * 22050]}, "failed on 1 s"),
    ],
)
def test_faulty_extractors(features, function, told):
    function.__doc__ = "Faulty."
    with pytest.raises(AssertionError, match=told):
        testing.check_extractor(ln.extractor(name="faulty", features=features)(function))


@attrs.frozen(eq=False)
class Leading(ln.Predictor):
    tags: int
    task: str
    fault: str

    def predict_proba(self, x):
        margins = x[:, : self.tags] - (x[:, : self.tags].mean(axis=0) if self.fault == "other rows" else 0)
        proba = ln.probabilities(-margins if self.fault == "learn" else margins, self.task)
        return {"shape": proba[:, 0], "sum to 1": proba / 2}.get(self.fault, proba)

    def attribute(self, x):
        zeros = np.zeros((len(x), self.tags, x.shape[1]))
        return ln.Attribution(zeros, zeros[..., 0]) if self.fault == "add up" else None

    def save(self, folder):
        ln.save_json(folder, "all", attrs.astuple(self))
        if self.fault == "pickle":
            (folder / "more.bin").write_bytes(pickle.dumps([1]))


@attrs.frozen(kw_only=True)
class FaultyClassifier(ln.Classifier):
    """Right but for one fault."""

    name = "faulty"
    fault: str = ""

    def fit(self, train, context):
        if self.fault == "as it was":
            train.x[:] += 1
        return Leading(len(train.tags), train.task, self.fault)

    def load(self, folder):
        tags, task, fault = ln.load_json(folder, "all")
        return Leading(tags, task, "learn" if fault == "loaded" else fault)


@pytest.mark.parametrize(
    "fault", ["shape", "sum to 1", "learn", "other rows", "add up", "pickle", "loaded", "as it was"]
)
def test_faulty_classifiers(fault):
    testing.check_classifier(FaultyClassifier())
    with pytest.raises(AssertionError, match=fault):
        testing.check_classifier(FaultyClassifier(fault=fault))


def faulty(role, **methods):
    return type("Faulty", (role,), {"name": "faulty", "__doc__": "Faulty."} | methods)()


@pytest.mark.parametrize(
    ("weights", "told"),
    [
        (lambda n: np.ones(n - 1), "one weight"),
        (lambda n: -np.ones(n), "0 or more"),
        (np.random.rand, "seed"),
    ],
)
def test_faulty_weighters(weights, told):
    with pytest.raises(AssertionError, match=told):
        testing.check_weighter(
            faulty(ln.Weighter, fit=lambda _, train, c: ln.Weights(weights(len(train.names))))
        )


@pytest.mark.parametrize(
    ("apply", "told"),
    [(lambda x: x, "new columns alone"), (lambda x: x[:, :1] - x[:, 0].mean(), "other rows")],
)
def test_faulty_constructors(apply, told):
    features = [ln.Feature("new", "New")]
    transform = faulty(ln.Transform, features=lambda _: features, apply=lambda _, x: apply(x), save=print)
    with pytest.raises(AssertionError, match=told):
        testing.check_constructor(faulty(ln.Constructor, fit=lambda *_: transform, load=lambda *_: transform))


def stubborn(_, objective, dimensions, seed):
    while True:
        with suppress(ln.SearchOver):
            objective(np.zeros((10, dimensions)))


@pytest.mark.parametrize(
    ("minimize", "told"),
    [
        (stubborn, "must stop"),
        (lambda _, objective, count, seed: objective(np.full((1, count), 2)), "unit cube"),
        (lambda _, objective, count, seed: objective(np.random.rand(1, count)), "seed"),
    ],
)
def test_faulty_optimizers(minimize, told):
    with pytest.raises(AssertionError, match=told):
        testing.check_optimizer(faulty(ln.Optimizer, minimize=minimize))
