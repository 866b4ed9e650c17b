"""Finding a table's labels, and reading them as tags or as numbers."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from linernotes.base.arrays import Array, known_mean
from linernotes.base.errors import LinernotesError, some
from linernotes.data.cells import MISSING, cells, is_numeric, numbers
from linernotes.data.columns import LABELS, RESERVED, plain, role, select, written_by_extract
from linernotes.data.labels import folded, not_known, split_tags, tag_matrix, tidy
from linernotes.tasks.kinds import MULTI_LABEL, NUMERIC, SINGLE_LABEL
from linernotes.tasks.task import Task

YES = frozenset(("1", "1.0", "1,0", "true", "yes", "y", "x"))
NO = frozenset(("0", "0.0", "0,0", "false", "no", "n"))
UNKNOWN = -1


@attrs.frozen(eq=False)
class Labels:
    """Rows by tags: 1, 0 or `UNKNOWN` in bytes; or `numeric` values, with NaN where one is unknown."""

    y: Array
    tags: tuple[str, ...]
    numeric: bool = False

    @property
    def labelled(self) -> Array:
        """Which rows have a known label."""
        return np.asarray((~np.isnan(self.y) if self.numeric else self.y != UNKNOWN).any(axis=1))

    def only(self, rows: Array) -> "Labels":
        """The labels with those of all other rows unknown."""
        return attrs.evolve(
            self, y=np.where(rows[:, None], self.y, np.nan if self.numeric else np.int8(UNKNOWN))
        )

    def merged(self, rows: Sequence[Sequence[int]]) -> "Labels":
        """A row for each list of rows, with all their tags or the mean of their numbers."""
        y = self.y[[each[0] for each in rows]]
        for k, each in enumerate(rows):
            if len(each) > 1:
                y[k] = known_mean(self.y[list(each)], 0) if self.numeric else self.y[list(each)].max(axis=0)
        return attrs.evolve(self, y=y)

    def fields(self, task: Task | None, names: Sequence[str]) -> dict[str, Any]:
        """The `y`, `tags` and `task` of a dataset of these rows, which are all labelled."""
        if self.numeric:
            return {"y": self.y, "tags": self.tags, "task": NUMERIC}
        counts, gaps = (self.y == 1).sum(axis=1), (self.y == UNKNOWN).any(axis=1)
        # Among tags that exclude one another, a yes answers for the others too.
        single = len(self.tags) > 1 and (counts == 1).all() and 2 * gaps.sum() < len(gaps)
        task = task or (SINGLE_LABEL if single else MULTI_LABEL)
        if task.exclusive and (wrong := np.flatnonzero(counts != 1)).size:
            raise LinernotesError(
                f"--task {task} needs exactly one tag for each track, but {names[wrong[0]]} has "
                f"{counts[wrong[0]]}. Correct it, or leave --task out."
            )
        if task.exclusive or not gaps.any():
            return {"y": self.y.clip(0), "tags": self.tags, "task": task}
        return {"y": np.where(self.y == UNKNOWN, np.float32("nan"), self.y), "tags": self.tags, "task": task}


def read_labels(
    frame: pd.DataFrame,
    targets: Sequence[str],
    note: Callable[[str], None] = lambda _: None,
    *,
    task: Task | None = None,
    separator: str | None = None,
    keep_untagged: bool = False,
) -> Labels:
    """One column of tags, a 0/1 column for each tag, or columns of numbers.

    `keep_untagged` makes a gap a no.
    """
    given = {
        target: ["?" if not_known(cell) else cell for cell in cells(frame[target])] for target in targets
    }
    if task.numeric if task else _holds_values(given, note):
        values = numbers(frame, targets, remedy="Correct it, or give --task multiclass if it holds tags.")
        y = np.column_stack(list(values.values()))
        return Labels(np.where(np.isfinite(y), y, np.nan), tuple(map(tidy, targets)), numeric=True)
    if len(targets) == 1:
        rows = [split_tags(cell, separator) for cell in given[targets[0]]]
        known = [bool(row) or (keep_untagged and cell != "?") for row, cell in zip(rows, given[targets[0]])]
        return Labels(*tag_matrix(rows, note)).only(np.array(known, bool))
    marks = {target: list(map(folded, column)) for target, column in given.items()}
    for target, column in marks.items():
        if wrong := set(column) - YES - NO - {"", "?"}:
            raise LinernotesError(
                f"Each target column must hold 0, 1 or ?, but '{target}' holds {some(sorted(wrong), 3)}. "
                "If these are ratings, give --task numeric."
            )
    table = np.array(list(marks.values()), object).T
    yes, no = np.isin(table, list(YES)), np.isin(table, list(NO))
    # Where a sheet writes its zeros, a gap is a question left open. Where it only ticks, a gap is a no.
    no |= (table == "") & (keep_untagged or (not no.any() and yes.any(axis=1, keepdims=True)))
    names = list(map(tidy, targets))
    # Columns whose names differ only in letter case are one tag.
    merge, tags = tag_matrix([[name] for name in names], note)
    y = np.where(yes, 1, np.where(no, 0, UNKNOWN)).astype(np.int8)
    return Labels(np.column_stack([y[:, own == 1].max(axis=1) for own in merge.T]), tags)


def _holds_values(given: dict[str, list[str]], note: Callable[[str], None]) -> bool:
    """Whether the cells are mostly numbers, and not all whole. Whole ones may name tags, such as decades."""
    written = pd.Series(
        [cell for column in given.values() for cell in column if cell.lower() not in (*MISSING, "?")],
        dtype=str,
    )
    values = pd.to_numeric(written.str.replace(",", ".").str.replace("−", "-"), errors="coerce")
    if not 2 * values.notna().sum() > len(values):
        return False
    if (values.dropna() % 1).any():
        return True
    if len(given) == 1 and values.nunique() > 2:
        note(
            f"The whole numbers in '{next(iter(given))}' are read as tags. If they are "
            "amounts, give --task numeric."
        )
    return False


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


def columns_of_numbers(frame: pd.DataFrame, columns: Sequence[str], group: str | None) -> list[str]:
    """Those of the columns that mostly hold numbers, but for the group."""
    found = numbers(frame, [c for c in columns if plain(c) != plain(group or "")], required=False)
    if not (used := [name for name, values in found.items() if np.isfinite(values).any()]):
        raise LinernotesError("The table has no column of numbers to use as a target.")
    return used


def columns_holding(frame: pd.DataFrame, tags: Sequence[str], separator: str | None) -> list[str]:
    """The labels that a model of these tags would fill in; none, if the table only lists files."""
    known = set(map(folded, tags))
    free = [column for column in frame.columns if role(column) not in RESERVED]
    marks = [column for column in free if folded(column) in known]
    if len(marks) > 1 or (marks and len(tags) == 1):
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
