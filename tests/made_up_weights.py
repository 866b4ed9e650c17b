"""Weights for the extractor `concepts` that know no music, so that tests download nothing."""

from pathlib import Path

import numpy as np

from linernotes_plugins.extractors.concepts import schema
from linernotes_plugins.extractors.concepts.pruning import prune


def write_made_up_weights(path, seed=0):
    """Write a small pruned file for LINERNOTES_WEIGHTS, and return its path. Its outputs follow the audio."""
    networks = {name: prune(made_up_tensors([seed, k])) for k, name in enumerate(schema.NETWORKS)}
    Path(path).write_bytes(schema.encode(networks))
    return Path(path)


def made_up_tensors(seed=0, filters=(4, 3, 1, 2, 3), channels=6, dead=0.0):
    """One narrow network under a checkpoint's names. The share `dead` of its filters have no weights."""
    random, tensors = np.random.default_rng(seed), {}

    def normalisation(number, size):
        name = f"batch_normalization_{number}".removesuffix("_0")
        tensors[f"{name}/gamma"] = random.uniform(0.7, 1.3, size) * random.choice([1, 1, -1], size)
        tensors[f"{name}/beta"] = random.normal(0, 0.3, size)
        tensors[f"{name}/moving_mean"] = random.uniform(0.5, 1.5, size)
        tensors[f"{name}/moving_variance"] = random.uniform(0.7, 1.3, size)

    def layer(name, *shape, dead=0.0):
        kernel = random.normal(0, np.prod(shape[:-1]) ** -0.5, shape)
        kernel[..., random.permutation(shape[-1])[: round(dead * shape[-1])]] *= 1e-30
        tensors[f"{name}/kernel"], tensors[f"{name}/bias"] = kernel, random.normal(0.7, 0.5, shape[-1])

    normalisation(0, 1)
    kernels = [(frames, bands, count) for (frames, bands, _), count in zip(schema.FRONT, filters)]
    kernels += [(schema.SPAN, inputs, channels) for inputs in (sum(filters), channels, channels)]
    for k, (frames, width, count) in enumerate(kernels):
        layer(f"conv2d_{k}".removesuffix("_0"), frames, width, 1, count, dead=dead)
        normalisation(k + 1, count)
    pooled = 2 * (sum(filters) + schema.DEPTH * channels)
    normalisation(len(kernels) + 1, pooled)
    layer("dense", pooled, schema.UNITS)
    normalisation(len(kernels) + 2, schema.UNITS)
    layer("dense_1", schema.UNITS, schema.TAGS)
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}
