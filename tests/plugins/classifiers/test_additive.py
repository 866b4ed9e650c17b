import re

import numpy as np
import pytest

import linernotes as ln
from linernotes.testing import check_classifier
from linernotes.testing.samples import sample_table
from linernotes_plugins.classifiers.additive import Additive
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
    page = command("scorecard", tmp_path / "model.liner").out
    assert len(page.splitlines()) <= 30 and max(map(len, page.splitlines())) <= 110
    levels = {
        label: np.interp(data.x[0, int(column)], np.array(knots.split(), float), range(-2, 3))
        for label, column, knots in re.findall(r"^(F\d+) x(\d) +(.*)$", page, re.MULTILINE)
    }
    points = np.array(re.search(r"^Start(.*)$", page, re.MULTILINE)[1].split(), float)
    for term, bend, cells in re.findall(r"^(.*?) +(\S+)((?: +-?\d+/-?\d+){3})$", page, re.MULTILINE):
        past = eval(term, levels) - float(bend)
        points += [past * int(cell.split("/")[int(past > 0)]) for cell in cells.split()]
    [result] = model.tag(data.take([0]))
    by_hand = ln.probabilities(points / 20, "multiclass")
    assert by_hand == pytest.approx([result.scores[tag] for tag in model.tags], abs=2e-3)


def test_another_model_has_no_scorecard(command, tmp_path):
    ln.Pipeline(classifier="linear").fit(table(), jobs=1).save(tmp_path / "model.liner")
    result = command("scorecard", tmp_path / "model.liner")
    assert result.status == 2 and "--pipeline glass-box" in result.err
