"""From cells of text to a 0/1 matrix of tracks by tags."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from linernotes.base import limits
from linernotes.base.arrays import Array
from linernotes.base.errors import LinernotesError, some

# Soft hyphens, zero-width spaces, direction marks, fillers and byte order marks, as pasted text has them.
INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u2800\u3164\ufeff\uffa0]"
)
# These shape Persian words and emoji, so they stay inside a tag, though they make no other tag of it.
JOINERS = "\u200c\u200d\ufe0e\ufe0f"
# What a person or a spreadsheet, in any language, puts where the answer is not known.
NOT_KNOWN = re.compile(
    r"[?？]+|[-–—]+|#?[nN]/[aA]|#(N/[A-Z]|NV|Н/Д|[¡¿]?[A-ZÀ-ÞА-Я][A-ZÀ-ÞА-Я/0_]+[!?])|Err:5\d\d"
)
# From this many tags that read as lists of other tags, a comma is more likely a separator than a letter.
LISTS = 3


def tidy(text: str) -> str:
    """The text as its owner sees it."""
    if not text.isascii():
        text = INVISIBLE.sub("", unicodedata.normalize("NFC", text))
        text = " ".join(word.lstrip(JOINERS).rstrip(JOINERS[:2]) for word in text.split())
    return " ".join(text.replace("\0", " ").split())


def folded(text: str) -> str:
    """What two spellings of one name have in common."""
    return tidy(re.sub(f"[{JOINERS}]", "", unicodedata.normalize("NFKC", text))).casefold()


def split_tags(cell: str, separator: str | None = None) -> list[str]:
    """A cell's tags. A semicolon always separates them, as it does in the fields of a file."""
    parts = (
        part for piece in cell.split(";") if not not_known(piece) for part in piece.split(separator or ";")
    )
    return [tag for tag in map(tidy, parts) if tag and not not_known(tag)]


def not_known(cell: str) -> bool:
    return bool(NOT_KNOWN.fullmatch(tidy(cell)))


def check_separator(tags: Sequence[str], note: Callable[[str], None]) -> None:
    """Refuse tags that are plainly lists of one another, and mention those that may be."""
    for mark, name in ((",", "comma"), ("|", "bar"), ("/", "slash")):
        parts = [{folded(part) for part in tag.split(mark)} for tag in tags]
        uses = Counter(part for own in parts for part in own)
        lists = [tag for tag, own in zip(tags, parts) if len(own) > 1 and all(uses[part] > 1 for part in own)]
        remedy = f'If the {name} separates tags, give --separator "{mark}"; if not, --separator ";".'
        # Compound genres such as Pop/Rock are common, so a slash proves nothing.
        if len(lists) >= LISTS and mark != "/":
            raise LinernotesError(f"Labels such as '{lists[0]}' look like lists of tags. {remedy}")
        if lists:
            note(f"'{lists[0]}' is read as one tag. {remedy}")


def tag_matrix(rows: Sequence[Iterable[str]], note: Callable[[str], None]) -> tuple[Array, tuple[str, ...]]:
    """The matrix and its tags. Spellings that differ only in letter case become their commonest one."""
    spellings: dict[str, Counter[str]] = {}
    for tag, count in Counter(tag for row in rows for tag in row).items():
        spellings.setdefault(folded(tag), Counter())[tag] = count
    if len(spellings) > limits.MAX_TAGS:
        raise LinernotesError(
            f"The labels hold {len(spellings):,} different tags, and the limit is {limits.MAX_TAGS:,}. "
            "Does --target name the right column?"
        )
    variants = [spellings[key] for key in sorted(spellings)]
    tags = tuple(min(counts, key=lambda tag: (-counts[tag], tag)) for counts in variants)
    if merged := [
        f"{' / '.join(counts)} as '{tag}'" for tag, counts in zip(tags, variants) if len(counts) > 1
    ]:
        note(f"Spellings were merged into one tag: {some(merged)}.")
    position = {spelling: j for j, counts in enumerate(variants) for spelling in counts}
    y = np.zeros((len(rows), len(tags)), np.int8)
    for i, row in enumerate(rows):
        y[i, [position[tag] for tag in row]] = 1
    return y, tags
