"""The fields of a dataset, from labels in memory."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from linernotes.base.arrays import Array
from linernotes.base.errors import LinernotesError
from linernotes.data.cells import text
from linernotes.data.labels import folded, not_known
from linernotes.data.sources import Request
from linernotes.data.targets import read_labels
from linernotes.tasks.kinds import task_named


def label_fields(
    labels: Any, names: Sequence[str], groups: Sequence[Any] | None, task: str | None
) -> tuple[Array, dict[str, Any]]:
    """The positions of the rows that are labelled, and their fields."""
    request, kind = Request(Path()), task_named(task) if task else None
    table = _label_table(labels, bool(kind and kind.numeric))
    if {len(table), len(table if groups is None else groups)} != {len(names)}:
        raise LinernotesError(f"There must be a label and a group for each of the {len(names)} rows.")
    found = read_labels(table, list(table.columns), request.note, task=kind)
    # An empty list says that the row has none of the tags.
    found.y[
        [isinstance(cell, list | tuple | set | np.ndarray) and not len(cell) for cell in table.iloc[:, 0]]
    ] = 0
    if not (kept := np.flatnonzero(found.labelled)).size:
        raise LinernotesError("No row has a label.")
    if unlabelled := len(names) - len(kept):
        request.note(f"{unlabelled} of the rows are not labelled yet, and are left out.")
    fields: dict[str, Any] = {"names": tuple(names[i] for i in kept.tolist()), "unlabelled": unlabelled}
    if groups is not None:
        given = list(map(text, groups))
        fields["groups"] = tuple("" if not_known(given[i]) else folded(given[i]) for i in kept)
        fields |= {"grouping": "the given groups", "groups_given": True}
    fields |= found.merged(kept[:, None].tolist()).fields(kind, fields["names"])
    return kept, fields | {"notes": tuple(request.notes)}


def _label_table(labels: Any, numeric: bool) -> pd.DataFrame:
    """The labels as a file's columns: one of tags or numbers, or one for each tag or target."""
    if isinstance(labels, pd.DataFrame):
        return labels.rename(columns=str)
    rows = list(labels.toarray() if hasattr(labels, "toarray") else labels)
    widths = {len(row) if isinstance(row, list | tuple | np.ndarray) else 0 for row in rows}
    if len(widths) == 1 and min(widths) > 1 and np.asarray(rows).dtype.kind in "biuf":
        matrix = np.asarray(rows, np.float64)
        known = matrix[~np.isnan(matrix)]
        if np.isin(known, (0, 1)).all() or (known % 1).any() or numeric:
            return pd.DataFrame(matrix).rename(columns=str)
    return pd.DataFrame({str(getattr(labels, "name", None) or "value"): pd.Series(rows, dtype=object)})
