"""The first layer, where nearly all the work is: each filter's greatest response over frequency."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import linernotes as ln
from linernotes_plugins.extractors.concepts.patches import BANDS

# So many filters at a time keep the intermediate arrays in the processor's second cache.
GROUP = 24
# So many frames of the temporal filters make one product. It divides a patch's 187.
BLOCK = 11


class TimbralFilters:
    """Filters that are many bands high, applied through a Fourier transform along frequency.

    A filter's response at `d` bands from the middle position is `even(d) + odd(d)`, a sum of cosines plus
    a sum of sines. The greater of the responses at `d` and `-d` is then `even(d) + |odd(d)|`, so half of the
    inverse transform is enough. In all, that takes a quarter of a direct convolution's multiplications.
    """

    def __init__(self, kernel: ln.Array) -> None:
        self.frames, height, self.count = kernel.shape
        # At these frequencies, half a bin off the usual ones, no coefficient is purely real.
        angles = 2 * np.pi * (np.arange(BANDS // 2) + 0.5) / BANDS
        middle = (BANDS - height) / 2
        forward = np.outer(angles, np.arange(BANDS) - middle)
        self.forward = np.stack([np.cos(forward), np.sin(forward)], 1).reshape(BANDS, BANDS).astype("f4")
        inverse = np.outer(middle - np.arange(int(middle) + 1), angles)
        self.inverse = (np.stack([np.cos(inverse), np.sin(inverse)]) * 2 / BANDS).astype(np.float32)
        own = np.outer(angles, np.arange(height))
        cosines, sines = ((wave(own) @ kernel).transpose(1, 2, 0) for wave in (np.cos, np.sin))
        # The product of complex numbers as a real matrix: even or odd, by frequency, filter and input.
        spectra = np.stack([np.dstack([cosines, sines]), np.dstack([-sines, cosines])])
        self.groups = [
            np.ascontiguousarray(spectra[:, :, start : start + GROUP], np.float32)
            for start in range(0, self.count, GROUP)
        ]

    def __call__(self, patch: ln.Array) -> ln.Array:
        """Frames by filters."""
        length, bins = len(patch), BANDS // 2
        spectrum = np.zeros((BANDS, length + self.frames - 1), np.float32)
        spectrum[:, self.frames // 2 :][:, :length] = self.forward @ patch.T
        delayed = sliding_window_view(spectrum, length, axis=1).reshape(bins, 2 * self.frames, length)
        peaks = []
        for group in self.groups:
            even, odd = self.inverse @ (group @ delayed).reshape(2, bins, -1)
            even += np.abs(odd, out=odd)
            peaks.append(even.max(axis=0))
        return np.concatenate(peaks).reshape(self.count, length).T


class TemporalFilters:
    """Filters that are one band high and many frames long.

    Delayed copies of the kernel give a block of frames in one product, with no copy of the patch's windows.
    """

    def __init__(self, kernel: ln.Array) -> None:
        self.frames, _, self.count = kernel.shape
        self.copies = np.hstack(
            [np.pad(kernel[:, 0], ((delay, BLOCK - 1 - delay), (0, 0))) for delay in range(BLOCK)]
        )

    def __call__(self, patch: ln.Array) -> ln.Array:
        """Frames by filters."""
        peaks = []
        for block in range(0, len(patch), BLOCK):
            # Beyond the patch lie zeros, so the parts of the kernel that reach there are left out.
            first = block - (self.frames - 1) // 2
            start, end = max(first, 0), min(first + len(self.copies), len(patch))
            peaks.append((patch[start:end].T @ self.copies[start - first : end - first]).max(axis=0))
        return np.concatenate(peaks).reshape(len(patch), self.count)
