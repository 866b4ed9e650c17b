import tempfile

import pytest
from filelock import FileLock, Timeout

from linernotes_plugins import librosa_support


def imports_under_lock(monkeypatch):
    locked = []

    def record(name):
        try:
            with FileLock(librosa_support.lock_file(), timeout=0):
                pass
        except Timeout:
            locked.append(name)

    monkeypatch.setattr(librosa_support, "import_module", record)
    librosa_support.load_librosa.__wrapped__()
    return locked


@pytest.fixture(autouse=True)
def _own_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_the_kernels_are_compiled_under_a_lock(monkeypatch):
    assert imports_under_lock(monkeypatch) == ["librosa.core.pitch"]


def test_librosa_loads_where_no_lock_can_be_made(monkeypatch):
    librosa_support.lock_file().mkdir()
    monkeypatch.setattr(librosa_support, "import_module", str)
    assert librosa_support.load_librosa.__wrapped__() == "librosa"
