"""Getting the weights: by pip, from a path, and failing well."""

import io
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import linernotes as ln
from linernotes.testing.samples import sample_audio
from linernotes_plugins.extractors.concepts import Concepts, release, sources
from linernotes_plugins.extractors.concepts.weights import store
from made_up_weights import write_made_up_weights

RACER = """
from linernotes_plugins.extractors.concepts import Concepts, release
release.WHEEL_SHA256, release.CHECKPOINT_SHA256 = {!r}, {!r}
print(Concepts().cache_key()["weights"])
"""


def test_the_first_use_downloads_and_later_ones_do_not(published, caplog, tmp_path, monkeypatch):
    (tmp_path / "pip.py").write_text("raise SystemExit('Not the real pip.')")
    monkeypatch.chdir(tmp_path)
    assert Concepts().unavailable() == ""
    published.wheel.unlink()
    assert Concepts().extract(sample_audio()).shape == (100,)
    assert caplog.text.count("Downloading") == 1


def test_a_damaged_download_is_replaced(published):
    key = Concepts().cache_key()
    (path := store() / sources.PRUNED).write_bytes(path.read_bytes()[:5000])
    assert Concepts().cache_key() == key == Concepts(weights=path).cache_key()


def test_of_racing_processes_one_downloads(published):
    command = [sys.executable, "-c", RACER.format(published.digest, published.checkpoints)]
    racers = [subprocess.Popen(command, stdout=-1, stderr=-1, text=True) for _ in range(3)]
    outs, errors = zip(*(racer.communicate() for racer in racers))
    assert {out.strip() for out in outs} == {ln.file_digest(store() / sources.PRUNED)}
    assert "".join(errors).count("Downloading") == 1


def test_offline_the_cause_comes_with_the_remedy(command):
    cause = Concepts().unavailable()
    assert "offline" in cause and "linernotes download" in cause and "LINERNOTES_WEIGHTS" in cause
    with pytest.raises(ln.LinernotesError, match="linernotes download"):
        ln.extract(["song.wav"], ["concepts"])
    ended = command("download")
    assert ended.status == 2 and "offline" in ended.err


def test_without_pip_it_says_so(monkeypatch):
    monkeypatch.setattr(release, "find_spec", lambda name: None)
    assert "ensurepip" in Concepts().unavailable()


def test_another_wheel_is_refused_and_not_kept(published):
    with zipfile.ZipFile(published.wheel, "a") as wheel:
        wheel.writestr("musicnn/more.py", "")
    assert "SHA-256" in Concepts().unavailable()
    assert "SHA-256" in Concepts(weights=published.wheel).unavailable()
    assert not list(store().glob("*.npz"))


def test_a_cache_that_cannot_be_written_does_not_stop_a_run(published, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LINERNOTES_CACHE", str(tmp_path / "file"))
    assert Concepts().unavailable() == ""
    assert "Cannot keep the weights" in caplog.text


def test_every_form_of_the_release_gives_the_same_weights(published, tmp_path, caplog):
    with zipfile.ZipFile(published.wheel) as wheel:
        wheel.extractall(unpacked := tmp_path / "unpacked")
    forms = [published.wheel, published.wheel.parent, unpacked, unpacked / "musicnn"]
    assert len({Concepts(weights=form).cache_key()["weights"] for form in forms}) == 1
    assert "Downloading" not in caplog.text
    (data := unpacked / "musicnn" / "MTT_musicnn" / release.PARTS[1]).write_bytes(data.read_bytes()[::-1])
    assert "MTT_musicnn's SHA-256" in Concepts(weights=unpacked).unavailable()
    data.unlink()
    assert "MTT_musicnn" in Concepts(weights=unpacked).unavailable()


def test_the_command_stores_them_from_pip_or_from_a_file(published, command, tmp_path, monkeypatch):
    fetched = command("download")
    assert (fetched.status, fetched.out.strip()) == (0, str(store() / sources.PRUNED))
    assert "Downloading" in fetched.err
    key = Concepts().cache_key()
    monkeypatch.setenv("LINERNOTES_CACHE", str(tmp_path / "elsewhere"))
    assert command("download", "--from", published.wheel.rename(tmp_path / "carried.whl")).status == 0
    assert Concepts().cache_key() == key


def test_the_setting_comes_before_the_variable_which_is_followed(weights, tmp_path, monkeypatch):
    other, shared = write_made_up_weights(tmp_path / "other.npz", seed=1), Concepts()
    assert shared.cache_key()["weights"] == ln.file_digest(weights)
    assert shared.configure(weights=other).cache_key()["weights"] == ln.file_digest(other)
    assert shared != Concepts(weights=other) and shared == Concepts(weights=weights)
    monkeypatch.setenv("LINERNOTES_WEIGHTS", str(tmp_path / "absent"))
    assert "which LINERNOTES_WEIGHTS names" in shared.unavailable()


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("msd.tags.bias", lambda a: a * np.nan, "not finite"),
        ("mtt.hidden.kernel", lambda a: a[1:], "shape"),
        ("mtt.front0.bias", lambda a: a[1:], "shape"),
        ("mtt.input", lambda a: a.astype(str), "float32"),
        ("msd.middle0.shift", None, "missing"),
        ("msd.tags.kernel", lambda a: a.astype(object), "damaged"),
        ("licence", lambda a: np.zeros(10**7, np.uint8), "too large"),
        ("format", lambda a: a + 1, "newer"),
    ],
)
def test_bad_arrays_are_refused(weights, name, change, cause):
    arrays = dict(np.load(io.BytesIO(weights.read_bytes())))
    old = arrays.pop(name)
    np.savez(weights, **arrays, **({name: change(old)} if change else {}))
    assert cause in Concepts().unavailable()


def test_other_files_and_folders_are_refused(tmp_path, index):
    (tmp_path / "notes.txt").write_text("No weights.")
    assert "no file of pruned weights" in Concepts(weights=tmp_path / "notes.txt").unavailable()
    assert "holds no weights" in Concepts(weights=index).unavailable()
