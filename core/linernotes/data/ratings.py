"""Tracks with numbers in place of tags, for training a regressor such as the perceptual model."""

from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from linernotes.errors import LinernotesError
from linernotes.interfaces.rows import Array


@attrs.frozen(kw_only=True, eq=False)
class Ratings:
    """`values` is tracks by `columns`, with NaN for an empty cell. `groups` is empty where none is known."""

    names: tuple[str, ...]
    paths: tuple[str, ...]
    columns: tuple[str, ...]
    values: Array
    groups: tuple[str, ...]
    grouping: str

    @classmethod
    def load(
        cls,
        source: str | Path,
        *,
        audio: str | Path | None = None,
        columns: str | Sequence[str] | None = None,
        group: str | None = None,
        encoding: str | None = None,
    ) -> "Ratings":
        """Read a table with a path column. By default every other column of numbers is a rating."""
        import logging

        from linernotes.data.cells import cells, numbers
        from linernotes.data.columns import RESERVED, plain, role, select
        from linernotes.data.grouping import choose_groups
        from linernotes.data.locating import locate
        from linernotes.data.sources import Request

        frame = Request(Path(source), group=group, encoding=encoding).read(source)
        if not (located := locate(frame, Path(source).parent, audio, None)):
            raise LinernotesError(f"{source} has no path column, so it names no audio files.")
        frame = frame[list(map(bool, located.written))]
        about = [c for c in frame.columns if role(c) in RESERVED or plain(c) == plain(group or "")]
        wanted = select(list(frame.columns), columns) if columns else [c for c in frame if c not in about]
        found = numbers(frame, wanted, required=bool(columns))
        if not (found := {name: values for name, values in found.items() if np.isfinite(values).any()}):
            raise LinernotesError(f"{source} has no column of numbers to use as ratings.")
        names, paths = (list(filter(None, each)) for each in (located.written, located.paths))
        note = logging.getLogger("linernotes").warning
        groups, grouping = choose_groups(group, {c: cells(frame[c]) for c in about}, paths, note)
        return cls(
            names=tuple(names),
            paths=tuple(paths),
            columns=tuple(found),
            values=np.column_stack(list(found.values())),
            groups=tuple(groups),
            grouping=grouping,
        )

    def __len__(self) -> int:
        return len(self.paths)
