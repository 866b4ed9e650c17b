"""The weighted graph of a sequence of notes, and the ten measures of its shape."""

from __future__ import annotations

import numpy as np

import linernotes as ln

# Name, description, and what a high and a low value sound like.
MEASURES = (
    ("assortativity", "Whether well-connected notes lead to other well-connected notes",
     "a core of notes that lead to one another", "a few central notes with many outliers"),
    ("mean_degree", "How many different notes a note leads to, on average",
     "notes that move in many directions", "notes that move along fixed paths"),
    ("max_degree", "How many different notes the best-connected note leads to",
     "a central note that many others return to", "no central note"),
    ("min_degree", "How many different notes the least-connected note leads to",
     "no note heard only in passing", "notes heard only in passing"),
    ("betweenness", "How often a note lies on the shortest way between two others, on average",
     "notes reached only through others", "notes reached directly, or not at all"),
    ("clustering", "How often two notes that share a neighbour also follow each other",
     "pitch circling among a few notes", "pitch that seldom circles back"),
    ("path_length", "How many moves it takes to get from one note to another, on average",
     "long chains of notes", "notes that are all a move or two apart"),
    ("degree_deviation", "How much the notes differ in their number of neighbours",
     "a few notes dominating the movement", "movement shared evenly among notes"),
    ("motifs_3", "The number of connected groups of three notes",
     "many different three-note figures", "few three-note figures"),
    ("motifs_4", "The number of connected groups of four notes",
     "many different four-note figures", "few four-note figures"),
)  # fmt: skip


def transitions(notes: ln.Array, word: int = 1, step: int = 1) -> tuple[ln.Array, ln.Array]:
    """The distinct words of `word` notes, read every `step` notes, and how often each two are neighbours.

    The counts are symmetric, and a word that follows itself adds nothing.
    """
    if len(notes) < word:
        return np.zeros((0, word)), np.zeros((0, 0), int)
    read = np.lib.stride_tricks.sliding_window_view(notes, word)[::step]
    # One number for each word, a byte for each note: sorting rows is much slower.
    _, first, order = np.unique(2 * read @ 256.0 ** np.arange(word)[::-1], True, True)
    size = len(first)
    counts = np.bincount(order[:-1] * size + order[1:], minlength=size * size).reshape(size, size)
    np.fill_diagonal(counts, 0)
    return read[first], counts + counts.T


def measures(weights: ln.Array, thresholds: int) -> ln.Array:
    """Thresholds 0 to `thresholds` by the ten measures. Threshold t keeps the edges heavier than t.

    Every node stays, weights only decide which edges do, and a measure that is undefined is 0.
    """
    result = np.zeros((thresholds + 1, len(MEASURES)))
    # The graph changes only at a threshold that is some edge's weight.
    levels = np.unique(weights)[:-1]
    levels = levels[levels <= thresholds]
    if len(levels):
        rows = min(thresholds + 1, weights.max())
        distinct = _measure((weights > levels[:, None, None]).astype(np.float64))
        result[:rows] = distinct[np.searchsorted(levels, np.arange(rows), side="right") - 1]
    return result


def _measure(graphs: ln.Array) -> ln.Array:
    """The measures of a stack of 0/1 adjacency matrices, each with at least one edge."""
    size = graphs.shape[1]
    degree, walks = graphs.sum(axis=2), graphs @ graphs
    shared = walks * graphs
    ends, squares, cubes = ((degree**power).sum(axis=1) for power in (1, 2, 3))
    products = np.einsum("gi,gij,gj->g", degree, graphs, degree)
    corners = shared.sum(axis=2) / 2
    triangles, forks = corners.sum(axis=1) / 3, (squares - ends) / 2
    pairs, length = _paths(graphs)

    # Copies of each four-node pattern, induced or not. With the factors in `fours`, every connected set
    # of four nodes counts exactly once, whichever pattern it induces.
    paths = (products - 2 * squares + ends) / 2 - 3 * triangles
    stars = (cubes - 3 * squares + 2 * ends) / 6
    paws = (corners * (degree - 2)).sum(axis=1)
    cycles = ((walks**2).sum(axis=(1, 2)) - 2 * squares + ends) / 8
    diamonds = (shared * (shared - 1)).sum(axis=(1, 2)) / 4
    cliques = np.array([_cliques(g, s) if some else 0 for g, s, some in zip(graphs, shared, diamonds >= 6)])
    fours = paths + stars - 2 * paws - 3 * cycles + 4 * diamonds - 6 * cliques
    return np.stack(
        [
            _ratio(ends * products - squares**2, ends * cubes - squares**2),
            ends / size,
            degree.max(axis=1),
            degree.min(axis=1),
            # A shortest path of d edges passes through d - 1 nodes, whichever path it is.
            (length - pairs) / max(1, size * (size - 1) * (size - 2)),
            _ratio(3 * triangles, forks),
            length / pairs,
            degree.std(axis=1),
            forks - 2 * triangles,
            fours,
        ],
        axis=1,
    )


def _paths(graphs: ln.Array) -> tuple[ln.Array, ln.Array]:
    """The number of ordered pairs of nodes that are connected, and the sum of their distances."""
    size = graphs.shape[1]
    distance = np.where(graphs > 0, np.int16(1), np.int16(size))
    for via in range(size):
        np.minimum(distance, distance[:, :, via, None] + distance[:, None, via], out=distance)
    connected = (distance < size) & ~np.eye(size, dtype=bool)
    return connected.sum(axis=(1, 2)), (distance * connected).sum(axis=(1, 2))


def _cliques(graph: ln.Array, shared: ln.Array) -> float:
    """Complete groups of four: two linked nodes whose common neighbours are linked too."""
    one, other = np.nonzero(shared > 1)
    common = graph[one] * graph[other]
    return float((common @ graph * common).sum() / 24)


def _ratio(above: ln.Array, below: ln.Array) -> ln.Array:
    return np.divide(above, below, out=np.zeros_like(above), where=below != 0)
