"""A trained tagger."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Unpack

import attrs
import numpy as np

from linernotes.audio.signal import Audio
from linernotes.base.arrays import Array
from linernotes.base.reportable import Reportable
from linernotes.base.section import Section
from linernotes.extraction.analysis import analyse
from linernotes.extraction.feature_set import FeatureSet
from linernotes.extraction.inputs import Inputs, Reading
from linernotes.model.tagged import Tagged
from linernotes.model.tagging import Tagger
from linernotes.model.trained import Trained
from linernotes.roles.extractor import Encoder
from linernotes.roles.predictor import Predictor
from linernotes.workers.runtime import RunOptions, Runtime


@attrs.frozen(kw_only=True, eq=False, repr=False, slots=False)
class Model(Trained, Reportable):
    """A trained tagger, from `ln.train`, `Pipeline.fit` or `ln.load`.

    Attributes:
        tags: The names of its tags, or of its numeric targets.
        task: Single-label, multi-label or numeric.
        target: What its labels were called, such as `("mood",)`; empty if they came from folders.
        pipeline: The `Pipeline` that it was trained with.
        evaluation: Its held-out scores; None if it was not measured.
        tracks: How many tracks it was trained on.
        failures: The cause for each file that was left out of training.
        memory: A sample of the training tracks: their scaled features `x`, their labels `y` and their
            `names`.
        seen: The recordings and artists that it was trained on.

    Example:
        `ln.load("genres.liner").tag("song.mp3", explain=True)[0].accepted`
    """

    @property
    def thresholds(self) -> dict[str, float]:
        """The score from which a multi-label model gives each tag."""
        return dict(zip(self.tags, self.fitted.thresholds.tolist()))

    @property
    def accept_from(self) -> dict[str, float | None]:
        """The score from which each tag that is given is also accepted; None for one that never is."""
        found = self.fitted.acceptance.thresholds().tolist()
        return {tag: None if score == np.inf else score for tag, score in zip(self.tags, found)}

    @property
    def predictors(self) -> list[tuple[tuple[str, ...], Predictor]]:
        """What the classifier fitted, each with its tags: several if tags were known for different tracks."""
        return [
            (tuple(self.tags[j] for j in tags), predictor) for tags, predictor in self.fitted.predictor.parts
        ]

    @property
    def encoders(self) -> tuple[Encoder, ...]:
        """What the pipeline's learned extractors fitted, in their order."""
        return self.fitted.columns.encoders

    @property
    def target_units(self) -> tuple[Array, Array]:
        """As `feature_units`, for what the predictors give: 0 and 1, except for numeric targets."""
        return self.fitted.centre, self.fitted.spread

    def predict(self, scaled: Array) -> Array:
        """Return probabilities or values, rows by tags, for rows of scaled features such as `memory.x`."""
        return self.fitted.predict_scaled(scaled.astype(np.float32))

    def tag(
        self, inputs: Inputs | FeatureSet, *, explain: bool = False, timeline: bool = False, **options: Any
    ) -> list[Tagged]:
        """Return a result for each file or row. `stream` describes the arguments."""
        return list(self.stream(inputs, explain=explain, timeline=timeline, **options))

    def stream(
        self,
        inputs: Inputs | FeatureSet,
        *,
        explain: bool = False,
        timeline: bool = False,
        min_score: float | None = None,
        precision: float | None = None,
        audio: str | Path | None = None,
        target: str | Sequence[str] | None = None,
        encoding: str | None = None,
        path: str | None = None,
        separator: str | None = None,
        **options: Unpack[RunOptions],
    ) -> Iterator[Tagged]:
        """Yield a result for each file or row, in order, in memory that does not grow with their number.

        Args:
            inputs: Files, folders, feature tables, a `Dataset` or a `FeatureSet`. A label file means its
                unlabelled rows.
            explain: Give the reasons, and the nearest training tracks.
            timeline: Give the tags of each 15 s too.
            min_score: Accept every tag that is given from this score on, in place of the model's thresholds.
            precision: Accept each tag where it is right this often, in place of the pipeline's `precision`.
            audio: With the keywords after it, how to read a label file, as for `Dataset.load`.
        """
        tagger = Tagger(self, explain, timeline, min_score, precision)
        return tagger.stream(inputs, Reading(audio, target, encoding, path, separator), Runtime(**options))

    def score_audio(self, audio: Audio) -> Array:
        """Return each tag's probability, or each value, for decoded audio. It runs in this process."""
        tagger = Tagger(self)
        [result] = tagger.of_analyses([analyse(audio, tagger.layout.tasks, self.pipeline.segment)])
        return np.array([(result.values or result.scores)[tag] for tag in self.tags])

    def save(self, path: str | os.PathLike[str], *, keep_names: bool = False, force: bool = False) -> None:
        """Write the model file. If that fails, an earlier file of that name stays as it was.

        Args:
            keep_names: Store the training tracks' paths and artists, which otherwise stay on this machine.
            force: Replace a file that is not a model.
        """
        from linernotes.model.saving import save

        save(self, path, keep_names, force)

    def report(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the report as one HTML file. `force` replaces a file that is not ours."""
        from linernotes.base.page import write_page

        write_page(path, f"Tagger report: {Path(path).stem}", self.sections(), force)

    def sections(self) -> Sequence[Section]:
        from linernotes.report.model import model_sections

        return model_sections(self)

    def __repr__(self) -> str:
        return f"Model({len(self.tags)} tags, {self.task}, {self.tracks} tracks, {self.pipeline!r})"
