"""The contract of an extractor."""

from typing import Any

import numpy as np

from linernotes.audio.signal import Audio
from linernotes.base.errors import AudioError, describe
from linernotes.extraction.analysis import Analysis, analyse
from linernotes.extraction.layout import Layout
from linernotes.roles.context import Context
from linernotes.roles.extractor import LearnedExtractor
from linernotes.roles.rows import Prepared
from linernotes.tasks.kinds import SINGLE_LABEL
from linernotes.testing.common import check_features, checked, reloaded, require, same
from linernotes.testing.samples import sample_audio


def check_extractor(extractor: Any) -> None:
    """Described features, the declared output, the same values every time, and no crash on odd audio."""
    layout = Layout((checked("extractor", extractor),))
    check_features(layout.features())

    def run(audio: Audio, may_refuse: bool = False) -> Analysis | None:
        try:
            return analyse(audio, layout.tasks, None)
        except AudioError as error:
            refused = may_refuse and isinstance(error.__cause__, AudioError)
            require(refused, f"failed on {audio.duration:g} s of audio: {describe(error)}")
            return None

    first, other, again = (run(sample_audio(style)) for style in (0, 1, 0))
    assert first and other and again
    for before, after in zip(first.outputs, again.outputs):
        require(
            all(np.array_equal(before[0][key], after[0][key], equal_nan=True) for key in before[0]),
            "the same audio must give the same values",
        )
    require(not layout.plain or np.isfinite(layout.rows([first])[0]).any(), "music must give some values")
    noise = np.random.default_rng(0).normal(0, 0.1, 96_000)
    odd = [sample_audio(2, 1.0), Audio(noise, 48_000), Audio(np.sin(np.arange(16_000) / 3) / 2, 8000)]
    for audio in odd:
        run(audio, may_refuse=True)
    for learned in layout.learned:
        _check_learned(learned, layout)


def _check_learned(extractor: LearnedExtractor, layout: Layout) -> None:
    found = [analyse(sample_audio(k % 2, seed=k), layout.tasks, None) for k in range(12)]
    _, (items,), tracks = layout.rows(found)
    y = np.eye(2, dtype=np.int8)[tracks % 2]
    paths = tuple(f"/made-up/{k}.wav" for k in tracks)
    train = Prepared(
        items=items, paths=paths, y=y, tags=("a", "b"), task=SINGLE_LABEL, tracks=tracks, groups=tracks
    )
    encoder, own = extractor.fit_encode(train, Context())
    check_features(encoder.features())
    x = encoder.encode(items)
    require(
        x.shape == own.shape == (12, len(encoder.features())), "encode must give a column for each feature"
    )
    require(same(encoder.encode(items[3:4]), x[3:4], 1e-3), "a row must not depend on the other items")
    require(
        same(extractor.fit_encode(train, Context())[0].encode(items), x, 1e-3),
        "the same seed must give the same fit",
    )
    require(
        same(reloaded(encoder, extractor.load).encode(items), x, 1e-4),
        "a loaded encoder must give the same columns",
    )
