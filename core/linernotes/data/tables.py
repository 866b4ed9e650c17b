"""Reading CSV, TSV, xlsx and Parquet files into frames in which labels stay the text that was written."""

import csv
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from linernotes.base import limits
from linernotes.base.errors import LinernotesError, describe, some
from linernotes.data.cells import cells
from linernotes.data.columns import LABELS, plain
from linernotes.data.escaping import unescaped
from linernotes.data.headers import HEADER_ROWS, check_shape, check_size, header_rank, is_text, with_header

PLAYLISTS = (".m3u", ".m3u8", ".pls", ".xspf", ".wpl", ".cue", ".xml", ".nml")


def read_table(
    path: str | Path,
    *,
    text: Collection[str] = (),
    encoding: str | None = None,
    note: Callable[[str], None] = lambda _: None,
) -> pd.DataFrame:
    """The table without its blank rows, indexed by row number. `text` names more columns to keep as text."""
    path, named = Path(path), {plain(name) for name in text}
    try:
        if not path.is_file():
            raise LinernotesError("there is no such file")
        if (suffix := path.suffix.lower()) in PLAYLISTS:
            raise LinernotesError("it is a playlist, not a table. Export it as text or CSV, with its labels")
        check_size(path.stat().st_size, limits.MAX_TABLE_BYTES, "bytes")
        # Made absolute, a name cannot be taken for an address.
        if suffix in (".xlsx", ".xlsm"):
            from linernotes.data.workbooks import read_workbook

            frame = read_workbook(path.absolute(), named, note)
        else:
            frame = _parquet(path.absolute()) if suffix == ".parquet" else _delimited(path, named, encoding)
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
            filled[~filled] = [cell != "" for cell in cells(frame[name][~filled])]
    if not filled.any():
        raise LinernotesError(f"Cannot read {path}: it has no rows below its header.")
    return frame if filled.all() else frame[filled]


def _delimited(path: Path, named: set[str], encoding: str | None) -> pd.DataFrame:
    with path.open("rb") as raw:
        encoding = encoding or json.detect_encoding(raw.read(4))
    with path.open(encoding=encoding) as file:

        def below(number: int) -> Iterable[str]:
            file.seek(0)
            return islice(iter(file.readline, ""), number, None)

        options = [
            (number, separator, [cell.strip().strip('"') for cell in line.split(separator)])
            for number, line in enumerate(islice(below(0), HEADER_ROWS))
            for separator in ",;\t|"
            if not re.fullmatch(r"sep=.\s*", line)
        ]
        if not options:
            raise LinernotesError("it is empty")
        number, separator, _ = max(options, key=lambda o: (header_rank(o[2], named), -o[0], len(o[2])))
        if next(iter(below(0))).startswith(("#EXTM3U", "[playlist]")):
            raise LinernotesError("it is a playlist, not a table")
        widths = [line.count(separator) + 1 if line.strip() else 0 for line in below(number)]
        check_shape(len(widths), max(widths), path)
        # Players write a quote in a title as it is. Where every line is a whole row, no quote has a job to
        # do.
        literal = separator == "\t" and len(set(widths) - {0}) == 1
        dialect = {"delimiter": separator, "skipinitialspace": True}
        if not literal and any('"' in line for line in below(number)):
            _refuse_open_quote(lambda skip: below(number + skip), dialect, widths, number)
        header = next(csv.reader(below(number), **dialect))  # type: ignore[arg-type]
        columns = range(max(*widths, len(header)))
        frame = pd.read_csv(
            file,
            names=columns,
            dtype={j: str for j in columns if j >= len(header) or is_text(header[j], named)},
            quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            low_memory=False,
            **dialect,
        )

    def restored(cell: object) -> object:
        if literal and isinstance(cell, str) and re.fullmatch(r'"([^"]|"")*"\s*', cell):
            cell = cell.rstrip()[1:-1].replace('""', '"')
        return unescaped(cell) if isinstance(cell, str) else cell

    for j in frame.select_dtypes(exclude=["number", "bool"]):
        frame[j] = frame[j].map(restored)
    header, frame.index = list(map(unescaped, header)), frame.index + number + 2
    last = next((plain(name) for name in reversed(header) if name.strip()), "")
    return with_header(frame, header, tail=separator != "," and last in LABELS | named)


def _refuse_open_quote(
    lines: Callable[[int], Iterable[str]], dialect: dict[str, object], widths: Sequence[int], title_rows: int
) -> None:
    """A cell may hold several lines, but not lines that are rows, and it must end where its quote does."""
    rows, start = csv.reader(lines(0), **dialect), 0  # type: ignore[arg-type]
    try:
        spans = []
        for _ in rows:
            spans += [(start, rows.line_num)] * (rows.line_num > start + 1)
            start = rows.line_num
        for start, end in spans:
            whole = widths[start:end].count(widths[0])
            if whole > 1 and 2 * whole > end - start:
                raise csv.Error
        # Only the rows of several lines are held to the letter of the format.
        ends, spanned = dict(spans), enumerate(lines(0))
        for start, line in spanned:
            if start in ends:
                more = (rest for _, rest in islice(spanned, ends[start] - start - 1))
                list(csv.reader([line, *more], strict=True, **dialect))  # type: ignore[arg-type]
    except csv.Error:
        raise LinernotesError(
            f"a quote that opens in line {title_rows + start + 1} is not closed there, and would swallow the "
            'next rows. Remove it, or put the cell in quotes and double its own, as in """Untitled"'
        ) from None


def _parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    metadata = parquet.read_metadata(path)
    check_shape(metadata.num_rows, metadata.num_columns, path)
    frame = pd.read_parquet(path)
    frame = frame.reset_index(drop=frame.index.names == [None])
    frame.index = frame.index + 1
    return with_header(frame, [str(name) for name in frame.columns])
