"""Centring and standardising columns, and turning their importances into weights."""

import numpy as np

import linernotes as ln

# Means and correlations settle long before this many rows.
SAMPLE_ROWS = 10_000


def thinned(x: ln.Array, rows: int = SAMPLE_ROWS) -> ln.Array:
    """Return at most `rows` evenly spaced rows."""
    return x[:: -(-len(x) // rows)]


def centred(x: ln.Array) -> ln.Array:
    return x - x.mean(axis=0, dtype=np.float64)


def standardised(x: ln.Array) -> ln.Array:
    """Give each column a mean of 0 and a deviation of 1, so that a rare tag counts like a common one."""
    return (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-6)


def floored_weights(importance: ln.Array, floor: float) -> ln.Array:
    """Return weights from `floor`, for no importance, to 1 for the highest."""
    return floor + (1 - floor) * (importance / importance.max() if importance.any() else importance + 1)
