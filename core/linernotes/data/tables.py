"""Reading CSV, TSV, xlsx and Parquet files into frames in which labels stay the text that was written."""

import csv
import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from linernotes import limits
from linernotes.data.columns import LABELS, RESERVED, plain, role
from linernotes.data.escaping import unescaped
from linernotes.errors import LinernotesError, describe, some
from linernotes.interfaces.rows import Array

# A title and notes may fill this many rows above the header.
HEADER_ROWS = 30
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "#div/0!", "#num!", "#value!")
THOUSANDS = "[-+]?[0-9]{1,3}(?:[,.'’ \xa0\u202f][0-9]{3})+(?:[.,][0-9]+)?"


def read_table(path: str | Path, *, text: Collection[str] = (), encoding: str | None = None) -> pd.DataFrame:
    """The table without its blank rows, indexed by row number. `text` names more columns to keep as text."""
    path, named = Path(path), {plain(name) for name in text}
    try:
        if not path.is_file():
            raise LinernotesError("there is no such file")
        _check_size(path.stat().st_size, limits.MAX_TABLE_BYTES, "bytes")
        reader = {".parquet": _parquet, ".xlsx": _sheet, ".xlsm": _sheet}.get(path.suffix.lower())
        # Made absolute, a name cannot be taken for an address.
        frame = reader(path.absolute(), named) if reader else _delimited(path, named, encoding)
        if twice := [name for name, count in Counter(frame.columns).items() if count > 1]:
            raise LinernotesError(f"more than one column is called {some(twice)}")
    except UnicodeError as error:
        raise LinernotesError(
            f"Cannot read {path}: it is not {encoding or 'UTF-8'} text. Save it as CSV UTF-8, or name its "
            "encoding, such as --encoding cp1252 for Excel's plain CSV."
        ) from error
    except Exception as error:
        raise LinernotesError(f"Cannot read {path}: {describe(error).strip()}.") from error
    filled = np.zeros(len(frame), bool)
    for name in frame:
        if not filled.all():
            filled |= np.array([cell != "" for cell in cells(frame[name])], bool)
    if not filled.any():
        raise LinernotesError(f"Cannot read {path}: it has no rows below its header.")
    return frame if filled.all() else frame[filled]


def cells(column: pd.Series) -> list[str]:
    """A column as text without padding; empty where it has no value."""
    return [_text(value) for value in column.tolist()]


def numbers(frame: pd.DataFrame, names: Sequence[str], *, required: bool = True) -> dict[str, Array]:
    """The columns as floats. Unless `required`, columns of words are left out."""
    found: dict[str, Array] = {}
    written = {}
    for name in names:
        if pd.api.types.is_numeric_dtype(frame[name]):
            found[name] = frame[name].to_numpy(np.float64, na_value=np.nan)
        else:
            words = pd.Series(cells(frame[name]), index=frame.index, dtype=str).str.lower()
            written[name] = words.replace({"true": "1", "false": "0"}).mask(words.isin(MISSING))
    # 1,234 could be a thousand or a fraction; 0,5 or 1,23 anywhere in the table settles it.
    settled = any(
        w.str.fullmatch(r"[-+]?(0,\d+|\d+,(\d{1,2}|\d{4,}))(e[-+]?\d+)?").any() for w in written.values()
    )
    for name, words in written.items():
        values = pd.to_numeric(words.str.replace(",", ".").str.replace("−", "-"), errors="coerce")
        wrong = values.isna() & words.notna()
        if wrong.any():
            if (spaced := words[wrong & words.str.fullmatch(THOUSANDS, na=False)]).size:
                raise LinernotesError(
                    f"In the column '{name}', row {spaced.index[0]} has {spaced.iloc[0]}. "
                    "Save the numbers with no thousands separator."
                )
            if required or wrong.sum() < values.notna().sum():
                row = wrong.idxmax()
                raise LinernotesError(
                    f"The column '{name}' should hold numbers, but row {row} has '{frame[name][row]}'. "
                    "Correct it, or name the feature columns with --features."
                )
            continue
        if not settled and (commas := words[words.str.contains(",", na=False)]).size:
            raise LinernotesError(
                f"In the column '{name}', the comma of {commas.iloc[0]} could mark decimals or thousands. "
                "Save the numbers with a decimal point and no thousands separator."
            )
        found[name] = values.to_numpy(np.float64, na_value=np.nan)
    if settled:
        for name, column in found.items():
            _refuse_thousands(
                name,
                column[~written[name].str.contains(",", na=False).to_numpy(bool)]
                if name in written
                else column,
            )
    return {name: found[name] for name in names if name in found}


def _refuse_thousands(name: str, pointed: Array) -> None:
    """In a table with decimal commas, 1.500 is likely a thousand and a half."""
    parts = np.abs(pointed[np.isfinite(pointed) & (pointed != pointed.round())])
    if parts.size and ((parts > 1) & (parts < 1000) & (parts == parts.round(3))).all():
        raise LinernotesError(
            f"The table has decimal commas, so in the column '{name}' the point of {parts[0]:.3f} could mark "
            "thousands. Save the numbers with one kind of decimal mark and no thousands separator."
        )


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list | np.ndarray):
        return ";".join(map(_text, value))
    if pd.isna(value):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise LinernotesError(f"it has {size:,} {unit}, and the limit is {limit:,}")


def _check_shape(rows: int, columns: int) -> None:
    _check_size(columns, limits.MAX_TABLE_COLUMNS, "columns")
    _check_size(rows * columns, limits.MAX_TABLE_CELLS, "cells")


def _is_text(name: str, named: set[str]) -> bool:
    return role(name) in RESERVED or plain(name) in LABELS or plain(name) in named


def _header_rank(row: Sequence[str], named: set[str]) -> tuple[bool, bool]:
    """The header is the first row with several cells that names a column we know, if there is one."""
    return sum(bool(cell.strip()) for cell in row) > 1, any(_is_text(cell, named) for cell in row)


def _named(frame: pd.DataFrame, header: Sequence[str], first_row: int, *, tail: bool = False) -> pd.DataFrame:
    """Cells to the right of the header are more tags, if `tail` allows; otherwise they must be empty."""
    names = [cell.strip() for cell in header]
    while names and not names[-1]:
        names.pop()
    frame.index = frame.index + first_row
    result = frame.iloc[:, : len(names)].copy(deep=False)
    result.columns = [name or f"Unnamed: {position}" for position, name in enumerate(names)]
    beyond = [cells(frame[column]) for column in frame.columns[len(names) :]]
    if long := [number for number, *row in zip(frame.index, *beyond) if any(row)]:
        if not tail:
            raise LinernotesError(
                f"row {long[0]} has more cells than the header. "
                "Put quotes round a cell that holds the separator"
            )
        result[names[-1]] = [";".join(filter(None, row)) for row in zip(cells(result[names[-1]]), *beyond)]
    return result


def _delimited(path: Path, named: set[str], encoding: str | None) -> pd.DataFrame:
    with path.open("rb") as raw:
        encoding = encoding or json.detect_encoding(raw.read(4))
    with path.open(encoding=encoding) as file:
        lines = [line[:2_000_000] for line in islice(file, HEADER_ROWS)]
        options = [
            (number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
            for number, line in enumerate(lines)
            for separator in ",;\t"
            if not re.fullmatch(r"sep=.\s*", line)
        ]
        if not options:
            raise LinernotesError("it is empty")
        number, separator, header = max(options, key=lambda o: (_header_rank(o[2], named), -o[0], len(o[2])))
        file.seek(0)
        widths = [line.count(separator) + 1 for line in file]
        _check_shape(len(widths), max(widths))
        file.seek(0)
        for _ in range(number + 1):
            file.readline()
        columns = range(max(widths))
        frame = pd.read_csv(
            file,
            sep=separator,
            names=columns,
            dtype={j: str for j in columns if j >= len(header) or _is_text(header[j], named)},
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    header = list(map(unescaped, header))
    for j in frame.select_dtypes(exclude=["number", "bool"]):
        frame[j] = frame[j].map(lambda cell: unescaped(cell) if isinstance(cell, str) else cell)
    last = next((plain(name) for name in reversed(header) if name.strip()), "")
    return _named(frame, header, number + 2, tail=separator != "," and last in LABELS | named)


def _sheet(path: Path, named: set[str]) -> pd.DataFrame:
    """The first sheet with a header that we know, so that a cover sheet is passed over."""
    import zipfile

    if not zipfile.is_zipfile(path):
        raise LinernotesError("it is not an xlsx workbook, or has a password. Save it again as xlsx or CSV")
    with zipfile.ZipFile(path) as archive:
        _check_size(
            sum(entry.file_size for entry in archive.infolist()), limits.MAX_TABLE_BYTES, "unpacked bytes"
        )
    with pd.ExcelFile(path, engine="openpyxl") as book:
        read = partial(pd.read_excel, book, header=None, dtype=object, keep_default_na=False)
        options = [
            (sheet, number, cells(row))
            for sheet in book.sheet_names
            for number, row in read(sheet, nrows=HEADER_ROWS).iterrows()
        ]
        if not options:
            raise LinernotesError("it is empty")
        sheet, number, header = max(options, key=lambda option: _header_rank(option[2], named))
        frame = read(sheet)
    _check_shape(*frame.shape)
    return _named(frame.iloc[number + 1 :], header, 1)


def _parquet(path: Path, named: set[str]) -> pd.DataFrame:
    from pyarrow import parquet

    metadata = parquet.read_metadata(path)
    _check_shape(metadata.num_rows, metadata.num_columns)
    frame = pd.read_parquet(path)
    frame = frame.reset_index(drop=frame.index.names == [None])
    return _named(frame, [str(name) for name in frame.columns], 1)
