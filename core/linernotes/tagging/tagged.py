"""The result for one track."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs


@attrs.frozen
class Reason:
    """One musical idea's part in a tag's score. `feature` and `value` are of its weightiest member."""

    feature: str
    value: float | None
    contribution: float
    text: str


@attrs.frozen(kw_only=True)
class Tagged:
    """`tags` come best first. A file that failed has only `path` and `error`.

    `path` is as the user gave it, and `file` is where the audio is; it is empty for a table's row.
    For each explained tag, `attribution` gives the `scale` and `method`, and the `base` and `rest` that
    add up with the reasons' contributions to its `score`. `analysed` is the part heard of a long or
    damaged file. `target` is the model's.
    """

    path: str
    tags: list[str] = attrs.field(factory=list)
    scores: Mapping[str, float] = attrs.field(factory=dict)
    error: str = ""
    file: str = ""
    target: tuple[str, ...] = ()
    unfamiliar: bool = False
    analysed: str = ""
    reasons: Mapping[str, Sequence[Reason]] | None = None
    attribution: Mapping[str, Mapping[str, Any]] | None = None
    nearest: Sequence[Mapping[str, Any]] | None = None
    timeline: Sequence[Mapping[str, Any]] | None = None

    def to_dict(self) -> dict[str, Any]:
        """What `tag --json` prints."""
        if self.error:
            return {"path": self.path, "error": self.error}
        return attrs.asdict(
            self, filter=lambda field, value: field.name not in ("file", "target") and value != field.default
        )
