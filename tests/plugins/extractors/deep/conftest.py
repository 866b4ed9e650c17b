"""Tiny pretrained models, made up on the spot and saved as their libraries save them."""

import json

import numpy as np
import pytest

import linernotes as ln
from linernotes.extraction.analysis import analyse
from linernotes.extraction.layout import Layout
from linernotes.testing.samples import sample_audio


@pytest.fixture(scope="session")
def torch():
    for module in ("timm", "transformers"):
        pytest.importorskip(module)
    return pytest.importorskip("torch")


@pytest.fixture(scope="session")
def image_folder(torch, tmp_path_factory):
    import timm
    from safetensors.torch import save_file

    folder = tmp_path_factory.mktemp("image")
    torch.manual_seed(0)
    network = timm.create_model("test_resnet", zero_init_last=False)
    # Batch norms with statistics of their own, so that folding them in can go wrong.
    network(3 * torch.randn(4, 3, 64, 64) + 1)
    save_file(network.state_dict(), folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"architecture": "test_resnet"}))
    return folder


@pytest.fixture(scope="session")
def speech_folder(torch, tmp_path_factory):
    import transformers

    folder = tmp_path_factory.mktemp("speech")
    torch.manual_seed(0)
    config = transformers.Wav2Vec2Config(
        hidden_size=16,
        num_hidden_layers=7,
        num_attention_heads=2,
        intermediate_size=16,
        conv_dim=(8, 8),
        conv_stride=(40, 40),
        conv_kernel=(40, 40),
        num_conv_pos_embeddings=4,
        num_conv_pos_embedding_groups=2,
    )
    transformers.Wav2Vec2ForCTC(config).save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    return folder


@pytest.fixture
def checkpoint(torch, monkeypatch, tmp_path):
    """A narrow CNN14 in a file with the names and the layout of the authors'."""
    channels = (1, 2, 4, 4, 8, 8, 16)
    monkeypatch.setattr("linernotes_plugins.extractors.deep.networks.cnn14.CHANNELS", channels)
    torch.manual_seed(0)
    modules = {"bn0": torch.nn.BatchNorm2d(64)}
    for k in range(1, 7):
        for layer, before in ((1, channels[k - 1]), (2, channels[k])):
            modules[f"conv_block{k}.conv{layer}"] = torch.nn.Conv2d(before, channels[k], 3, bias=False)
            torch.nn.init.kaiming_normal_(modules[f"conv_block{k}.conv{layer}"].weight)
            modules[f"conv_block{k}.bn{layer}"] = torch.nn.BatchNorm2d(channels[k])
    modules |= {"fc1": torch.nn.Linear(16, 16), "fc_audioset": torch.nn.Linear(16, 527)}
    state = {f"{name}.{key}": v for name, module in modules.items() for key, v in module.state_dict().items()}
    for key, value in state.items():
        if "running" in key:
            value.uniform_(0.5, 1.5).sub_(float("mean" in key))
    state["logmel_extractor.melW"] = torch.zeros(513, 64)
    for part in ("real", "imag"):
        state[f"spectrogram_extractor.stft.conv_{part}.weight"] = torch.zeros(513, 1, 1024)
    torch.save({"iteration": 1, "model": state}, tmp_path / "Cnn14.pth")
    return tmp_path / "Cnn14.pth"


@pytest.fixture(scope="session")
def rows():
    """Makes labelled rows of items and their classes."""

    def make(items, classes, task="multiclass"):
        index = np.arange(len(items))
        y = np.eye(max(classes) + 1, dtype=np.int8)[classes]
        tags, paths = tuple("abcd"[: y.shape[1]]), tuple(f"/{k}.wav" for k in index)
        return ln.Prepared(
            items=tuple(items), paths=paths, y=y, tags=tags, task=task, tracks=index, groups=index
        )

    return make


@pytest.fixture(scope="session")
def heard(rows):
    """Makes a learned extractor's rows of twelve clips, of 3 to 7 s and in two styles, in this process."""
    clips = [sample_audio(k % 2, 3 + k % 5, seed=k) for k in range(12)]

    def make(extractor):
        layout = Layout((extractor,))
        return rows(layout.rows([analyse(clip, layout.tasks, None) for clip in clips])[1][0], [0, 1] * 6)

    return make
