"""Awkward audio, from the file to its features and tags, through the command line and through Python."""

import json
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linernotes as ln
from audio_files import FORMATS, LOSSY, music, write_audio

NAMES = [
    "Été à Paris.wav",
    unicodedata.normalize("NFD", "Noël.wav"),
    "طرب 音楽.wav",
    'it\'s "live" [bold].wav',
    "-dash.wav",
    "file:other.wav",
    "https:/song.wav",
]


@pytest.fixture(params=["command", "python"])
def tag(request, command, model_file):
    """Tag inputs by one of the two ways, and give each result by its path."""

    def run(*inputs):
        if request.param == "python":
            results = [result.to_dict() for result in ln.load(model_file).tag(inputs, jobs=2)]
        else:
            done = command("tag", model_file, "--json", "--jobs", 2, "--", *inputs)
            results = [json.loads(line) for line in done.out.splitlines()]
            assert done.status == any("error" in result for result in results)
        return {result["path"]: result for result in results}

    return run


def features(*paths, **options):
    frame = ln.extract(paths, **{"jobs": 2, "cache": False} | options)
    assert not frame.attrs["failures"]
    return frame.drop(columns="path")


def test_every_format_layout_and_level_gets_the_same_tag(tmp_path, tag):
    for kind in FORMATS:
        write_audio(tmp_path / kind)
    write_audio(tmp_path / "wrong.MP3", "a.flac")
    write_audio(tmp_path / "inverted.wav", "s16.wav", [music(), -music()])
    write_audio(tmp_path / "surround.flac", "a.flac", [music()] * 6)
    write_audio(tmp_path / "film.mkv", ("matroska", "flac"), second=music(1), video=True)
    write_audio(tmp_path / "high.wav", "s24.wav", rate=192000)
    write_audio(tmp_path / "quiet.wav", "s16.wav", music() * 10 ** (-12 / 20))
    junk = write_audio(tmp_path / "junk.mp3", "a.mp3")
    junk.write_bytes(junk.read_bytes() + b"junk" * 100)
    (tmp_path / "._s16.wav").write_bytes(b"\0\5\x16\7")
    results = {Path(path).name: result for path, result in tag(tmp_path).items()}
    assert len(results) == len(FORMATS) + 7
    assert {name: result["tags"] for name, result in results.items()} == {name: ["dance"] for name in results}
    for name in ("quiet.wav", "inverted.wav", "high.wav"):
        assert results[name]["scores"] == pytest.approx(results["s16.wav"]["scores"], abs=0.03)


def test_lossless_copies_give_the_same_features_in_any_order_and_worker(tmp_path, command):
    paths = [write_audio(tmp_path / kind) for kind in FORMATS if kind not in LOSSY]
    other = write_audio(tmp_path / "other.wav", "s16.wav", music(1))
    values = features(*paths, other, paths[0]).to_numpy()
    assert (values == values[0]).all(axis=1).tolist() == [True] * len(paths) + [False, True]
    table = tmp_path / "features.csv"
    assert command("extract", other, paths[0], "-o", table, "--jobs", 2, "--no-cache").status == 0
    assert np.array_equal(pd.read_csv(table).iloc[:, 1:].to_numpy(np.float32), values[-2:])


def test_tempo_does_not_follow_the_sample_rate(tmp_path):
    paths = [
        write_audio(tmp_path / f"{rate}.wav", "s16.wav", music(seconds=8, rate=rate), rate=rate)
        for rate in (8000, 44100, 192000)
    ]
    tempo = features(*paths, extractors=["rhythm"])["rhythm.tempo"]
    assert tempo.tolist() == pytest.approx([tempo[1]] * 3, rel=0.01)


def test_silences_and_short_clips_give_finite_features(tmp_path, tag):
    song, gap = music(), np.zeros(2 * 48000)
    clips = [np.r_[gap, song], np.r_[song, gap, song], np.r_[song, gap], song[:48000], song[:96000]]
    paths = [write_audio(tmp_path / f"{i}.wav", "s16.wav", clip) for i, clip in enumerate(clips)]
    assert np.isfinite(features(*paths, cache=True).to_numpy()).all()
    assert [len(result["tags"]) for result in tag(*paths).values()] == [1] * 5


def test_each_bad_file_is_reported_with_its_cause_and_the_rest_go_on(tmp_path, tag):
    good = write_audio(tmp_path / "s16.wav")
    write_audio(tmp_path / "silent.wav", "s16.wav", np.zeros(96000))
    write_audio(tmp_path / "short.wav", "s16.wav", music()[:24000])
    (tmp_path / "empty.wav").touch()
    (tmp_path / "header.wav").write_bytes(good.read_bytes()[:78])
    (tmp_path / "text.mp3").write_text("Not music at all.\n" * 50)
    causes = {
        "silent.wav": "silent",
        "short.wav": "too short: 0.50 s",
        "empty.wav": "empty",
        "header.wav": "no audio",
        "text.mp3": "not audio",
        "absent.wav": "No such file",
    }
    results = tag(*(tmp_path / name for name in causes), good)
    for name, cause in causes.items():
        assert results[str(tmp_path / name)].keys() == {"path", "error"}
        assert cause in results[str(tmp_path / name)]["error"]
    assert results[str(good)]["tags"] == ["dance"]


def test_any_name_is_a_local_file(tmp_path, monkeypatch, tag):
    monkeypatch.chdir(tmp_path)
    write_audio(tmp_path / "other.wav", "s16.wav", music(1))
    (tmp_path / "https:").mkdir()
    for name in NAMES:
        shutil.copy(write_audio(tmp_path / "s16.wav"), name)
    assert {path: result["tags"] for path, result in tag(*NAMES).items()} == {
        name: ["dance"] for name in NAMES
    }


def test_the_analysed_part_of_a_long_file_is_stated(tmp_path, tag):
    path = write_audio(tmp_path / "u8.wav", samples=np.tile(music(rate=4000), 130), rate=4000)
    assert tag(path)[str(path)]["analysed"].startswith("7 evenly spaced excerpts of 30 s")
