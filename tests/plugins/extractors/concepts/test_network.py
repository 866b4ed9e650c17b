"""The arithmetic: checkpoints, spectrograms, and the pruned network against a plain one."""

import librosa
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import linernotes as ln
from linernotes.testing.samples import sample_audio
from linernotes_plugins.extractors.concepts import schema
from linernotes_plugins.extractors.concepts.checkpoint import read_checkpoint
from linernotes_plugins.extractors.concepts.network import Network
from linernotes_plugins.extractors.concepts.patches import log_mel, spread_patches
from linernotes_plugins.extractors.concepts.pruning import prune
from made_up_weights import made_up_tensors


def plain_network(tensors, patch):
    """Every filter, layer by layer, in double precision."""

    def normalised(x, number):
        gamma, beta, mean, variance = (
            tensors[f"batch_normalization_{number}".removesuffix("_0") + f"/{part}"]
            for part in ("gamma", "beta", "moving_mean", "moving_variance")
        )
        return (x - mean) / np.sqrt(variance + 0.001) * gamma + beta

    def convolved(x, k):
        name = f"conv2d_{k}".removesuffix("_0")
        kernel = tensors[f"{name}/kernel"][:, :, 0]
        x = np.pad(x, (((len(kernel) - 1) // 2, len(kernel) // 2), (0, 0)))
        response = np.tensordot(sliding_window_view(x, kernel.shape[:2]), kernel) + tensors[f"{name}/bias"]
        return normalised(np.maximum(response, 0), k + 1).max(axis=1)

    front = np.hstack([convolved(normalised(patch.astype(float), 0), k) for k in range(5)])
    first = convolved(front, 5)
    second = first + convolved(first, 6)
    channels = np.hstack([front, first, second, second + convolved(second, 7)])
    pooled = normalised(np.column_stack([channels.max(axis=0), channels.mean(axis=0)]).ravel(), 9)
    hidden = normalised(np.maximum(pooled @ tensors["dense/kernel"] + tensors["dense/bias"], 0), 10)
    return hidden @ tensors["dense_1/kernel"] + tensors["dense_1/bias"], hidden


@pytest.mark.parametrize(("dead", "live"), [(0, 48), (0.5, 24), (0.8, 9), (1, 0)])
def test_the_pruned_network_gives_the_plain_one_s_outputs(dead, live):
    tensors = made_up_tensors(1, filters=(20, 18, 2, 4, 4), channels=8, dead=dead)
    arrays = schema.decode(schema.encode(dict.fromkeys(schema.NETWORKS, prune(tensors))))["msd"]
    assert sum(arrays[f"front{k}.bias"].size for k in range(5)) in (live, live + 1)
    patches = spread_patches(sample_audio(2, 5), 2)
    for patch, logits, hidden in zip(patches, *Network(arrays)(patches), strict=True):
        expected = plain_network(tensors, patch)
        np.testing.assert_allclose(logits, expected[0], atol=1e-4)
        np.testing.assert_allclose(hidden, expected[1], atol=1e-4)


def test_the_spectrogram_is_librosa_s():
    samples = np.random.default_rng(0).normal(0, 0.1, 20_000).astype(np.float32)
    mel = librosa.feature.melspectrogram(y=samples, sr=16_000, n_fft=512, hop_length=256, n_mels=96).T
    expected = np.log10(1 + 10_000 * mel)
    np.testing.assert_allclose(log_mel(samples, 0, len(mel)), expected, atol=5e-4)
    np.testing.assert_allclose(log_mel(samples, 30, 10), expected[30:40], atol=5e-4)


@pytest.mark.parametrize(("seconds", "count"), [(0.05, 1), (1, 1), (4, 2), (30, 10), (240, 10)])
def test_patches_cover_a_clip_and_are_bounded_for_a_song(seconds, count):
    noise = np.random.default_rng(0).normal(0, 0.1, int(seconds * 16_000))
    assert spread_patches(ln.Audio(noise, 16_000), 10).shape == (count, 187, 96)


def test_patches_come_from_every_part_in_order():
    time = np.arange(20 * 16_000) / 16_000
    rising = np.concatenate([np.sin(2 * np.pi * hertz * time) for hertz in (200, 500, 1000, 3000)])
    bands = spread_patches(ln.Audio(rising, 16_000), 4).mean(axis=1).argmax(axis=1)
    assert (np.diff(bands) > 5).all()


def test_a_checkpoint_is_read_whole(checkpoint):
    tensors = made_up_tensors()
    found = read_checkpoint(*checkpoint(tensors))
    assert found.keys() == tensors.keys()
    assert all(np.array_equal(found[name], tensor) for name, tensor in tensors.items())


def test_a_damaged_checkpoint_is_refused(checkpoint):
    index, data = checkpoint(made_up_tensors())
    for parts in [(index[:-1], data), (index[500:], data), (b"", data), (index, data[:-4])]:
        with pytest.raises(ValueError, match=r"its (index|data)"):
            read_checkpoint(*parts)
