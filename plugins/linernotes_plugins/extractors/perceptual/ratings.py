"""A table of ratings as a numeric dataset."""

from __future__ import annotations

from collections.abc import Sequence

import linernotes as ln


def load_ratings(
    source: str, columns: Sequence[str], audio: str, *, group: str | None = None, encoding: str | None = None
) -> ln.Dataset:
    """The rated tracks. Without `columns`, every column of numbers but the `group` is a rating."""
    data = ln.Dataset.load(
        source, target=columns or "*", task=ln.NUMERIC, audio=audio or None, group=group, encoding=encoding
    )
    if not data.paths:
        raise ln.LinernotesError(f"{source} has no path column, so it names no audio files.")
    return data
