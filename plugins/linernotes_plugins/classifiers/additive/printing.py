"""A scorecard as tables, for a terminal and for the report."""

from __future__ import annotations

import textwrap

import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.additive.scorecard import FORMULAS, LEVELS, POINTS, Scorecard

WIDTH = 110


def blocks(model: ln.Model) -> list[str | ln.Grid]:
    """Everything that is needed to score a track by hand."""
    tags, card = model.predictors[0]
    if not isinstance(card, Scorecard):
        raise ln.LinernotesError(
            f"This model's classifier is '{model.pipeline.classifier.name}', which has no scorecard. "
            "Train one with --pipeline glass-box."
        )
    names = [list(FORMULAS)[f].format(a=f"F{a + 1}", b=f"F{b + 1}") for f, a, b in card.terms]
    link = "their softmax gives" if card.task == "multiclass" else "the sigmoid of each gives"
    ending = f"Add each tag's points to its start and divide by {POINTS}; {link} the probabilities."
    first = (
        "Turn each feature into a level from -2 to 2, in a straight line between the values below and flat "
        "beyond them. Equal values share the mean of their levels, and a missing value takes the median."
    )
    if (card.below == card.above).all() and not card.bends.any():
        legend = "; ".join(f"{k} = {name}" for k, name in enumerate(names, 1))
        text = f"Each numbered term earns its value times the points below. {ending} The terms: {legend}."
        rows = [(tag, int(start), *row.tolist()) for tag, start, row in zip(tags, card.start, card.above.T)]
        points = ln.Grid(("Tag", "Start", *map(str, range(1, len(names) + 1))), rows)
    else:
        text = (
            "Each term earns its value less its bend, times the first number when it is under the bend and "
            f"the second when it is over. {ending}"
        )
        cells = [
            (name, f"{bend:g}", *(f"{low}/{high}" for low, high in zip(below, above)))
            for name, bend, below, above in zip(names, card.bends, card.below, card.above)
        ]
        points = ln.Grid(("Term", "Bend", *tags), [("Start", "", *map(str, card.start)), *cells])
    return [first, _features(model, card), text, points]


def page(model: ln.Model) -> str:
    """The scorecard of a glass-box model as plain text."""
    return "\n\n".join(
        textwrap.fill(block, WIDTH) if isinstance(block, str) else _aligned(block) for block in blocks(model)
    )


def _features(model: ln.Model, card: Scorecard) -> ln.Grid:
    centre, spread = model.feature_units
    rows = []
    for number, (j, knots) in enumerate(zip(np.flatnonzero(model.weights)[card.used], card.knots), 1):
        feature, values = model.features[j], centre[j] + knots * spread[j] / model.weights[j]
        # Digits below the column's own precision are rounding noise from scaling.
        values = np.round(values, 3 - int(np.floor(np.log10(np.ptp(values) or 1))))
        name = (feature.formula or feature.name) + (f" ({feature.unit})" if feature.unit else "")
        rows.append((f"F{number} {name}", *(f"{value + 0:g}" for value in values)))
    return ln.Grid(("Feature", *(f"{level:g}" for level in LEVELS)), rows)


def _aligned(grid: ln.Grid) -> str:
    rows = [[c if c.isprintable() else ascii(c) for c in row] for row in (grid.header, *grid.cells())]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join(
        " ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )
