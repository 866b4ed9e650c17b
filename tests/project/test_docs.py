"""The manual's `python` blocks run, page by page, in a folder with labels.csv and song.wav."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
    if BLOCK.search(page.read_text("utf-8"))
]
MOODS = {"dance": "lively", "ambient": "calm", "rock": "lively;tense", "folk": "calm;warm"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run(page, collection, tmp_path, monkeypatch):
    shutil.copytree(collection.parent, tmp_path, dirs_exist_ok=True)
    shutil.copy(tmp_path / "new" / "new-3.wav", tmp_path / "song.wav")
    labels = pd.read_csv(collection)
    labels.assign(moods=labels["genre"].map(MOODS)).to_csv(tmp_path / "labels.csv", index=False)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block in BLOCK.findall(page.read_text("utf-8")):
        exec(compile(block, str(page), "exec"), names)
