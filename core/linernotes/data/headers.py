"""What the readers of tables share: finding the header, and refusing a table that is too large."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from linernotes.base import limits
from linernotes.base.errors import LinernotesError
from linernotes.data.cells import cells
from linernotes.data.columns import LABELS, RESERVED, plain, role
from linernotes.data.labels import tidy

# A title and notes may fill this many rows above the header.
HEADER_ROWS = 30


def check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise LinernotesError(f"it has {size:,} {unit}, and the limit is {limit:,}")


def check_shape(rows: int, columns: int, path: Path) -> None:
    check_size(columns, limits.MAX_TABLE_COLUMNS, "columns")
    check_size(rows * columns, limits.MAX_TABLE_CELLS, "cells")
    check_size(rows * columns, limits.unpacked(path.stat().st_size) // 4, "cells for a file of its size")


def is_text(name: str, named: set[str]) -> bool:
    """Whether a column holds names or labels, in which 007 is not 7."""
    return role(name) in RESERVED or plain(name) in LABELS or plain(name) in named


def header_rank(row: Sequence[str], named: set[str]) -> tuple[bool, bool]:
    """The header is the first row with several cells that names a column we know, if there is one."""
    return sum(bool(cell.strip()) for cell in row) > 1, any(is_text(cell, named) for cell in row)


def with_header(frame: pd.DataFrame, header: Sequence[str], *, tail: bool = False) -> pd.DataFrame:
    """Cells to the right of the header are more tags, if `tail` allows; otherwise they must be empty."""
    names = [name.strip() if name.isascii() else tidy(name) for name in header]
    while names and not names[-1]:
        names.pop()
    result = frame.iloc[:, : len(names)].copy(deep=False)
    result.columns = [name or f"Unnamed: {position}" for position, name in enumerate(names)]
    beyond = [cells(frame[column]) for column in frame.columns[len(names) :]]
    if long := [number for number, *row in zip(frame.index, *beyond) if any(row)]:
        if not tail:
            raise LinernotesError(
                f"row {long[0]} has more cells than the header. Put quotes round a "
                "cell that holds the separator"
            )
        result[names[-1]] = [";".join(filter(None, row)) for row in zip(cells(result[names[-1]]), *beyond)]
    return result
