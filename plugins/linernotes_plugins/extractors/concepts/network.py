"""One pruned musicnn network (Pons and Serra, 2019), on NumPy."""

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.concepts.filters import TemporalFilters, TimbralFilters
from linernotes_plugins.extractors.concepts.schema import DEPTH, FRONT, SPAN, Arrays


class Network:
    """Filters with a maximum over frequency, residual layers over time, pooling, and two dense layers."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.bias, self.scale, self.shift = (
            np.concatenate([arrays[f"front{k}.{part}"] for k in range(len(FRONT))])
            for part in ("bias", "scale", "shift")
        )
        # The maximum can come before the ReLU and the normalisation, as both keep the order. Where a
        # negative scale reverses it, the minimum is needed: minus the maximum of the negated filter.
        self.sign = _signs(self.scale)
        kernels = [arrays[f"front{k}.kernel"] * _signs(arrays[f"front{k}.scale"]) for k in range(len(FRONT))]
        self.filters: list[TimbralFilters | TemporalFilters] = [
            TimbralFilters(kernel) if kernel.shape[1] > 1 else TemporalFilters(kernel)
            for kernel in kernels
            if kernel.size
        ]

    def __call__(self, patches: ln.Array) -> tuple[ln.Array, ln.Array]:
        """The tags' logits and the hidden units, each with a row for each patch."""
        a = self.arrays
        pooled = np.stack([self._pooled(patch) for patch in patches * a["input"][0] + a["input"][1]])
        hidden = np.maximum(pooled @ a["hidden.kernel"] + a["hidden.bias"], 0)
        hidden = hidden * a["hidden.scale"] + a["hidden.shift"]
        return hidden @ a["tags.kernel"] + a["tags.bias"], hidden

    def _pooled(self, patch: ln.Array) -> ln.Array:
        """The maximum over time of every layer's channels, and then their mean."""
        peaks = np.hstack([patch[:, :0], *(filters(patch) for filters in self.filters)])
        front = np.maximum(peaks * self.sign + self.bias, 0) * self.scale + self.shift
        layers = [front, self._middle(0, np.hstack([front, np.ones((len(front), 1), np.float32)]))]
        for k in range(1, DEPTH):
            layers.append(layers[-1] + self._middle(k, layers[-1]))
        channels = np.hstack(layers)
        return np.concatenate([channels.max(axis=0), channels.mean(axis=0)])

    def _middle(self, k: int, x: ln.Array) -> ln.Array:
        kernel, bias, scale, shift = (
            self.arrays[f"middle{k}.{part}"] for part in ("kernel", "bias", "scale", "shift")
        )
        by_tap, centre = x @ kernel, SPAN // 2
        total = by_tap[centre] + bias
        for delay in range(1, centre + 1):
            total[delay:] += by_tap[centre - delay, :-delay]
            total[:-delay] += by_tap[centre + delay, delay:]
        # `scale` is a matrix, which also puts the live filters back among the constant ones.
        return np.maximum(total, 0) @ scale + shift


def _signs(scale: ln.Array) -> ln.Array:
    return np.where(scale < 0, np.float32(-1), np.float32(1))
