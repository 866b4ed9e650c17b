import pytest


@pytest.fixture(autouse=True)
def _private_records(tmp_path, monkeypatch):
    monkeypatch.setenv("LINERNOTES_UNDO", str(tmp_path / "records"))
