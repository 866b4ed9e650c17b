import json
import re

import numpy as np
import pytest

import linernotes as ln
from linernotes.audio.synthetic import RATE, write_wav
from linernotes.cli.tag import say_result
from linernotes.model import locating

PITCH = ln.Feature("pitch", "Zero crossings", idea="register", high="high notes", low="low notes")


@ln.extractor(name="crossings", features=[PITCH])
def crossings(audio):
    return {"pitch": np.mean(np.diff(np.signbit(audio.samples)))}


def tones(path, *parts):
    """Each part is a frequency, or 0 for silence, and its seconds."""
    waves = [0.3 * np.sin(2 * np.pi * hertz * np.arange(seconds * RATE) / RATE) for hertz, seconds in parts]
    write_wav(path, np.concatenate(waves))
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, pitches = tmp_path_factory.mktemp("tones"), range(200, 1400, 100)
    files = [tones(folder / f"{hertz}.wav", (hertz, 1)) for hertz in pitches]
    found = ln.FeatureSet.extract(files, [crossings], jobs=1)
    data = found.labelled(["treble" if hertz > 750 else "bass" for hertz in pitches])
    return ln.Pipeline(extractors=[crossings], classifier="linear").fit(data, jobs=1)


def place(model, inputs):
    [result] = model.tag(inputs, explain=True, jobs=1)
    [[reason]] = json.loads(json.dumps(result.to_dict()))["reasons"].values()
    return reason.get("where")


def test_a_reason_is_placed_by_the_clock_of_the_file(model, tmp_path, capsys):
    song = tones(tmp_path / "song.wav", (0, 6), (1500, 6), (3000, 6), (1500, 6), (5000, 2))
    assert place(model, song) == {"start": 12, "end": 18}
    say_result(model.tag(song, explain=True, jobs=1)[0])
    lines = capsys.readouterr().out.splitlines()
    said = "register: high notes (no training track goes this far), clearest at 0:12-0:18"
    assert any(line.endswith(said) for line in lines)
    *parts, total = map(float, re.findall(r"^[ =]+([+-][\d.]+) ", "\n".join(lines), re.MULTILINE))
    assert len(parts) == 3 and sum(parts) == pytest.approx(total)


def test_a_low_value_is_placed_where_it_is_lowest(model, tmp_path):
    assert place(model, tones(tmp_path / "a.wav", (300, 6), (100, 6), (400, 6))) == {"start": 6, "end": 12}


def test_a_long_file_is_heard_in_evenly_spaced_windows(model, tmp_path, monkeypatch):
    monkeypatch.setattr(locating, "MOST", 3)
    song = tones(tmp_path / "long.wav", (1500, 6), (4000, 6), (1500, 12), (3000, 6))
    assert place(model, song) == {"start": 24, "end": 30}


def test_features_whose_file_is_gone_are_explained_without_a_place(model, tmp_path):
    song = tones(tmp_path / "short.wav", (2000, 2))
    found = ln.FeatureSet.extract(song, [crossings], jobs=1)
    assert place(model, found) == {"start": 0, "end": 2}
    song.unlink()
    assert place(model, found) is None
