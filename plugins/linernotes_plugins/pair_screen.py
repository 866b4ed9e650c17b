"""Screening every pair of columns at once for a product that follows some targets."""

import numpy as np

import linernotes as ln


def pair_strengths(x: ln.Array, targets: ln.Array, *, pooled: bool = False) -> ln.Array:
    """Return the score statistic of each product of two columns, as columns by columns.

    `x` and `targets` (labels, or a model's errors) are centred. The diagonal is for the squares. Without a
    link, a statistic is about chi-squared with one degree of freedom. A pair is judged by the target that it
    follows best, or with `pooled` by all the targets together.
    """
    squares = np.square(x)

    def variance(squared: ln.Array) -> ln.Array:
        # The targets' own sizes set it, or one odd track with a rare tag would pass for evidence.
        return (squares * squared[:, None]).T @ squares + 1e-9

    scores = (np.square((x * target[:, None]).T @ x) for target in targets.T)
    if pooled:
        return np.asarray(sum(scores)) / variance(np.square(targets).sum(axis=1))
    strengths = np.zeros((x.shape[1],) * 2)
    for score, target in zip(scores, targets.T):
        strengths = np.maximum(strengths, score / variance(np.square(target)))
    return strengths


def strongest_pairs(strengths: ln.Array, count: int, above: float = -np.inf) -> ln.Array:
    """Return at most `count` pairs of different columns, as pairs by 2, the strongest first."""
    pairs = np.column_stack(np.triu_indices(len(strengths), 1))
    own = strengths[pairs[:, 0], pairs[:, 1]]
    order = np.argsort(-own, kind="stable")[:count]
    return pairs[order[own[order] > above]]
