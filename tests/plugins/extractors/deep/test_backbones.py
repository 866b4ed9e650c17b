import json
import shutil

import numpy as np
import pytest

import linernotes as ln
from linernotes.testing import check_extractor
from linernotes.testing.samples import sample_audio
from linernotes_plugins.extractors.deep.embedding import Embedding, Wav2Vec2
from linernotes_plugins.extractors.deep.spectrogram import Cnn14, MobileNet, ResNet50
from linernotes_plugins.librosa_support import load_librosa


def test_contracts(image_folder, speech_folder, checkpoint):
    check_extractor(ResNet50(weights=str(image_folder), window=1))
    check_extractor(MobileNet(weights=str(image_folder), window=1))
    check_extractor(Cnn14(weights=str(checkpoint), window=1))
    check_extractor(Wav2Vec2(weights=str(speech_folder)))
    check_extractor(Embedding(weights=str(speech_folder)))


def test_windows_are_spread_over_the_track_and_short_audio_is_repeated():
    backbone = ResNet50(seconds=4, window=2)
    assert backbone.windows(np.arange(20), 1).tolist() == [[4, 5], [14, 15]]
    assert backbone.windows(np.arange(3), 2).tolist() == [[0, 1, 2, 0]]


def test_the_folded_image_network_gives_the_plain_one_s_output(torch, image_folder):
    import timm
    from safetensors.torch import load_file

    from linernotes_plugins.extractors.deep.networks.frozen import Frozen

    backbone, audio = ResNet50(weights=str(image_folder), window=2), sample_audio()
    plain = timm.create_model("test_resnet").eval()
    plain.load_state_dict(load_file(image_folder / "model.safetensors"))
    plain.reset_classifier(0)
    expected = plain(torch.tensor(backbone.inputs(audio)).repeat(1, 3, 1, 1)).detach().numpy()
    assert backbone.extract(audio) == pytest.approx(expected.mean(axis=0), rel=1e-3, abs=1e-4)
    frozen = Frozen(backbone.network(image_folder), "cpu")
    frozen(backbone.inputs(audio))
    # This network's first norm follows a block of convolutions, and so stays.
    assert [k for k, m in frozen.network.named_modules() if isinstance(m, torch.nn.BatchNorm2d)] == ["bn1"]
    halved = backbone.configure(precision="bfloat16").extract(audio)
    assert 0 < np.linalg.norm(halved - expected.mean(axis=0)) < 0.05 * np.linalg.norm(halved)


def test_a_norm_that_does_not_follow_its_neighbour_is_not_folded(torch):
    from linernotes_plugins.extractors.deep.networks.frozen import Frozen

    class Backwards(torch.nn.Sequential):
        def forward(self, x):
            return self[0](self[1](x)).flatten(1)

    network = Backwards(torch.nn.Conv2d(1, 1, 1), torch.nn.BatchNorm2d(1)).eval()
    network[0].weight.data.fill_(3)
    network[0].bias.data.zero_()
    network[1].running_mean.fill_(2)
    assert Frozen(network, "cpu")(np.ones((1, 1, 1, 1))) == pytest.approx(-3, abs=1e-3)


def test_cnn14_has_the_published_size(torch):
    with torch.device("meta"):
        network = Cnn14().blank("cnn14")
    audioset_head = 2048 * 527 + 527
    assert sum(p.numel() for p in network.parameters()) + audioset_head == 80_753_615


def test_cnn14_computes_what_its_paper_describes(torch, checkpoint):
    librosa = load_librosa()
    functional, state = torch.nn.functional, torch.load(checkpoint)["model"]
    audio = sample_audio(0, 2).at(32_000)

    def norm(x, name):
        parts = ("running_mean", "running_var", "weight", "bias")
        return functional.batch_norm(x, *(state[f"{name}.{part}"] for part in parts))

    power = np.abs(librosa.stft(audio.samples, n_fft=1024, hop_length=320, pad_mode="reflect")) ** 2
    mel = librosa.filters.mel(sr=32_000, n_fft=1024, n_mels=64, fmin=50, fmax=14_000) @ power
    x = norm(torch.tensor(librosa.power_to_db(mel, top_db=None))[None], "bn0").mT[None]
    for k in range(1, 7):
        for layer in (1, 2):
            x = functional.conv2d(x, state[f"conv_block{k}.conv{layer}.weight"], padding=1)
            x = norm(x, f"conv_block{k}.bn{layer}").relu()
        x = functional.avg_pool2d(x, 2 if k < 6 else 1)
    pooled = x.mean(3).amax(2) + x.mean((2, 3))
    expected = functional.linear(pooled, state["fc1.weight"], state["fc1.bias"]).relu()[0].numpy()
    assert expected.any()
    assert Cnn14(weights=str(checkpoint), window=2).extract(audio) == pytest.approx(
        expected, rel=1e-3, abs=1e-3
    )


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_cnn14_never_runs_on_anything_but_its_checkpoint(torch, checkpoint, tmp_path):
    state = torch.load(checkpoint)["model"]
    files = {
        "code": {"model": Touch(tmp_path / "ran")},
        "part": {"model": {key: value for key, value in state.items() if "block3" not in key}},
        "16k": {"model": state | {"logmel_extractor.melW": torch.zeros(257, 64)}},
    }
    for name, content in files.items():
        torch.save(content, tmp_path / name)
    for weights in ("", "absent.pth", *(str(tmp_path / name) for name in files)):
        with pytest.raises(ln.LinernotesError, match=r"zenodo\.org"):
            Cnn14(weights=weights).features()
    assert not (tmp_path / "ran").exists()


def test_wav2vec_gives_the_mean_of_its_sixth_layer(speech_folder):
    import transformers

    audio = sample_audio()
    wave = audio.at(16_000).levelled().samples
    batch = transformers.Wav2Vec2FeatureExtractor()(wave, sampling_rate=16_000, return_tensors="pt")
    layers = transformers.Wav2Vec2Model.from_pretrained(speech_folder)(**batch, output_hidden_states=True)
    expected = layers.hidden_states[6].mean(dim=1)[0].detach().numpy()
    assert Wav2Vec2(weights=str(speech_folder)).extract(audio) == pytest.approx(expected, abs=1e-4)
    with pytest.raises(ln.LinernotesError, match="layer cannot be 9"):
        Wav2Vec2(weights=str(speech_folder), layer=9).features()


def _tiny(kind):
    import transformers as t

    small = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    if kind == "ast":
        return t.ASTForAudioClassification(t.ASTConfig(max_length=128, **small)), t.ASTFeatureExtractor(
            max_length=128
        )
    audio = {
        "patch_embeds_hidden_size": 2,
        "hidden_size": 16,
        "depths": [1] * 4,
        "num_attention_heads": [1] * 4,
    }
    config = t.ClapConfig(text_config=small | {"vocab_size": 8}, audio_config=audio, projection_dim=12)
    return t.ClapModel(config), t.ClapFeatureExtractor(truncation="rand_trunc")


@pytest.mark.filterwarnings("ignore:At least one mel filter")
@pytest.mark.parametrize(("kind", "width"), [("ast", 16), ("clap", 12)])
def test_embedding_takes_other_kinds_of_model(torch, tmp_path, kind, width):
    torch.manual_seed(0)
    for part in _tiny(kind):
        part.save_pretrained(tmp_path)
    extractor = Embedding(weights=str(tmp_path), window=2, seconds=2)
    first, other, again = (extractor.prepare(sample_audio(style))["values"] for style in (0, 1, 0))
    assert first.shape == (width,)
    assert np.array_equal(first, again) and np.abs(first - other).max() > 1e-4


def test_missing_tensors_and_remote_code_are_refused(speech_folder, tmp_path):
    config = json.loads((speech_folder / "config.json").read_text())
    remote = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    for name, change, message in (("deeper", {"num_hidden_layers": 8}, "lacks"), ("remote", remote, "code")):
        folder = shutil.copytree(speech_folder, tmp_path / name)
        (folder / "config.json").write_text(json.dumps(config | change))
        (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
        with pytest.raises(ln.LinernotesError, match=message):
            Embedding(weights=str(folder)).features()
    assert not (tmp_path / "ran").exists()
