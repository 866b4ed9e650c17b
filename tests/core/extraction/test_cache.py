import json
import shutil
import sqlite3
import sys
import time

import mediafile
import pytest

import linernotes as ln
from audio_files import write_audio
from linernotes.extraction import loop as extraction
from made_up import process


@pytest.fixture
def music(collection, tmp_path, monkeypatch):
    monkeypatch.setenv("LINERNOTES_CACHE", str(tmp_path / "cache"))
    return shutil.copytree(collection.parent / "new", tmp_path / "music")


@pytest.fixture
def decoded(monkeypatch):
    """The files that were sent to a worker."""
    paths, finish = [], extraction._finish
    monkeypatch.setattr(
        extraction, "_finish", lambda job, *rest: (paths.append(job.path), finish(job, *rest))
    )
    return paths


def test_a_second_run_neither_decodes_nor_reads(music, decoded, monkeypatch):
    time.sleep(0.05)
    first = ln.extract(music)
    monkeypatch.setattr(extraction, "audio_digest", None)
    assert ln.extract(music).equals(first) and len(decoded) == 4


def test_the_key_is_the_content(music, decoded):
    first = ln.extract(music)
    shutil.copy(music / "new-4.wav", music / "new-1.wav")
    second = ln.extract(music)
    assert len(decoded) == 4 and second.iloc[0, 1:].equals(first.iloc[3, 1:])
    ln.extract(music, cache=False)
    assert len(decoded) == 8


def test_an_edited_extractor_meets_no_old_results(music):
    def constant(function):
        return ln.extract(music, [ln.extractor(name="c", features={"c": "C"})(function)])["c.c"][0]

    assert (constant(lambda audio: [1]), constant(lambda audio: [2])) == (1, 2)


@pytest.mark.parametrize("whole_file", [False, True])
def test_damage_is_recomputed(music, decoded, tmp_path, whole_file):
    first, path = ln.extract(music), tmp_path / "cache" / "cache.sqlite"
    if whole_file:
        path.write_bytes(b"scribble" * 1000)
    else:
        with sqlite3.connect(path) as db:
            db.execute("UPDATE entries SET value = zeroblob(length(value))")
        db.close()
    assert ln.extract(music).equals(first) and ln.extract(music).equals(first) and len(decoded) == 8


def test_the_cache_command_shows_and_prunes(music, command):
    def entries(*options):
        return json.loads(command("cache", "--json", *options).out)["entries"]

    ln.extract(music)
    full = entries()
    assert full >= 12 and entries("--prune") == full
    assert 0 < entries("--megabytes", 0.003) < full and entries("--clear") == 0


def test_tagging_streams(model_file, music, monkeypatch):
    looked_up, look_up = [], extraction._look_up
    monkeypatch.setattr(extraction, "_look_up", lambda *given: looked_up.append(1) or look_up(*given))
    results = ln.load(model_file).stream([music] * 2000)
    assert next(results).tags and len(looked_up) < 500
    results.close()


@pytest.mark.parametrize("kind", ["a.mp3", "a.flac", "a.ogg", "a.m4a", "s16.wav"])
def test_a_new_tag_costs_no_analysis_and_is_never_stale(music, decoded, kind):
    path = write_audio(music / "tagged" / kind)
    ln.extract(path)
    for genre in ("Rock", "Folk"):
        file = mediafile.MediaFile(path)
        file.genre = genre
        file.save()
        ln.extract(path)
        assert ln.Dataset.load(path.parent, target="genre").tags == (genre,)
    assert len(decoded) == 1


@pytest.mark.parametrize("use", ["from . import maths", "import mine.maths as maths"])
def test_an_edit_to_any_of_an_extractors_modules_meets_no_old_results(music, tmp_path, monkeypatch, use):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "__init__.py").write_text(
        "import linernotes as ln\n@ln.extractor(name='c', features={'c': 'C'})\n"
        f"def mine(audio):\n    {use}\n    return [maths.value()]\n"
    )
    (tmp_path / "mine" / "maths.py").write_text("from .deep import value")
    (tmp_path / "script.py").write_text(
        "import pathlib, sys, linernotes as ln, mine\n"
        "for k in sys.argv[2:]:\n"
        "    pathlib.Path('mine/deep.py').write_text(f'def value(): return {k}')\n"
        "    print(ln.extract(sys.argv[1], [mine.mine], jobs=1)['c.c'][0])\n"
    )
    said = [process(sys.executable, "script.py", music, *ks, cwd=tmp_path).stdout for ks in ([1, 22], [333])]
    assert "".join(said).split() == ["1.0", "22.0", "333.0"]
