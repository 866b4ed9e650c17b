"""Finding a table's labels and its feature columns."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from linernotes.data.cells import cells, is_numeric, numbers
from linernotes.data.columns import LABELS, RESERVED, find_all, plain, role, select, written_by_extract
from linernotes.data.labels import folded, not_known, split_tags, tidy
from linernotes.errors import LinernotesError, some
from linernotes.interfaces.rows import Array

YES = frozenset(("1", "1.0", "1,0", "true", "yes", "y", "x"))
NO = frozenset(("0", "0.0", "0,0", "false", "no", "n"))


def target_columns(
    frame: pd.DataFrame, target: str | Sequence[str] | None, taken: Sequence[str] = ()
) -> list[str]:
    """The named columns; by default the one whose name says labels, or else the one column of words."""
    columns = list(frame.columns)
    if target:
        return [
            column for column in select(columns, target) if role(column) not in RESERVED or target == column
        ]
    free = [column for column in columns if role(column) not in RESERVED and column not in taken]
    words = [column for column in free if not pd.api.types.is_numeric_dtype(frame[column])]
    candidates = [column for column in free if plain(column) in LABELS]
    candidates = (
        candidates or [c for c in words if not is_numeric(frame, c)] or (free if len(free) == 1 else [])
    )
    if not candidates and written_by_extract(columns):
        raise LinernotesError("The table holds features but no labels. Join some with --labels FILE.")
    if len(candidates) != 1:
        raise LinernotesError(
            "Name the labels with --target COLUMN, or --target first..last for 0/1 columns. "
            f"The columns to choose from: {some(candidates or free, 30) or 'none'}."
        )
    return candidates


def columns_holding(frame: pd.DataFrame, tags: Sequence[str], separator: str | None) -> list[str]:
    """The labels that a model of these tags would fill in; none, if the table only lists files."""
    known = set(map(folded, tags))
    free = [column for column in frame.columns if role(column) not in RESERVED]
    if len(marks := [column for column in free if folded(column) in known]) > 1:
        return marks
    rows = {column: [split_tags(cell, separator) for cell in set(cells(frame[column]))] for column in free}
    shares = {
        column: np.mean(hits)
        for column in free
        if any(hits := [folded(tag) in known for row in rows[column] for tag in row])
    }
    named = [column for column in free if plain(column) in LABELS]
    if shares:
        return [max(shares, key=lambda column: (column in named, shares[column]))]
    return target_columns(frame, None) if named and all(any(rows[column]) for column in named) else []


def row_tags(
    frame: pd.DataFrame, targets: Sequence[str], separator: str | None = None, keep_untagged: bool = False
) -> list[list[str] | None]:
    """Each row's tags; None for a row that is not labelled yet. `keep_untagged` makes an empty cell a no."""
    if len(targets) == 1:
        given = cells(frame[targets[0]])
        return [
            split_tags(c, separator) or ([] if keep_untagged and not not_known(c) else None) for c in given
        ]
    marks = np.array(
        [["?" if not_known(c) else folded(c) for c in cells(frame[t])] for t in targets], object
    ).T
    for target, column in zip(targets, marks.T):
        if wrong := set(column) - YES - NO - {"", "?"}:
            raise LinernotesError(
                f"Each target column must hold 0 or 1, but '{target}' holds {some(sorted(wrong), 3)}."
            )
    # Where a sheet writes its zeros, a gap is a question left open. Where it only ticks, a gap is a no.
    complete = all if NO.intersection(marks.ravel()) else any
    return [
        [tidy(t) for t, mark in zip(targets, row) if mark in YES]
        if "?" not in row and (keep_untagged or complete(row))
        else None
        for row in marks
    ]


def feature_columns(
    frame: pd.DataFrame,
    features: str | Sequence[str] | None,
    taken: Sequence[str],
    y: Array,
    note: Callable[[str], None],
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The feature columns, and the columns of numbers that were set aside."""
    columns = list(frame.columns)
    patterns = [features] if isinstance(features, str) else list(features or ())
    insisted = set(
        find_all(columns, (part for pattern in patterns for part in (pattern, *pattern.split(","))))
    )
    chosen = select(columns, patterns) if patterns else columns
    if clash := [c for c in chosen if c in insisted and (c in taken or role(c) in RESERVED)]:
        raise LinernotesError(f"{some(clash)} names tracks, groups or labels, and cannot be a feature.")
    free = [column for column in chosen if column not in taken and role(column) not in RESERVED]
    found = numbers(frame, [c for c in free if c in insisted or plain(c) not in LABELS], required=False)
    numbers(frame, [column for column in free if column in insisted and column not in found])
    if words := [column for column in free if column not in found]:
        note(f"Columns of text are not features: {some(words)}.")
    aside = {name: v for name, v in found.items() if name not in insisted and _gives_away(name, v, y)}
    if aside:
        note(
            f"Left out as row numbers, ids or copies of the labels: {some(aside)}. "
            "To use such a column, give its own name in --features."
        )
    kept = {name: values for name, values in found.items() if name not in aside}
    if not kept:
        raise LinernotesError(
            "The table has neither a path column nor any columns of numbers to use as features."
        )
    for name in columns:
        values = pd.to_numeric(frame[name], errors="coerce") if role(name) in ("track", "id") else None
        if values is not None and values.notna().all():
            aside[name] = values.to_numpy(np.float64)
    return kept, aside


def _gives_away(name: str, values: Array, y: Array) -> bool:
    """Whether whole numbers count the rows, identify them, or code the labels."""
    key = plain(name)
    if key in ("index", "idx", "row", "no", "#", "unnamed:_0") or key.endswith(("_id", "_index_level_0__")):
        return True
    if len(values) < 10 or not (np.isfinite(values).all() and (values == np.round(values)).all()):
        return False
    distinct, first, codes = np.unique(values, return_index=True, return_inverse=True)
    if len(distinct) == len(values):
        steps = np.diff(values)
        return bool((steps > 0).all() or (steps < 0).all() or np.ptp(values) < 1.1 * len(values))
    labelled = y.any(axis=1)
    if 1 < len(distinct) <= len(values) / 3 and (y[first][codes] == y)[labelled].all():
        return len(np.unique(y[first], axis=0)) == len(distinct)
    return len(distinct) == 2 and bool((y == (codes == 1)[:, None])[labelled].all(axis=0).any())
