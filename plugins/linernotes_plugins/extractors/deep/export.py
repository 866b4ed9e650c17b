"""Exporting the state sequences that a trained model hears."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import attrs
import numpy as np
from typer import Argument, Exit, Option

import linernotes as ln
from linernotes_plugins.extractors.deep.chunks import CHUNK_SECONDS, Chunks
from linernotes_plugins.extractors.deep.states import StateStatistics, Symbolic, statistics
from linernotes_plugins.extractors.deep.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pandas as pd


@attrs.frozen(kw_only=True)
class StateColumns(ln.Extractor):
    """Each chunk's state under a fixed vocabulary, then the sequence's statistics."""

    name: ClassVar[str] = "states"

    seconds: float
    _vocabulary: Vocabulary

    def features(self) -> list[ln.Feature]:
        places = range(int(self.seconds // CHUNK_SECONDS))
        chunks = [ln.Feature(f"chunk_{k}", f"The state of chunk {k}") for k in places]
        return chunks + StateStatistics(self._vocabulary, {}).features()

    def extract(self, audio: ln.Audio) -> ln.Array:
        sequence = self._vocabulary.sequence(Chunks(seconds=self.seconds).prepare(audio)["vectors"])
        unused = np.full(int(self.seconds // CHUNK_SECONDS) - len(sequence), np.nan)
        return np.concatenate([sequence, unused, statistics(sequence, len(self._vocabulary))])

    def cache_key(self) -> Any:
        content = b"".join(array.tobytes() for array in attrs.astuple(self._vocabulary))
        return [self.seconds, Chunks.version, hashlib.sha256(content).hexdigest()]


def state_sequences(model: ln.Model, inputs: Any, **options: Any) -> pd.DataFrame:
    """`ln.extract` of the model's states: `states.chunk_0` and on, empty past the end, then statistics."""
    learned = [each for each in model.pipeline.extractors if isinstance(each, ln.LearnedExtractor)]
    for extractor, encoder in zip(learned, model.encoders):
        if isinstance(extractor, Symbolic) and (vocabulary := getattr(encoder, "vocabulary", None)):
            return ln.extract(
                inputs, [StateColumns(seconds=extractor.seconds, vocabulary=vocabulary)], **options
            )
    raise ln.LinernotesError(
        "This model has no acoustic states. Train one with the extractor acoustic-states, or a fusion preset."
    )


def export_states(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model with acoustic states.")],
    inputs: Annotated[list[str], Argument(metavar="INPUT...", help="Files and folders, or a label file.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The table to write: .csv, .parquet or .arff.")
    ],
    run: ln.RunOptions,
    force: ln.Force = False,
) -> None:
    """Write each track's sequence of acoustic states, and its statistics."""
    ln.refuse_input(output, [model, *inputs])
    ln.check_output(output, force=force)
    frame = state_sequences(ln.load(model), inputs, **run)
    ln.write_features(frame, output, force=force)
    print(f"Wrote the states of {ln.counted(len(frame), 'file')} to {output}")
    if frame.attrs["failures"]:
        raise Exit(1)
