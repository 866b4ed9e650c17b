import re

import numpy as np
import pandas as pd
import pytest

import linernotes as ln
from linernotes.testing import check_classifier
from linernotes.testing.samples import sample_table
from linernotes_plugins.classifiers.additive import Additive
from linernotes_plugins.classifiers.additive.printing import page
from made_up import table


def test_contract():
    check_classifier(Additive(terms=6))


def test_it_keeps_to_its_limit():
    card = Additive(terms=7).fit(sample_table("multilabel", columns=60, tags=20), ln.Context())
    assert len(card.terms) == 7 and len(card.used) <= 7


def test_a_formula_learns_what_no_sum_can(accuracy):
    def same_sign(x):
        return x[:, 1] * x[:, 2] > 0

    assert accuracy(Additive(formulas=False), same_sign) < 0.65
    assert accuracy(Additive(), same_sign) > 0.85


def test_a_track_can_be_scored_by_hand_from_the_page(command, tmp_path):
    data = table(150, 8)
    model = ln.Pipeline("glass-box", settings={"additive.terms": 8}).fit(data, jobs=1)
    model.save(tmp_path / "model.liner")
    printed = command("scorecard", tmp_path / "model.liner").out
    assert len(printed.splitlines()) <= 30 and max(map(len, printed.splitlines())) <= 110
    levels = {
        label: np.interp(data.x[0, int(column)], np.array(knots.split(), float), range(-2, 3))
        for label, column, knots in re.findall(r"^(F\d+) x(\d) +(.*)$", printed, re.MULTILINE)
    }
    points = np.array(re.search(r"^Start(.*)$", printed, re.MULTILINE)[1].split(), float)
    for term, bend, cells in re.findall(r"^(.*?) +(\S+)((?: +-?\d+/-?\d+){3})$", printed, re.MULTILINE):
        past = eval(term, levels) - float(bend)
        points += [past * int(cell.split("/")[int(past > 0)]) for cell in cells.split()]
    [result] = model.tag(data.take([0]))
    by_hand = ln.probabilities(points / 20, "multiclass")
    assert by_hand == pytest.approx([result.scores[tag] for tag in model.tags], abs=2e-3)


def test_another_model_has_no_scorecard(command, tmp_path):
    ln.Pipeline(classifier="linear").fit(table(), jobs=1).save(tmp_path / "model.liner")
    result = command("scorecard", tmp_path / "model.liner")
    assert result.status == 2 and "--pipeline glass-box" in result.err


def test_numbers_print_in_their_own_units_with_a_card_for_each_set_of_known_labels():
    x = np.random.default_rng(0).normal(size=(150, 4))
    y = np.column_stack([1990 + 12 * np.abs(x[:, 0]), 0.5 + 0.01 * np.abs(x[:, 1])])
    y[:30, 1] = np.nan
    data = ln.Dataset.from_arrays(x, pd.DataFrame(y, columns=["year", "energy"]), task="numeric")
    model = ln.Pipeline("glass-box", settings={"additive.terms": 3}).fit(data, jobs=1)
    [result] = model.tag(data.take([40]))
    cards = page(model).split("The scorecard of ")[1:]
    assert len(cards) == 2
    for card in cards:
        name = card.partition(":")[0]
        levels = {
            label: np.interp(x[40, int(column)], np.array(knots.split(), float), range(-2, 3))
            for label, column, knots in re.findall(r"^(F\d+) x(\d) +(.*)$", card, re.MULTILINE)
        }
        value = float(re.search(r"^Start(.*)$", card, re.MULTILINE)[1])
        for term, bend, *rates in re.findall(r"^(.*?) +(\S+) +([-.\d]+)/([-.\d]+)$", card, re.MULTILINE):
            past = eval(term, levels) - float(bend)
            value += past * float(rates[int(past > 0)])
        column = y[:, model.tags.index(name)]
        assert value == pytest.approx(result.values[name], abs=0.005 * np.nanstd(column))
        assert value == pytest.approx(y[40, int(name == "energy")], abs=0.3 * np.nanstd(column))
