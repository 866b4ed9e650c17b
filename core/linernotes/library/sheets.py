"""Writing rows as CSV, Parquet, xlsx and ARFF. Each writer takes the rows as they come."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

from linernotes.base.errors import LinernotesError
from linernotes.data.escaping import escaped

# Each column's name, and whether it holds str, float or bool. A cell without a value is None or NaN.
Columns: TypeAlias = Mapping[str, type]
Cells: TypeAlias = Iterable[Sequence[Any]]

XLSX_ROWS = 1_048_576
PARQUET_GROUP_CELLS = 500_000


def write_csv(path: Path, columns: Columns, rows: Cells) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows(
            [escaped(cell) if isinstance(cell, str) else None if cell != cell else cell for cell in row]
            for row in chain([list(columns)], rows)
        )


def write_parquet(path: Path, columns: Columns, rows: Cells) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    types = {str: pa.string(), float: pa.float64(), bool: pa.bool_()}
    schema, rows = pa.schema([(name, types[kind]) for name, kind in columns.items()]), iter(rows)
    with path.open("wb") as file, parquet.ParquetWriter(file, schema) as writer:
        while batch := list(islice(rows, 1 + PARQUET_GROUP_CELLS // len(columns))):
            arrays = [
                pa.array(list(map(_unicode, cells)) if kind is str else cells, types[kind])
                for kind, cells in zip(columns.values(), zip(*batch))
            ]
            writer.write_table(pa.table(arrays, schema=schema))


def write_xlsx(path: Path, columns: Columns, rows: Cells) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Tags")
    sheet.freeze_panes = "B2"

    def text(value: str) -> Any:
        # XML cannot hold control characters, so the format spells them out.
        spelled = re.sub("[\0-\b\v-\x1f\ufffe\uffff]", lambda m: f"_x{ord(m[0]):04X}_", _unicode(value))
        cell = WriteOnlyCell(sheet, spelled)
        cell.data_type, cell.quotePrefix = "s", escaped(value) != value
        return cell

    try:
        for number, row in enumerate(chain([list(columns)], rows)):
            if number == XLSX_ROWS:
                raise LinernotesError(f"A sheet holds {XLSX_ROWS:,} rows at most. Write .csv or .parquet.")
            sheet.append([(text(cell) if cell else None) if isinstance(cell, str) else cell for cell in row])
    finally:
        # Saving is also what removes openpyxl's own temporary file.
        book.save(packed := io.BytesIO())
    # If openpyxl met a full disk itself, it would leave its archive open, to fail again at exit.
    path.write_bytes(packed.getbuffer())


def write_arff(path: Path, columns: Columns, rows: Cells) -> None:
    def quoted(text: str) -> str:
        text = re.sub(r"[\\'\"%]", r"\\\g<0>", _unicode(text))
        return "'" + text.translate({9: r"\t", 10: r"\n", 13: r"\r"}) + "'"

    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("@relation linernotes\n\n")
        for name, kind in columns.items():
            file.write(f"@attribute {quoted(name)} {'string' if kind is str else 'numeric'}\n")
        file.write("\n@data\n")
        for row in rows:
            cells = (quoted(c) if isinstance(c, str) else str(c) if math.isfinite(c) else "?" for c in row)
            file.write(",".join(cells) + "\n")


def _unicode(text: str) -> str:
    """The bytes of a file name that are not UTF-8 are spelled out."""
    return text.encode(errors="backslashreplace").decode()
