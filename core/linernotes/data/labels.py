"""From cells of text to a 0/1 matrix of tracks by tags."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from linernotes import limits
from linernotes.errors import LinernotesError, some
from linernotes.interfaces.rows import Array


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", " ").split())


def folded(text: str) -> str:
    """What two spellings of one name have in common."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def split_tags(cell: str) -> list[str]:
    return [tag for tag in map(tidy, cell.split(";")) if tag]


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
