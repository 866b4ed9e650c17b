"""From a checkpoint's tensors to a smaller network with the same outputs.

Weight decay has left most of musicnn's first filters with next to no weights. Such a filter gives a
constant, which the layers that read it can add by themselves.
"""

from typing import NamedTuple

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.concepts.schema import DEPTH, FRONT, Arrays

# TensorFlow's default for batch normalisation.
EPSILON = 0.001
# A filter with less influence than this is dead. Dropping those moves no logit by more than about 3e-4.
DEAD = 5e-4
# Smaller weights become zero: they lead to subnormal numbers, which are slow on many processors.
TINY = 1e-15


class _Layer(NamedTuple):
    """`scale * relu(x @ kernel + bias) + shift`, with the filters on the last axis."""

    kernel: ln.Array
    bias: ln.Array
    scale: ln.Array
    shift: ln.Array

    def gain(self) -> ln.Array:
        """The most that each output moves when no input moves by more than 1."""
        return np.abs(self.kernel).reshape(-1, len(self.bias)).sum(axis=0) * np.abs(self.scale)

    def constant(self) -> ln.Array:
        """The outputs for an input of zeros, which a dead filter gives for any input."""
        return self.scale * np.maximum(self.bias, 0) + self.shift


def prune(tensors: Arrays) -> dict[str, ln.Array]:
    """One network's arrays, as the schema names them."""
    front = [_layer(tensors, _numbered("conv2d", k), k + 1) for k in range(len(FRONT))]
    middle = [_layer(tensors, f"conv2d_{k}", k + 1) for k in range(len(FRONT), len(FRONT) + DEPTH)]
    pooled_scale, pooled_shift = _normalisation(tensors, len(FRONT) + DEPTH + 1)
    hidden = _layer(tensors, "dense", len(FRONT) + DEPTH + 2)
    # The hidden layer reads each channel's maximum and mean in turn: channels by 2 by units.
    pooled = (hidden.kernel * pooled_scale[:, None]).reshape(-1, 2, len(hidden.bias))

    gain = np.concatenate([layer.gain() for layer in front])
    # A filter's influence is its gain times the strength with which it is read.
    by_middle = np.linalg.norm(middle[0].kernel.sum(axis=0) * middle[0].scale, axis=1)
    by_hidden = np.linalg.norm(pooled[: len(gain)] * hidden.scale, axis=(1, 2))
    alive = gain * (by_middle + by_hidden) > DEAD
    constants = np.concatenate([layer.constant() for layer in front]) * ~alive

    arrays = {"input": np.concatenate(_normalisation(tensors, 0))}
    ends = np.cumsum([len(layer.bias) for layer in front])
    for k, (layer, live) in enumerate(zip(front, np.split(alive, ends[:-1]))):
        arrays |= {f"front{k}.{part}": array[..., live] for part, array in layer._asdict().items()}

    # The constants stop at a patch's edges, where zeros are padded, so they are an input and not a bias.
    first = middle[0].kernel
    middle[0] = middle[0]._replace(kernel=np.hstack([first[:, alive], (constants @ first)[:, None]]))
    for k, layer in enumerate(middle):
        live = layer.gain() > DEAD**2
        arrays[f"middle{k}.kernel"] = layer.kernel[..., live]
        arrays[f"middle{k}.bias"] = layer.bias[live]
        arrays[f"middle{k}.scale"] = np.diag(layer.scale)[live]
        arrays[f"middle{k}.shift"] = np.where(live, layer.shift, layer.constant())

    kept = np.concatenate([pooled[: len(alive)][alive], pooled[len(alive) :]])
    folded = pooled_shift @ hidden.kernel + constants @ pooled[: len(alive)].sum(axis=1)
    hidden = hidden._replace(kernel=np.vstack([kept[:, 0], kept[:, 1]]), bias=hidden.bias + folded)
    arrays |= {f"hidden.{part}": array for part, array in hidden._asdict().items()}
    arrays |= {f"tags.{part}": tensors[f"dense_1/{part}"] for part in ("kernel", "bias")}
    return {name: np.where(np.abs(a) < TINY, 0, a).astype(np.float32) for name, a in arrays.items()}


def _layer(tensors: Arrays, name: str, normalisation: int) -> _Layer:
    kernel, bias = (tensors[f"{name}/{part}"].astype(float) for part in ("kernel", "bias"))
    # Every convolution has one input channel.
    kernel = kernel[:, :, 0] if kernel.ndim == 4 else kernel
    return _Layer(kernel, bias, *_normalisation(tensors, normalisation))


def _normalisation(tensors: Arrays, number: int) -> tuple[ln.Array, ln.Array]:
    """A batch normalisation as a scale and a shift."""
    name = _numbered("batch_normalization", number)
    gamma, beta, mean, variance = (
        tensors[f"{name}/{part}"].astype(float)
        for part in ("gamma", "beta", "moving_mean", "moving_variance")
    )
    scale = gamma / np.sqrt(variance + EPSILON)
    return scale, beta - mean * scale


def _numbered(name: str, number: int) -> str:
    return f"{name}_{number}" if number else name
