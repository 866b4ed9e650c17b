"""Cut-downs and re-encodings of one recording, as far as their features show them."""

from collections.abc import Iterator

import numpy as np

from linernotes.base.arrays import Array
from linernotes.data.grouping import merge_groups

NEIGHBOURS = 20
# Rows of fewer finely graded columns are alike by chance.
LEAST_COLUMNS = 10
# Two tracks are versions if they are far closer to each other than to their neighbours: so close that only
# this share of tracks would have such a twin by chance. The ratio of the distances stays within these bounds.
CHANCE, RATIOS = 0.005, (0.25, 0.6)
# Past the first number of tracks, each is compared with a few sets of about the second number of like ones.
ALL_PAIRS, LEAF, TREES = 4000, 400, 2


def versions(x: Array, marks: Array) -> list[tuple[int, int]]:
    """Pairs of rows of `x` that link the versions of each recording. `marks` is 0/1, rows by tags."""
    count, k = len(x), min(NEIGHBOURS, len(x) // 3)
    sample = np.sort(np.nan_to_num(x[:: 1 + count // 256]), axis=0)
    fine = np.flatnonzero((np.diff(sample, axis=0) > 0).sum(axis=0) >= min(20, count // 3))
    if k < 2 or len(fine) < LEAST_COLUMNS:
        return []
    # Ranks give every column the same say.
    ranks = np.empty((len(fine), count), np.float32)
    for row, j in zip(ranks, fine):
        row[:] = np.searchsorted(sample[:, j], np.nan_to_num(x[:, j])) - len(sample) / 2
    z, rng = np.ascontiguousarray(ranks.T), np.random.default_rng(0)
    pairs: list[tuple[int, int]] = []
    for _ in range(1 if count <= ALL_PAIRS else TREES):
        for rows in _leaves(z, np.arange(count), count if count <= ALL_PAIRS else 2 * LEAF, rng):
            pairs += map(tuple, rows[_twins(z[rows], k)].tolist())
    sets = merge_groups(count, pairs=pairs)
    sizes, shares = np.bincount(sets), marks / np.maximum(marks.sum(axis=0), 1)
    # Many tracks that are all alike, or most of a tag's, are a kind of sound and no one recording.
    kinds = {s for s in np.flatnonzero(sizes > 3) if sizes[s] > k or shares[sets == s].sum(0).max() > 0.5}
    return [(a, b) for a, b in pairs if sets[a] not in kinds]


def _leaves(z: Array, rows: Array, size: int, rng: np.random.Generator) -> Iterator[Array]:
    """Halve the rows, each time along the line between two of them, until the parts are small."""
    if len(rows) <= size:
        yield rows
        return
    a, b = z[rng.choice(rows, 2, replace=False)]
    for half in np.array_split(rows[np.argsort(z[rows] @ (a - b), kind="stable")], 2):
        yield from _leaves(z, half, size, rng)


def _twins(z: Array, k: int) -> Array:
    squares = np.einsum("ij,ij->i", z, z)
    squared = np.maximum(squares[:, None] + squares - 2 * z @ z.T, 1e-6)
    # A row is its own nearest, so column k is its k-th neighbour.
    near, far = np.sort(np.partition(squared, k)[:, : k + 1])[:, [k // 2, k]].T
    # The number of neighbours grows as the distance to the power of the features' true dimension.
    root = np.median(np.log(far / near)) / 2 / np.log(k / (k // 2))
    reach = far * np.clip((CHANCE / k) ** root, *RATIOS) ** 2
    a, b = np.nonzero(squared < reach[:, None])
    return np.column_stack([a, b])[(a < b) & (squared[a, b] < reach[b])]
