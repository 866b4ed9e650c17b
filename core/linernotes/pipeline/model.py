"""A trained tagger."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import attrs

from linernotes.evaluation.results import Evaluation, Shown
from linernotes.explain.ideas import Ideas
from linernotes.explain.memory import Memory
from linernotes.interfaces.classifier import Attribution
from linernotes.interfaces.extractor import Seen
from linernotes.interfaces.rows import Array, Feature, Task
from linernotes.pipeline.pipeline import Pipeline
from linernotes.pipeline.stages import Stages
from linernotes.workers.runtime import RunOptions, Runtime

if TYPE_CHECKING:
    from linernotes.audio.signal import Audio
    from linernotes.data.dataset import Dataset
    from linernotes.report.section import Section
    from linernotes.tagging.tagged import Tagged

Inputs: TypeAlias = "str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | Dataset"


@attrs.frozen(kw_only=True, eq=False, repr=False, slots=False)
class Model(Shown):
    """`evaluation` is None for a model from `Pipeline.fit`. `failures` are the files left out of training.

    `target` is what its labels were called, such as `("mood",)`; empty if they came from folders.
    """

    pipeline: Pipeline
    tags: tuple[str, ...]
    task: Task
    stages: Stages
    memory: Memory
    seen: Seen
    tracks: int
    target: tuple[str, ...] = ()
    evaluation: Evaluation | None = None
    failures: Mapping[str, str] = attrs.field(factory=dict)

    @property
    def features(self) -> tuple[Feature, ...]:
        """The extracted, then the encoded, then the constructed features."""
        return self.stages.columns.features

    @property
    def weights(self) -> Array:
        """Each feature's weight; 0 for one that the classifier does not see."""
        return self.stages.columns.weights

    @property
    def thresholds(self) -> dict[str, float]:
        """The score from which a multi-label model gives each tag."""
        return dict(zip(self.tags, self.stages.thresholds.tolist()))

    @property
    def analysis(self) -> Mapping[str, Any]:
        """What each stage recorded about its fit, by its name."""
        return self.stages.analysis

    @cached_property
    def ideas(self) -> Ideas:
        """The features in the groups that each make one reason."""
        return Ideas.of(self.features, self.memory.x)

    def tag(
        self, inputs: Inputs, *, explain: bool = False, timeline: bool = False, **options: Any
    ) -> "list[Tagged]":
        """A result for each file or row. See `stream` for the arguments."""
        return list(self.stream(inputs, explain=explain, timeline=timeline, **options))

    def stream(
        self,
        inputs: Inputs,
        *,
        explain: bool = False,
        timeline: bool = False,
        audio: str | Path | None = None,
        target: str | Sequence[str] | None = None,
        encoding: str | None = None,
        path: str | None = None,
        separator: str | None = None,
        **options: Unpack[RunOptions],
    ) -> "Iterator[Tagged]":
        """Results one by one, in order. Inputs are files, folders, feature tables and label files.

        A label file means its unlabelled rows; the keywords from `audio` on say how to read it.
        """
        from linernotes.tagging.inputs import Reading
        from linernotes.tagging.stream import stream

        return stream(
            self,
            inputs,
            Reading(audio, target, encoding, path, separator),
            explain,
            timeline,
            Runtime(**options),
        )

    def score_audio(self, audio: "Audio") -> Array:
        """Each tag's probability for audio that is already decoded, computed in this process."""
        from linernotes.tagging.stream import score_audio

        return score_audio(self, audio)

    def attribute(self, scaled: Array) -> Attribution:
        """Each feature's part in each score, for rows of scaled features such as `memory.x`."""
        from linernotes.explain.attribution import attribute

        return attribute(self, scaled)

    def save(self, path: str | os.PathLike[str], *, keep_names: bool = False, force: bool = False) -> None:
        """Write the model file. If that fails, an earlier file of that name stays as it was.

        The training tracks' paths and artists stay on this machine, unless `keep_names` stores them in the
        file. A file that is not a model is replaced only with `force`.
        """
        from linernotes.storage.saving import save

        save(self, path, keep_names, force)

    def report(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the self-contained HTML report. `force` replaces a file that is not ours."""
        from linernotes.report.page import write_page

        write_page(path, f"Tagger report: {Path(path).stem}", self.sections(), force)

    def sections(self) -> "Sequence[Section]":
        from linernotes.report.model import model_sections

        return model_sections(self)

    def __repr__(self) -> str:
        return f"Model({len(self.tags)} tags, {self.task}, {self.tracks} tracks, {self.pipeline!r})"
