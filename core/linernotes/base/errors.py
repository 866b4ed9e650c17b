"""The errors that a user can cause and fix. The command line shows them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class LinernotesError(Exception):
    """Something asked of linernotes cannot be done; the message gives the cause and the remedy."""


class AudioError(LinernotesError):
    """One file cannot be analysed. A run over many files reports it and goes on."""


class ModelFileError(LinernotesError):
    """A model file is damaged, too large or from a newer release."""


class Cancelled(LinernotesError):
    """The run's `cancel` event was set."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> LinernotesError:
    """The error for a name that is not one of the valid ones."""
    names = list(valid)
    close = get_close_matches(name, names, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return LinernotesError(f"Unknown {kind} '{name}'.{hint} Valid: {some(names, 60) or 'none'}.")


def some(names: Iterable[object], limit: int = 5) -> str:
    """A list for a message, cut short when it is long."""
    items = [str(name) for name in names]
    more = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more


def counted(count: int, noun: str) -> str:
    """Such as "1 track" or "2,000 tracks"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def describe(error: BaseException) -> str:
    """The cause of an error in one line."""
    if isinstance(error, LinernotesError):
        return str(error)
    if isinstance(error, MemoryError):
        return "ran out of memory"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return f"{type(error).__name__}: {error}"
