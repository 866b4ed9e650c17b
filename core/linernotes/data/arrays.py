"""A dataset from arrays in memory."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from linernotes.data.cells import text
from linernotes.data.dataset import Dataset, task_of
from linernotes.data.labels import folded, not_known, tag_matrix
from linernotes.data.sources import Request
from linernotes.data.targets import row_tags
from linernotes.errors import LinernotesError


def from_arrays(x: Any, labels: Any, columns: Sequence[str] | None, groups: Sequence[Any] | None) -> Dataset:
    matrix, request = np.asarray(x, np.float64), Request(Path())
    table = _label_table(labels)
    if matrix.ndim != 2 or {len(table), len(table if groups is None else groups)} != {len(matrix)}:
        raise LinernotesError("x must be a matrix, with a row for each label and each group.")
    names = getattr(x, "columns", [f"x{j}" for j in range(matrix.shape[1])]) if columns is None else columns
    if len(names) != matrix.shape[1]:
        raise LinernotesError(f"x has {matrix.shape[1]} columns, but {len(names)} names were given.")
    rows = row_tags(table, list(table.columns))
    # An empty list says that the row has none of the tags.
    rows = [
        [] if isinstance(cell, list | tuple | set | np.ndarray) and not len(cell) else row
        for row, cell in zip(rows, table.iloc[:, 0])
    ]
    labelled = [i for i, row in enumerate(rows) if row is not None]
    if unlabelled := len(rows) - len(labelled):
        request.note(f"{unlabelled} of the rows are not labelled yet, and are left out.")
    y, tags = tag_matrix([row or [] for row in rows], request.note)
    if not tags:
        raise LinernotesError("No row has a label.")
    data = Dataset(
        names=tuple(f"row {i + 1}" for i in range(len(y))),
        y=y,
        tags=tags,
        task=task_of(y[labelled]),
        x=matrix,
        columns=tuple(map(str, names)),
        groups=tuple(
            "" if not_known(name) else folded(name) for name in map(text, () if groups is None else groups)
        ),
        grouping="" if groups is None else "the given groups",
        unlabelled=unlabelled,
        notes=tuple(request.notes),
    )
    return data.take(labelled) if unlabelled else data


def _label_table(labels: Any) -> pd.DataFrame:
    """The labels as a file's columns: one of tags, or one of 0 and 1 for each tag."""
    if isinstance(labels, pd.DataFrame):
        return labels.rename(columns=str)
    rows = list(labels.toarray() if hasattr(labels, "toarray") else labels)
    widths = {len(row) if isinstance(row, list | tuple | np.ndarray) else 0 for row in rows}
    if len(widths) == 1 and min(widths) > 1 and np.asarray(rows).dtype.kind in "biuf":
        matrix = np.asarray(rows, np.float64)
        if np.isin(matrix[~np.isnan(matrix)], (0, 1)).all():
            return pd.DataFrame(matrix).rename(columns=str)
    return pd.DataFrame({"label": pd.Series(rows, dtype=object)})
