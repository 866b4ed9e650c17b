import json
import shutil
from types import SimpleNamespace

import pytest

import linernotes as ln
from linernotes_plugins.extractors.deep import weights
from linernotes_plugins.extractors.deep.spectrogram import ResNet50


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A hub with one sharded model, whose main branch is at the commit abc."""
    huggingface_hub = pytest.importorskip("huggingface_hub")
    index = json.dumps({"weight_map": {"x": "1.safetensors", "y": "2.safetensors"}})
    files = {"config.json": "{}", weights.INDEX: index, "1.safetensors": "", "2.safetensors": ""}

    def download(name, file, revision, local_files_only=False, dry_run=False):
        path = tmp_path / {"main": "abc"}.get(revision, revision) / file
        if not path.exists() and (local_files_only or name != "some/model" or file not in files):
            raise FileNotFoundError(file)
        if dry_run:
            return SimpleNamespace(file_size=len(files[file]))
        path.parent.mkdir(exist_ok=True)
        path.write_text(files[file])
        return str(path)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    yield files
    weights._download.cache_clear()


def test_a_name_is_resolved_to_a_commit_and_every_shard_is_fetched(hub):
    found = weights.locate("some/model")
    assert (found.source, found.revision) == ("some/model", "abc")
    assert {file.name for file in found.path.iterdir()} == set(hub)
    assert weights.locate("some/model", "older").revision == "older"


def test_shards_that_add_up_past_the_limit_are_not_fetched(hub, monkeypatch, tmp_path):
    hub.update(dict.fromkeys(["1.safetensors", "2.safetensors"], "x" * 600))
    monkeypatch.setattr(ln.limits, "MAX_WEIGHTS_BYTES", 1000)
    with pytest.raises(weights.TooLarge, match="the limit is"):
        weights.locate("some/model")
    assert [file.name for file in tmp_path.glob("abc/*.safetensors")] == ["1.safetensors"]


def test_a_huge_network_is_refused_before_it_is_built(tmp_path):
    from linernotes_plugins.extractors.deep.networks.pretrained import transformer

    (tmp_path / "config.json").write_text('{"model_type": "bert", "vocab_size": 100000000}')
    with pytest.raises(weights.TooLarge, match="limit is 8 GiB"):
        transformer(tmp_path)


def test_weights_that_cannot_be_had_say_where_to_get_them(hub):
    with pytest.raises(ln.LinernotesError, match=r"huggingface\.co/timm/resnet50\.a1_in1k into a folder"):
        ResNet50().features()
    with pytest.raises(ln.LinernotesError, match="no weights at /no/such/folder"):
        weights.locate("/no/such/folder")


def test_a_saved_extractor_follows_its_weights_and_refuses_others(image_folder, tmp_path, monkeypatch):
    first = shutil.copytree(image_folder, tmp_path / "old" / "net")
    extractor = ResNet50(weights=str(first))
    key = extractor.cache_key()
    extractor.pack(tmp_path)
    loaded = extractor.configure(device="cuda:3").unpack(tmp_path)
    assert loaded.device == "auto"
    moved = shutil.move(first, tmp_path / "net")
    assert len(loaded.features()) == 96
    with pytest.raises(ln.LinernotesError, match="in the current folder as 'net'"):
        loaded.cache_key()
    monkeypatch.chdir(tmp_path)
    assert loaded.cache_key() == key
    (moved / "config.json").write_text('{"architecture": "resnet18"}')
    with pytest.raises(ln.LinernotesError, match="not the recorded ones"):
        loaded.cache_key()
    assert ResNet50(weights="net").cache_key() != key
