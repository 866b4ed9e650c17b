"""What may be written into audio files."""

import re
from collections.abc import Sequence

from linernotes.base.errors import LinernotesError, some, unknown

# Each field, and the words by which a target's name shows that it belongs there.
WRITABLE = {"genre": {"genre", "subgenre", "style"}, "mood": {"mood", "emotion"}, "grouping": {"grouping"}}


def check_field(field: str | None) -> str | None:
    """The field's own name. One that cannot be written is refused."""
    name = field and field.strip().casefold().removesuffix("s")
    if field is not None and name not in WRITABLE:
        raise unknown("field to write", field, WRITABLE)
    return name


def field_for(target: Sequence[str]) -> str:
    """The field for the tags of a model that was trained on these columns; `genre` if none was named."""
    names = [
        {word.lower().removesuffix("s") for word in re.findall("[A-Z]+[a-z]*|[a-z]+", name)}
        for name in target
    ]
    fitting = [field for field, words in WRITABLE.items() if all(words & name for name in names)]
    if target and len(fitting) != 1:
        raise LinernotesError(
            f"The model was trained on {some(target, 3)}, which is no field of a file. "
            f"Say where its tags go with --field: {some(WRITABLE)}."
        )
    return fitting[0]
