"""Joining a label file to a feature table."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from linernotes.base.errors import LinernotesError
from linernotes.data import columns as names
from linernotes.data.cells import cells
from linernotes.data.locating import names_files
from linernotes.data.paths import match_paths, stem
from linernotes.data.sources import Request


def join(frame: pd.DataFrame, labels: pd.DataFrame, request: Request) -> tuple[pd.DataFrame, list[list[int]]]:
    """The table's rows that the label file has, with its groups and folds; and its rows for each."""
    file = Path(request.labels or "")
    own_key, key = _keys(frame, labels, request.path)
    wanted, offered = cells(frame[own_key]), cells(labels[key])
    if names_files(frame[own_key]) == names_files(labels[key]):
        matches = match_paths(wanted, str(request.source.parent), offered, str(request.audio or file.parent))
    else:
        rows_of: dict[str, list[int]] = defaultdict(list)
        for position, cell in enumerate(offered):
            rows_of[stem(cell)] += [position] * bool(cell)
        matches = [rows_of[stem(cell)] for cell in wanted]
        files = set(wanted if names_files(frame[own_key]) else offered)
        if len(set(map(stem, files))) < len(files):
            raise LinernotesError(
                f"Several files have one name, so the ids cannot join {file}. Give it paths."
            )
    if not any(matches):
        raise LinernotesError(
            f"No path in {file} (such as {offered[0]}) is in the table (such as {wanted[0]})."
        )
    # A track that the label file does not mention is unknown, whatever --keep-untagged says of empty cells.
    rows = [i for i, match in enumerate(matches) if match]
    if len(rows) < len(matches):
        request.note(f"{len(matches) - len(rows)} of the table's rows are not in {file}, and are left out.")
    extra = {
        column: np.array(cells(labels[column]), object)[[matches[i][0] for i in rows]]
        for column in labels.columns
        if names.role(column) in names.RESERVED - set(names.NAMES)
        or names.plain(column) == names.plain(request.group or "")
    }
    joined = frame.iloc[rows].drop(columns=list(extra), errors="ignore")
    return pd.concat([joined, pd.DataFrame(extra, index=joined.index)], axis=1), [matches[i] for i in rows]


def _keys(frame: pd.DataFrame, labels: pd.DataFrame, path: str | None) -> tuple[str, str]:
    """The column that names the tracks in each. A table that has only ids joins by those."""

    def naming(table: pd.DataFrame) -> list[str]:
        columns = list(table.columns)
        named = [c for role in names.NAMES for c in columns if names.role(c) == role]
        given = filter(None, [path and names.find(columns, path)])
        return [*given, *(c for c in columns if names_files(table[c])), *named]

    own, other = naming(frame), naming(labels)
    if not (own and other):
        raise LinernotesError(
            "To join --labels to a table, both need a path or id column. Name it with --path."
        )
    if names_files(frame[own[0]]) or path:
        return own[0], other[0]
    same = ((a, b) for form in (names.plain, names.role) for a in own for b in other if form(a) == form(b))
    return next(same, (own[0], other[0]))
