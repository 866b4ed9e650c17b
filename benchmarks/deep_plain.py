"""The plain script for each backbone: librosa, then the library's own model, one file at a time.

Each hears as many windows of a 30 s track as the extractor does, in one batch and without gradients.
"""

import librosa
import numpy as np
import timm
import torch
from transformers import AutoFeatureExtractor, AutoModel

from linernotes_plugins.extractors.deep.networks.cnn14 import from_checkpoint


def windows(path, rate, seconds, count):
    samples, size = librosa.load(path, sr=rate)[0], rate * seconds
    centres = (np.arange(count) + 0.5) * len(samples) / count
    starts = np.clip(centres - size / 2, 0, len(samples) - size).astype(int)
    return np.stack([samples[start : start + size] for start in starts])


def image(weights):
    name = f"hf-hub:{weights.source}@{weights.revision}"
    model = timm.create_model(name, pretrained=True, num_classes=0, in_chans=1).eval()

    @torch.inference_mode()
    def embed(path):
        waves = windows(path, 22_050, 5, 6)
        mel = librosa.feature.melspectrogram(y=waves, fmin=20, htk=True, norm=None, center=False)
        levels = 10 * np.log10(mel + 1e-6 * mel.mean(axis=(1, 2), keepdims=True))
        levels = (levels - levels.mean(axis=(1, 2), keepdims=True)) / 15
        return model(torch.tensor(levels)[:, None]).mean(dim=0).numpy()

    return embed


def wav2vec(weights):
    front_end = AutoFeatureExtractor.from_pretrained(weights.path)
    model = AutoModel.from_pretrained(weights.path)

    @torch.inference_mode()
    def embed(path):
        batch = front_end(list(windows(path, 16_000, 4, 3)), sampling_rate=16_000, return_tensors="pt")
        return model(**batch, output_hidden_states=True).hidden_states[6].mean(dim=(0, 1)).numpy()

    return embed


def cnn14(weights):
    model = from_checkpoint(weights.path).eval()
    front_end = {"n_fft": 1024, "hop_length": 320, "n_mels": 64, "fmin": 50, "fmax": 14_000}

    @torch.inference_mode()
    def embed(path):
        waves = windows(path, 32_000, 10, 3)
        mel = librosa.feature.melspectrogram(y=waves, sr=32_000, pad_mode="reflect", **front_end)
        return model(torch.tensor(librosa.power_to_db(mel, top_db=None)).mT[:, None]).mean(dim=0).numpy()

    return embed
