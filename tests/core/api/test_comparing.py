import json

import attrs
import numpy as np
import pytest

import linernotes as ln
from made_up import table

fits = []
limit = [np.inf]


@attrs.frozen(kw_only=True)
class Counted(ln.Weighter):
    """Keeps one column, and counts its fits."""

    name = "counted"

    def fit(self, train, context):
        if len(fits) >= limit[0]:
            raise KeyboardInterrupt
        fits.append(len(train))
        return ln.Weights(np.arange(len(train.names)) == 0)


@pytest.fixture
def pipelines():
    fits.clear()
    limit[0] = np.inf
    one = ln.Pipeline(classifier="linear", weighter=Counted())
    tuned = one.replace(optimizer={"name": "random", "budget": 2})
    return {"all": ln.Pipeline(classifier="linear"), "one | column": one, "tuned": tuned}


def test_pipelines_meet_the_same_partitions_and_share_stages(pipelines):
    data = table(200)
    found = ln.compare(pipelines, data, seeds=[42, 52, 62, 72, 82], folds=(70, 15, 15), jobs=1)
    assert len(fits) == 5
    alone = [ln.evaluate(pipelines["all"], data, folds=(70, 15, 15), seed=s, jobs=1) for s in found.seeds]
    assert found.scores("all") == pytest.approx([each.metrics["accuracy"] for each in alone])
    difference = found.difference("one | column", "all")
    assert difference["interval"][1] < 0 and difference["p"] < 0.01 and difference["wins"] == 0
    assert len(json.loads(json.dumps(found.to_dict(), allow_nan=False))["differences"]) == 3 * 4
    assert r"| one \| column | all |" in found.to_markdown() and "<svg" in found._repr_html_()


def test_seeds_on_fixed_folds_are_not_counted_as_new_evidence(pipelines):
    data = attrs.evolve(table(), folds=tuple(str(i // 3 % 4) for i in range(120)))
    found = ln.compare(pipelines, data, seeds=[1, 2, 3], jobs=1)
    assert len(found.first.folds) == 12 and found.difference("tuned", "all")["pairs"] == 4


def test_an_interrupted_comparison_goes_on_where_it_stopped(pipelines):
    limit[0] = 3
    with pytest.raises(KeyboardInterrupt):
        ln.compare(pipelines, table(), jobs=1)
    limit[0] = np.inf
    resumed = ln.compare(pipelines, table(), jobs=1)
    assert len(fits) == 5
    assert resumed.to_dict() == ln.compare(pipelines, table(), jobs=1).to_dict() and len(fits) == 10


def test_a_difference_pairs_only_the_folds_on_which_both_scores_are_defined():
    found = ln.compare(["fast", "plain"], table(), jobs=1)
    found.evaluations["fast"].folds[0]["macro_f1"] = None
    assert found.difference("plain", "fast", "macro_f1")["pairs"] == 4
