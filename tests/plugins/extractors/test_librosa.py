import numpy as np
import pytest

import linernotes as ln
from linernotes.audio.synthetic import RATE, STYLES, render
from linernotes.testing import check_extractor
from linernotes_plugins.extractors.librosa import Librosa
from linernotes_plugins.librosa_support import load_librosa

RATED = (
    "chroma_stft", "chroma_cqt", "chroma_cens", "mfcc", "spectral_centroid", "spectral_bandwidth",
    "spectral_contrast", "spectral_rolloff", "poly_features", "tonnetz", "tempogram",
)  # fmt: skip


@pytest.mark.filterwarnings("ignore:n_fft")
@pytest.mark.parametrize(("style", "detuning", "silence"), [(0, 1.0, 0), (3, 1.017, 4000)])
def test_each_feature_is_librosas_own_under_its_name(style, detuning, silence):
    librosa = load_librosa()
    y = librosa.resample(render(STYLES[style], 0, 0, 3), orig_sr=RATE * detuning, target_sr=RATE)
    y = np.pad(y, silence)
    extractor = Librosa()
    ours = dict(
        zip((f.name for f in extractor.features()), extractor.extract(ln.Audio(y, RATE)), strict=True)
    )
    for name in (*RATED, "rms", "spectral_flatness", "zero_crossing_rate"):
        frames = getattr(librosa.feature, name)(y=y)
        prefix = name.removesuffix("_features")
        for summary in (np.mean, np.std):
            found = [
                v for key, v in ours.items() if key.startswith(prefix) and key.endswith(summary.__name__)
            ]
            expected = summary(frames, axis=1)
            np.testing.assert_allclose(found, expected, 1e-4, 1e-6 * np.abs(expected).max(), err_msg=name)


def test_an_a_is_strongest_in_the_column_of_a():
    extractor, tone = Librosa(), ln.Audio(load_librosa().tone(440, duration=1), RATE)
    values = dict(zip((f.name for f in extractor.features()), extractor.extract(tone)))
    assert max((name for name in values if "cqt" in name), key=values.get) == "chroma_cqt_a_mean"


def test_contract():
    check_extractor(Librosa())
