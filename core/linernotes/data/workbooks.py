"""Reading a workbook as its owner sees it: visible sheets only, and a merged cell in each of its rows."""

import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import get_column_letter, range_boundaries

from linernotes.base import limits
from linernotes.base.errors import LinernotesError, some
from linernotes.data.cells import text
from linernotes.data.headers import HEADER_ROWS, check_shape, check_size, header_rank, with_header

MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
SHEET_ROWS = 2**20


def read_workbook(path: Path, named: set[str], note: Callable[[str], None]) -> pd.DataFrame:
    """The first visible sheet with a header that we know, so that a cover sheet is passed over."""
    if not zipfile.is_zipfile(path):
        raise LinernotesError("it is not an xlsx workbook, or has a password. Save it again as xlsx or CSV")
    reader = ExcelReader(path, read_only=True, data_only=True, keep_links=False)
    # openpyxl warns of each feature that it would not save again.
    with closing(reader.archive) as archive, warnings.catch_warnings(action="ignore"):
        unpacked = sum(entry.file_size for entry in archive.infolist())
        check_size(
            unpacked, min(limits.MAX_TABLE_BYTES, limits.unpacked(path.stat().st_size)), "unpacked bytes"
        )
        reader.read()
        options = [
            (sheet, number, list(map(text, row)))
            for sheet in reader.wb.worksheets
            if sheet.sheet_state == "visible"
            for number, row in islice(_rows(sheet), HEADER_ROWS)
        ]
        if not options:
            raise LinernotesError("it is empty")
        sheet, top, header = max(options, key=lambda option: header_rank(option[2], named))
        others = {
            each.title: None for each, _, row in options if each is not sheet and all(header_rank(row, named))
        }
        if others:
            note(
                f"Only the sheet '{sheet.title}' of {path.name} is read, not {some(others)}. "
                "To use those rows too, copy them into it."
            )
        rows: dict[int, list[Any]] = {}
        for number, row in (each for each in _rows(sheet) if each[0] > top):
            if len(row) > len(header):
                raise LinernotesError(
                    f"row {number} has more cells than the header: "
                    f"{get_column_letter(len(row))}{number} has no "
                    "column name. Give it one, or clear it"
                )
            rows[number] = row + [None] * (len(header) - len(row))
            if len(rows) % 100 == 0:
                check_shape(len(rows), len(header), path)
        check_shape(len(rows), len(header), path)
        part = next(
            relation.target for each, relation in reader.parser.find_sheets() if each.name == sheet.title
        )
        _fill_merged(rows, MERGED.findall(archive.read(part)))
    return with_header(pd.DataFrame(list(rows.values()), list(rows), range(len(header)), object), header)


def _rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    """The rows that hold something, by number, each up to its last value."""
    # The size that a sheet states takes in every cell that was ever formatted.
    sheet.reset_dimensions()
    for number, row in enumerate(islice(sheet.iter_rows(values_only=True), SHEET_ROWS), 1):
        if row.count(None) < len(row):
            values = list(row)
            while values and not text(values[-1]):
                values.pop()
            if values:
                yield number, values


def _fill_merged(rows: dict[int, list[Any]], ranges: list[bytes]) -> None:
    numbers = list(rows)
    for left, top, _, bottom in (range_boundaries(each.decode()) for each in ranges):
        if top in rows and left <= len(rows[top]):
            for number in numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]:
                rows[number][left - 1] = rows[top][left - 1]
