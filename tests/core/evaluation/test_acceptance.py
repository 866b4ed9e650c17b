import json

import numpy as np
import pytest

import linernotes as ln
from made_up import write_table


def uneven(rows, seed):
    """`clear` stands out, and nothing tells `this` from `that`."""
    random = np.random.default_rng(seed)
    labels = random.choice(["clear", "this", "that"], rows)
    x = random.normal(size=(rows, 4)) + 3 * (labels == "clear")[:, None] * [1, 0, 0, 0]
    return ln.Dataset.from_arrays(x, labels, groups=np.arange(rows) // 2)


@pytest.mark.parametrize("precision", [0.85, 0.95])
def test_accepted_tags_are_as_often_right_as_promised(precision, tmp_path):
    model, new = ln.Pipeline(classifier="linear", precision=precision).fit(uneven(600, 0)), uneven(3000, 1)
    accepted = np.array([bool(each.accepted) for each in model.tag(write_table(tmp_path / "t.csv", new))])
    assert (model.accept_from["this"], model.accept_from["that"]) == (None, None)
    assert new.y[accepted, 0].mean() >= precision and accepted.mean() > 0.2


def test_the_commands_show_what_is_accepted_and_what_would_help(command, tmp_path):
    source, model = write_table(tmp_path / "t.csv", uneven(300, 0)), tmp_path / "m.liner"
    said = " ".join(command("train", source, "-o", model, "--pipeline", "fast", "-j", 1).out.split())
    assert "Accepted" in said and "never accepted" in said.lower()

    def accepted(*options):
        lines = command("tag", model, source, "--json", *options).out.splitlines()
        return {tag for line in lines for tag in json.loads(line)["accepted"]}

    assert accepted() == {"clear"} < accepted("--min-score", 0)
    assert accepted("--precision", 0.3) > {"clear"}
