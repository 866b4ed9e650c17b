"""A file as pieces of another file and a few bytes of its own: how an edit is made, and how it is undone."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from linernotes.audio.embedded.tags import Source, Splice

# Each piece is a span of the other file, or bytes in Base64.
Patch: TypeAlias = list[list[int] | str]

# Bytes are looked for in runs of this length, and this far from where the last run was.
RUN, REACH = 32, 2**12


def spliced(source: Source, splices: Iterable[Splice]) -> Iterator[bytes]:
    """The file's bytes with the splices made."""
    at = 0
    for start, end, data in _ordered(splices):
        yield from source.blocks((at, start))
        yield data
        at = end
    yield from source.blocks((at, source.size))


def reverse(source: Source, splices: Iterable[Splice]) -> Patch:
    """The patch that makes the file again from its spliced copy. It holds little but what was taken out."""
    patch: Patch = []
    at = shift = 0
    for splice in _ordered(splices):
        patch.append([at + shift, splice.start + shift])
        patch += _pieces(source[splice.start : splice.end], splice.data, splice.start + shift)
        at, shift = splice.end, shift + splice.growth
    return [*patch, [at + shift, source.size + shift]]


def patched(source: Source, patch: Patch) -> Iterator[bytes]:
    for piece in patch:
        yield from [b64decode(piece)] if isinstance(piece, str) else source.blocks((piece[0], piece[1]))


def _ordered(splices: Iterable[Splice]) -> Sequence[Splice]:
    return sorted(splices, key=lambda splice: (splice.start, splice.end))


def _pieces(old: bytes, new: bytes, offset: int) -> Patch:
    """`old` from runs of `new`, which lies at `offset`, so that a cover picture is not stored again."""
    pieces: Patch = []
    at = unmatched = place = 0
    while at + RUN <= len(old):
        if (found := new.find(old[at : at + RUN], max(place - REACH, 0), place + REACH)) < 0:
            at += RUN
            continue
        size = min(len(old) - at, len(new) - found, 2**20)
        differs = np.frombuffer(old, np.uint8, size, at) != np.frombuffer(new, np.uint8, size, found)
        size = int(differs.argmax()) or size
        pieces += [b64encode(old[unmatched:at]).decode(), [offset + found, offset + found + size]]
        at = unmatched = at + size
        place = found + size
    return list(filter(None, [*pieces, b64encode(old[unmatched:]).decode()]))
