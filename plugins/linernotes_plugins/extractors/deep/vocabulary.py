"""A vocabulary of acoustic states: a scaler, PCA and a Gaussian mixture, fitted without labels."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.deep.chunks import VECTOR_WIDTH, WORDS, pooled_chunks

MAX_STATES = 256
# There are at least this many chunks for each state that is tried.
CHUNKS_A_STATE = 5
# The arrays' names in a model file, in the order of `Vocabulary`'s fields.
STORED = ("centre", "axes", "shares", "means", "variances", "profiles")


@attrs.frozen(eq=False)
class Vocabulary:
    """A chunk's components are `(vector - centre) @ axes`; the mixture over them has diagonal covariances.

    `profiles` holds each state's mean vector, in standard deviations from the mean of all chunks.
    """

    centre: ln.Array
    axes: ln.Array
    shares: ln.Array
    means: ln.Array
    variances: ln.Array
    profiles: ln.Array

    def __len__(self) -> int:
        return len(self.shares)

    def sequence(self, vectors: ln.Array) -> ln.Array:
        """The likeliest state of each chunk, from 0."""
        offsets = ((vectors - self.centre) @ self.axes)[:, None] - self.means
        misfit = (offsets**2 / self.variances + np.log(self.variances)).sum(axis=2)
        return np.argmax(np.log(self.shares) - misfit / 2, axis=1)

    def describe(self, state: int) -> str:
        """The state's most marked qualities."""
        profile = self.profiles[state]
        marked = sorted(
            (word for word in WORDS if abs(profile[word[0]]) > 0.5), key=lambda w: -abs(profile[w[0]])
        )
        return ", ".join(high if profile[place] > 0 else low for place, high, low in marked[:3]) or "middling"

    def save(self, folder: Path) -> None:
        ln.save_arrays(folder, "states", **dict(zip(STORED, attrs.astuple(self), strict=True)))

    @classmethod
    def load(cls, folder: Path) -> Vocabulary:
        arrays = ln.load_arrays(folder, "states")
        loaded = cls(*(arrays[name] for name in STORED))
        states, width = loaded.means.shape
        shapes = [array.shape for array in attrs.astuple(loaded)]
        whole, mixture = (VECTOR_WIDTH,), (states, width)
        expected = [whole, (*whole, width), (states,), mixture, mixture, (states, *whole)]
        if shapes != expected or not (1 <= states <= MAX_STATES and width <= VECTOR_WIDTH):
            raise ln.ModelFileError("its acoustic states are damaged")
        return loaded


def fit_vocabulary(
    tracks: Sequence[ln.Array], counts: Sequence[int], variance: float, seed: int
) -> tuple[Vocabulary, dict[str, Any]]:
    """The vocabulary whose number of states has the lowest BIC, and a record of the choice."""
    from sklearn.decomposition import PCA
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits

    chunks = pooled_chunks(tracks, seed).astype(np.float64)
    if not np.ptp(chunks, axis=0).any():
        raise ln.LinernotesError(
            "The training tracks all sound the same, so they have no states. Add tracks."
        )
    most = max(2, len(chunks) // CHUNKS_A_STATE)
    tried = sorted({min(count, most) for count in counts})
    # One thread gives the same states at any number of jobs.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        scaler = StandardScaler().fit(chunks)
        pca = PCA(variance, svd_solver="full")
        components = pca.fit_transform(scaler.transform(chunks))
        # Without a floor under the variances, BIC would reward a state for each stray chunk.
        mixtures = [
            GaussianMixture(count, covariance_type="diag", reg_covar=0.01, random_state=seed).fit(components)
            for count in tried
        ]
        scores = [float(mixture.bic(components)) for mixture in mixtures]
    best = mixtures[int(np.argmin(scores))]
    vocabulary = Vocabulary(
        scaler.mean_,
        pca.components_.T / scaler.scale_[:, None],
        best.weights_,
        best.means_,
        best.covariances_,
        best.means_ @ pca.components_,
    )
    kept = float(pca.explained_variance_ratio_.sum())
    return vocabulary, {
        "summary": f"BIC chose {len(vocabulary)} acoustic states for {len(chunks):,} chunks, on "
        f"{pca.n_components_} components that keep {kept:.0%} of the variance.",
        "components": int(pca.n_components_),
        "variance": kept,
        "tried": tried,
        "bic": scores,
        "shares": best.weights_.tolist(),
        "descriptions": [vocabulary.describe(state) for state in range(len(vocabulary))],
    }
