"""The partials of a passage, through a window long enough to tell bass notes apart."""

from __future__ import annotations

import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.passage import RATE, TINY, Passage

WINDOW, HOP = 4096, 2560
NOTE_RATE = RATE / HOP


def pitch_classes(passage: Passage) -> ln.Array:
    """The share of each pitch class from C, frames by 12."""

    def shares() -> ln.Array:
        # Compressed, so that a chord's soft notes count beside a loud bass.
        chroma = passage.scratch.chroma(WINDOW, HOP, exponent=0.7)
        total = chroma.sum(axis=1, keepdims=True)
        # A rest has no pitch, whatever its noise resembles.
        return chroma / (total + 0.01 * total.mean() + TINY)

    return passage.scratch.memo(pitch_classes, shares)


def standardised(profiles: ln.Array) -> ln.Array:
    """Profiles whose dot products are correlations."""
    centred = profiles - profiles.mean(axis=-1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-6)


def transpositions(profiles: ln.Array) -> ln.Array:
    """Standardised profiles on each root: profiles by pitch classes by roots."""
    return np.stack([np.roll(standardised(profiles), root, axis=-1) for root in range(12)], axis=-1).astype(
        np.float32
    )
