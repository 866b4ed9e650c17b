"""The perceptron: its layers, its training rule and the rows that each network sees."""

from unittest.mock import Mock

import attrs
import numpy as np
import pytest
import torch
from torch import nn

import linernotes as ln
from linernotes.testing import check_classifier, sample_table
from linernotes_plugins.classifiers.mlp import Mlp, training
from linernotes_plugins.classifiers.mlp.networks import Networks
from made_up import table

SMALL = Mlp(width=16, rate=0.02, epochs=6, mixed_precision=False, device="cpu")
TRAIN, VALID = sample_table(), sample_table(rows=60, seed=1)


def history(mlp, rivals=None):
    mlp = mlp if rivals is None else mlp.for_trial(rivals)
    return mlp.fit(TRAIN, ln.Context(valid=VALID)).analysis["histories"][0]


@pytest.mark.parametrize("mixed", [False, True])
def test_contract(mixed):
    check_classifier(SMALL.configure(mixed_precision=mixed, epochs=10))


def test_the_search_space_and_the_untuned_settings_are_the_papers():
    space = Mlp().search_space()
    decoded = [[dimension.decode(unit) for dimension in space.values()] for unit in (0, 0.5, 1)]
    assert list(space) == ["rate", "weight_decay", "dropout", "width", "layers", "batch_size"]
    expected = [
        [10**-4.5, 1e-6, 0.05, 64, 1, 32],
        [10**-3.25, 1e-4, 0.275, 256, 2, 64],
        [0.01, 0.01, 0.5, 512, 3, 128],
    ]
    np.testing.assert_allclose(decoded, expected)
    assert [getattr(Mlp(), name) for name in space] == [0.001, 0.0001, 0.2, 256, 2, 64]


def test_numpy_predicts_as_the_papers_layers_do():
    network = training.build(SMALL, TRAIN, 0)
    kinds = [nn.Linear, nn.BatchNorm1d, nn.GELU, nn.Dropout] * 2 + [nn.Linear]
    assert all(isinstance(layer, kind) for layer, kind in zip(network, kinds, strict=True))
    network(torch.tensor(3 * TRAIN.x + 1))
    expected = network.eval()(torch.tensor(VALID.x)).softmax(1).detach()
    found = Networks("multiclass", [training.folded(network)]).predict_proba(VALID.x)
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("clip", [1.0, 100.0])
def test_a_step_is_gradient_clipping_then_adamw(clip):
    layer = nn.Linear(2, 1, bias=False)
    weights, mean, square = layer.weight.detach().numpy().astype(float), 0, 0
    optimizer = training.ClippedAdamW(layer, 0.01, 0.5, clip)
    for step, gradient in enumerate(np.array([[3.0, -4], [60, 11], [0.01, 0.02], [-5, 12]]), 1):
        optimizer.zero_grad()
        layer(torch.tensor(gradient, dtype=torch.float32)).backward()
        optimizer.step()
        gradient = gradient * min(1, clip / np.linalg.norm(gradient))
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        weights -= 0.01 * (0.5 * weights + mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step)))
    np.testing.assert_allclose(layer.weight.detach(), weights, atol=1e-6)


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropout, ones = training.Dropout(0.2, np.random.default_rng(0)), torch.ones(301, 99)
    dropped = dropout(ones)
    assert dropped.unique().tolist() == [0, 1.25] and dropped.mean().item() == pytest.approx(1, abs=0.01)
    assert dropout.eval()(ones).equal(ones)


def test_training_stops_after_its_patience_and_keeps_the_best_epoch():
    mlp = SMALL.configure(epochs=50, rate=0.1, drop_hopeless=False)
    fitted = mlp.fit(TRAIN, ln.Context(valid=VALID))
    final, trial = fitted.analysis["histories"][0], history(mlp, rivals=())
    for found, patience in ((final, 7), (trial, 4)):
        assert len(found["scores"]) - patience == found["best_epoch"] == np.argmax(found["scores"]) + 1
    accuracy = np.mean(fitted.predict_proba(VALID.x).argmax(axis=1) == VALID.classes)
    assert accuracy == pytest.approx(max(final["scores"]), abs=1e-5)


def test_a_trial_has_25_epochs_and_the_final_fit_50():
    mlp = Mlp(width=4, layers=1, batch_size=128, patience=99, trial_patience=99, drop_hopeless=False)
    assert [len(history(mlp, rivals=rivals)["losses"]) for rivals in ((), None)] == [25, 50]


def test_a_hopeless_trial_is_dropped_unless_that_is_switched_off():
    rivals = ({"histories": [{"scores": [0.99]}]},) * 4
    assert len(history(SMALL, rivals=rivals)["scores"]) == 1
    assert len(history(SMALL.configure(drop_hopeless=False), rivals=rivals)["scores"]) > 4
    assert not training.hopeless([0.5, 0.9], [[0.4, 0.8, 0.95]] * 4)


@pytest.mark.parametrize(("members", "rows"), [(1, [120]), (3, [150] * 3)])
def test_one_member_leaves_the_validation_set_out_and_several_take_it_in(members, rows, monkeypatch):
    seen, train = [], training.train_network
    monkeypatch.setattr(training, "train_network", lambda *given: seen.append(given[1:3]) or train(*given))
    valid = attrs.evolve(VALID, tracks=VALID.tracks + 120, groups=VALID.groups + 40)
    fitted = SMALL.configure(members=members).fit_final(TRAIN, ln.Context(valid=valid))
    assert len(fitted.members) == members and [len(fit) for fit, _ in seen] == pytest.approx(rows, abs=6)
    assert all(not set(fit.groups) & set(held.groups) for fit, held in seen)


@pytest.mark.parametrize("rows", [2, 3, 33])
def test_a_last_batch_of_one_row(rows):
    train = attrs.evolve(sample_table(rows=rows, tags=2), y=np.eye(2, dtype=np.int8)[np.arange(rows) % 2])
    fitted = SMALL.configure(batch_size=max(rows - 1, 2)).fit(train, ln.Context(valid=train))
    assert np.isfinite(fitted.predict_proba(train.x)).all()


def test_divergence_names_the_remedy():
    with pytest.raises(ln.LinernotesError, match=r"diverged\. Lower"):
        history(SMALL.configure(rate=1e30, batch_size=8))


def test_a_search_outlives_diverging_trials():
    class Reckless(Mlp):
        def search_space(self):
            return {"rate": ln.Choice((1e30, 0.02))}

    pipeline = ln.Pipeline(optimizer="random", classifier=Reckless(width=8, batch_size=16, members=1))
    model = pipeline.fit(table(), jobs=1)
    assert model.analysis["random"]["summary"] == "2 trials, 1 failed; chose rate=0.02"
    assert "mlp-training" in [plot.name for section in model.sections() for plot in section.plots]


def test_a_gpu_is_asked_for_where_there_is_one(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "empty", Mock(side_effect=RuntimeError))
    with pytest.raises(ln.LinernotesError, match="cannot use the device 'cuda'"):
        history(Mlp())


@pytest.mark.parametrize("damage", [{"bias0": np.zeros((1, 5))}, {"weights1": np.full((1, 16, 16), np.nan)}])
def test_a_damaged_network_is_refused(damage, tmp_path):
    SMALL.fit(TRAIN, ln.Context(valid=VALID)).save(tmp_path)
    ln.save_arrays(tmp_path, **ln.load_arrays(tmp_path) | damage)
    with pytest.raises(ln.ModelFileError):
        SMALL.load(tmp_path)
