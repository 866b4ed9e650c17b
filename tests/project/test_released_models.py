"""Models that a release saved open, whole, with the same scores. The files in tests/fixtures never change.

They were trained on the demo's synthetic music. Each JSON file holds what its model said of the clips then.
"""

import json
from pathlib import Path

import pytest

import linernotes as ln

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("name", ["format-1-default", "format-1-stages"])
def test_a_released_model_gives_the_same_scores(name):
    model = ln.load(FIXTURES / f"{name}.liner")
    expected = json.loads((FIXTURES / f"{name}.json").read_text())
    results = model.tag([FIXTURES / clip for clip in expected["scores"]], explain=True, cache=False)
    for result, scores in zip(results, expected["scores"].values(), strict=True):
        assert result.scores == pytest.approx(scores, abs=2e-3)
        assert result.tags == [max(scores, key=scores.get)] and result.reasons[result.tags[0]]
    assert model.evaluation.metrics == expected["metrics"]
    assert "This section failed" not in model._repr_html_()
