"""A table of ratings as a numeric dataset."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import attrs
import numpy as np

import linernotes as ln


def load_ratings(
    source: str, columns: Sequence[str], audio: str, *, group: str | None = None, encoding: str | None = None
) -> ln.Dataset:
    """The rated tracks. Without `columns`, every column of numbers but the `group` is a rating."""
    load = partial(
        ln.Dataset.load, source, task=ln.NUMERIC, audio=audio or None, group=group, encoding=encoding
    )
    try:
        data = load(target=columns or "*")
    except ln.LinernotesError:
        if columns or not (columns := _columns_of_numbers(Path(source), encoding)):
            raise
        data = load(target=columns)
    if not data.paths:
        raise ln.LinernotesError(f"{source} has no path column, so it names no audio files.")
    grouping = (group or "").casefold().replace(" ", "_")
    used = [
        j
        for j, name in enumerate(data.tags)
        if np.isfinite(data.y[:, j]).any() and name.casefold().replace(" ", "_") != grouping
    ]
    if not used:
        raise ln.LinernotesError(f"{source} has no column of numbers to use as ratings.")
    return attrs.evolve(data, y=data.y[:, used], tags=tuple(data.tags[j] for j in used))


def _columns_of_numbers(source: Path, encoding: str | None) -> list[str]:
    """For a table that also has text, such as titles, which the target "*" would take for bad ratings."""
    import pandas as pd

    text = partial(pd.read_csv, sep=None, engine="python", encoding=encoding or "utf-8-sig")
    try:
        frame = {".parquet": pd.read_parquet, ".xlsx": pd.read_excel}.get(source.suffix.lower(), text)(source)
    except Exception:
        return []
    cells = {str(name): column.dropna().astype(str).str.replace(",", ".") for name, column in frame.items()}
    return [name for name in cells if pd.to_numeric(cells[name], errors="coerce").notna().mean() > 0.5]
