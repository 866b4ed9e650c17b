"""The result for one track."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from linernotes.explain.wording import Reason

# Where no threshold was measured, as in a model of format 1, a tag is accepted from this score on.
USUAL_THRESHOLD = 0.6


@attrs.frozen(kw_only=True)
class Tagged:
    """A model's result for one track. A file that failed has only `path` and `error`.

    Attributes:
        path: The track as the user gave it. `file` is where its audio is, and empty for a table's row.
        tags: The tags that it was given, best first.
        scores: Every tag's probability, best first.
        accepted: Those of its tags that are safe to accept, which `--write` stores.
        values: For a numeric model, each target's value, in place of tags and scores.
        intervals: For each value, the ends of an interval that holds 90% of held-out ones.
        unfamiliar: Whether it is unlike all of the training music.
        analysed: The part that was heard of a long or damaged file.
        reasons: For each explained tag or value, its main reasons, strongest first.
        attribution: For each of those, the `scale` and `method`, and the `base` and `rest` that add up with
            the reasons' contributions to its `score`.
        nearest: The most similar training tracks, with their labels.
        timeline: Each 15 s with its start, end, tags and scores, or values.
        target: What the model's labels were called.
    """

    path: str
    tags: list[str] = attrs.field(factory=list)
    scores: Mapping[str, float] = attrs.field(factory=dict)
    unfamiliar: bool = False
    accepted: list[str] = attrs.field()
    values: Mapping[str, float] | None = None
    intervals: Mapping[str, Sequence[float]] | None = None
    error: str = ""
    file: str = ""
    target: tuple[str, ...] = ()
    analysed: str = ""
    reasons: Mapping[str, Sequence[Reason]] | None = None
    attribution: Mapping[str, Mapping[str, Any]] | None = None
    nearest: Sequence[Mapping[str, Any]] | None = None
    timeline: Sequence[Mapping[str, Any]] | None = None

    @accepted.default
    def _usual(self) -> list[str]:
        return self.scoring(USUAL_THRESHOLD)

    def scoring(self, least: float) -> list[str]:
        """Return the tags that reach a score; for an unfamiliar track none, unless that is 0."""
        return [
            tag for tag in self.tags if self.scores.get(tag, 0) >= least and not (self.unfamiliar and least)
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return what `tag --json` prints."""
        if self.error:
            return {"path": self.path, "error": self.error}
        left_out = ("file", "target", *(() if self.values is None else ("tags", "scores", "accepted")))
        return attrs.asdict(
            self, filter=lambda field, value: field.name not in left_out and value != field.default
        )
