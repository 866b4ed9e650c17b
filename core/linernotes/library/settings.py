"""What may be written into audio files, and how sure a tag must be."""

from linernotes.errors import LinernotesError, unknown

WRITABLE = ("genre", "mood", "grouping")
MIN_SCORE = 0.6


def check_settings(field: str, min_score: float) -> str:
    """The field's own name. Settings that cannot work are refused."""
    name = field.strip().casefold().removesuffix("s")
    if name not in WRITABLE:
        raise unknown("field to write", field, WRITABLE)
    if not 0 <= min_score <= 1:
        raise LinernotesError(f"The least score to write must be from 0 to 1, not {min_score:g}.")
    return name
