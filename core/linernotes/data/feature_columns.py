"""Which of a table's columns are features."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from linernotes.base.arrays import Array
from linernotes.base.errors import LinernotesError, some
from linernotes.data.cells import numbers
from linernotes.data.columns import LABELS, RESERVED, find_all, plain, role, select


def feature_columns(
    frame: pd.DataFrame,
    features: str | Sequence[str] | None,
    taken: Sequence[str],
    y: Array,
    note: Callable[[str], None],
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The feature columns, and the columns of numbers that were set aside. `y` is 0/1, rows by tags."""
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
    if not labelled.any():
        return False
    if 1 < len(distinct) <= len(values) / 3 and (y[first][codes] == y)[labelled].all():
        return len(np.unique(y[first], axis=0)) == len(distinct)
    return len(distinct) == 2 and bool((y == (codes == 1)[:, None])[labelled].all(axis=0).any())
