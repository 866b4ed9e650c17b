"""A table's cells as text, or as numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from linernotes.base.arrays import Array
from linernotes.base.errors import LinernotesError
from linernotes.data.labels import NOT_KNOWN

MISSING = ("", "na", "nan", "null", "none")
# Digits in groups of three, as thousands are written. With one mark, it could be a fraction too.
GROUPED = "[-+]?[1-9][0-9]{0,2}(?:[,.'’ \xa0\u202f][0-9]{3})+(?:[.,][0-9]+)?"
DECIMAL_COMMA = r"[-+]?\d+,\d+(e[-+]?\d+)?"


def text(value: Any) -> str:
    """A value as text without padding; empty where there is none."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return ";".join(map(text, value))
    if pd.isna(value):
        return ""
    return str(int(value) if isinstance(value, float | np.floating) and value.is_integer() else value)


def cells(column: pd.Series) -> list[str]:
    return [text(value) for value in column.tolist()]


def is_numeric(frame: pd.DataFrame, column: str) -> bool:
    """Whether most cells are numbers."""
    return (
        pd.to_numeric(frame[column].astype(str).str.replace(",", "."), errors="coerce").notna().mean() > 0.5
    )


def numbers(
    frame: pd.DataFrame,
    names: Sequence[str],
    *,
    required: bool = True,
    remedy: str = "Correct it, or name the feature columns with --features.",
) -> dict[str, Array]:
    """The columns as floats. Unless `required`, columns of words are left out."""
    written = {}
    for name in (name for name in names if not pd.api.types.is_numeric_dtype(frame[name])):
        words = pd.Series(cells(frame[name]), index=frame.index, dtype=str)
        unknown = words.str.lower().isin(MISSING) | words.map(lambda cell: bool(NOT_KNOWN.fullmatch(cell)))
        written[name] = words.str.lower().replace({"true": "1", "false": "0"}).mask(unknown)
    # A table has decimal commas if one of its numbers can be read in no other way.
    commas = any(
        (w.str.fullmatch(DECIMAL_COMMA, na=False) & ~w.str.fullmatch(GROUPED, na=False)).any()
        for w in written.values()
    )
    found = {}
    for name in names:
        if (words := written.get(name)) is None:
            found[name] = pointed = frame[name].to_numpy(np.float64, na_value=np.nan)
        else:
            values = pd.to_numeric(
                (words.str.replace(",", ".") if commas else words).str.replace("−", "-"), "coerce"
            )
            if (wrong := words[values.isna() & words.notna()]).size:
                _refuse_words(
                    name, wrong, frame[name], remedy * bool(required or wrong.size < values.notna().sum())
                )
                continue
            found[name] = values.to_numpy(np.float64, na_value=np.nan)
            pointed = found[name][~words.str.contains(",", na=False).to_numpy(bool)]
        if commas:
            _refuse_points(name, pointed)
    return found


def _refuse_words(name: str, wrong: pd.Series, column: pd.Series, remedy: str) -> None:
    if (grouped := wrong[wrong.str.fullmatch(GROUPED)]).size:
        raise LinernotesError(
            f"In the column '{name}', row {grouped.index[0]} has {grouped.iloc[0]}, "
            "in which a mark could be for "
            "decimals or for thousands. Save the numbers with a decimal point and no thousands separator."
        )
    if remedy:
        raise LinernotesError(
            f"The column '{name}' should hold numbers, but row {wrong.index[0]} has "
            f"'{column[wrong.index[0]]}'. " + remedy
        )


def _refuse_points(name: str, pointed: Array) -> None:
    """In a table with decimal commas, 1.500 is likely a thousand and a half."""
    parts = np.abs(pointed[np.isfinite(pointed) & (pointed != pointed.round())])
    if parts.size and ((parts > 1) & (parts < 1000) & (parts == parts.round(3))).all():
        raise LinernotesError(
            f"The table has decimal commas, so in the column '{name}' the point of {parts[0]:.3f} could mark "
            "thousands. Save the numbers with one kind of decimal mark and no thousands separator."
        )
