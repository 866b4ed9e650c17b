"""Keeping text in a CSV file from running as a spreadsheet's formula, in a way that reading undoes."""

import re

# Where the separator is a semicolon, a spreadsheet starts a new cell after each one.
_FORMULA = r"(?='*\s*[-=+@])"
_BARE, _ESCAPED = re.compile(f"(^|;){_FORMULA}"), re.compile(f"(^|;)'{_FORMULA}")


def escaped(text: str) -> str:
    return _BARE.sub(r"\1'", text)


def unescaped(text: str) -> str:
    return _ESCAPED.sub(r"\1", text) if "'" in text else text
