"""Finding the sets that overlap, without comparing every pair."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from linernotes.base.arrays import Array

# A mark that more tracks than this have says nothing of any two of them. It also bounds the work.
COMMON = 100
BLOCK = 500


def overlaps(sets: Sequence[Array], *, least: int, share: float) -> Iterator[tuple[int, int]]:
    """The pairs of sets with `least` marks in common, which are also `share` of the smaller set."""
    sizes = np.array([len(marks) for marks in sets])
    by_mark = _index(sets, sizes)
    by_track = by_mark.T.tocsr()
    for start in range(0, len(sets), BLOCK):
        shared = by_track[start : start + BLOCK] @ by_mark
        enough = np.flatnonzero(shared.data >= least)
        rows, columns = start + np.searchsorted(shared.indptr, enough, "right") - 1, shared.indices[enough]
        found = (rows < columns) & (shared.data[enough] >= share * np.minimum(sizes[rows], sizes[columns]))
        yield from zip(rows[found].tolist(), columns[found].tolist())


def _index(sets: Sequence[Array], sizes: Array) -> sparse.csr_array:
    """A 0/1 matrix of marks by tracks, for the marks that a few tracks have."""
    entries = np.empty(sizes.sum(), np.uint64)
    for track, (marks, end) in enumerate(zip(sets, sizes.cumsum())):
        entries[end - len(marks) : end] = marks.astype(np.uint64) << 32 | track
    entries.sort()
    counts, tracks = [], []
    # In pieces, because a large library has a hundred million entries.
    for piece in np.split(entries, np.searchsorted(entries, np.arange(1, 64, dtype=np.uint64) << 58)):
        count = np.unique(piece >> 32, return_counts=True)[1]
        useful = (count > 1) & (count <= COMMON)
        counts.append(count[useful].astype(np.uint8))
        tracks.append(piece[np.repeat(useful, count)].astype(np.int32))
    del entries, piece
    members = np.concatenate(tracks)
    starts = np.concatenate([np.zeros(1, np.uint8), *counts]).cumsum(dtype=np.int32)
    ones = np.ones(len(members), np.int16)
    return sparse.csr_array((ones, members, starts), shape=(len(starts) - 1, len(sets)))
