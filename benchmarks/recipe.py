"""The peer that most people would write: librosa's features, each called on the signal."""

import librosa
import numpy as np


def recipe_parts(y, sr):
    """Each feature's frames, by name."""
    f = librosa.feature
    rated = (
        f.chroma_stft, f.chroma_cqt, f.chroma_cens, f.mfcc, f.spectral_centroid, f.spectral_bandwidth,
        f.spectral_contrast, f.spectral_rolloff, f.poly_features, f.tonnetz, f.tempogram,
    )  # fmt: skip
    parts = {function.__name__: function(y=y, sr=sr) for function in rated}
    return parts | {each.__name__: each(y=y) for each in (f.rms, f.spectral_flatness, f.zero_crossing_rate)}


def recipe(path):
    """The mean and the deviation of every feature of a file."""
    frames = recipe_parts(*librosa.load(path)).values()
    return np.concatenate([summary(part, axis=1) for part in frames for summary in (np.mean, np.std)])
