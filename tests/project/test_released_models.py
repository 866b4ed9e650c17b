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


EXPECTED = json.loads((FIXTURES / "format-1" / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_every_classifier_and_stage_of_format_1_gives_the_same_scores(name, tmp_path):
    """Trained on made-up rows or music, for a single-label and a multi-label task.

    Saving again loses nothing.
    """
    if name.startswith(("audio", "mlp")):
        pytest.importorskip("torch")
    clips = sorted(FIXTURES.glob("*.wav"))[:2]
    inputs = clips if name.startswith("audio") else FIXTURES / "format-1" / "rows.csv"
    ln.load(FIXTURES / "format-1" / f"{name}.liner").save(tmp_path / "again.liner")
    for model in map(ln.load, (FIXTURES / "format-1" / f"{name}.liner", tmp_path / "again.liner")):
        for result, expected in zip(model.tag(inputs, explain=True), EXPECTED[name], strict=True):
            assert result.scores == pytest.approx(expected["scores"], abs=2e-3 if inputs is clips else 1e-5)
            assert (result.tags, bool(result.reasons)) == (expected["tags"], True)
            assert result.accepted == result.scoring(0.6)
    assert "This section failed" not in "".join(str(section.blocks) for section in model.sections())
