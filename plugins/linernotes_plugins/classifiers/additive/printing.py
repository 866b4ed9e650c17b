"""A scorecard as tables, for a terminal and for the report."""

from __future__ import annotations

import textwrap

import numpy as np

import linernotes as ln
from linernotes_plugins.classifiers.additive.scorecard import FORMULAS, LEVELS, POINTS, Scorecard

# The characters that fit across a printed page.
WIDTH = 110


def blocks(model: ln.Model) -> list[str | ln.Grid]:
    """Return everything that is needed to score a track by hand."""
    found: list[str | ln.Grid] = [
        "Turn each feature into a level from -2 to 2, in a straight line between the values below and flat "
        "beyond them. Equal values share the mean of their levels, and a missing value takes the median."
    ]
    for tags, card in model.predictors:
        if not isinstance(card, Scorecard):
            raise ln.LinernotesError(
                f"This model's classifier is '{model.pipeline.classifier.name}', which has no scorecard. "
                "Train one with --pipeline glass-box."
            )
        if len(model.predictors) > 1:
            found.append(f"The scorecard of {', '.join(map(_printable, tags))}:")
        found += [_features(model, card), *_points(model, tags, card)]
    return found if model.predictors else ["No label varied, so this model has no terms."]


def _points(model: ln.Model, tags: tuple[str, ...], card: Scorecard) -> tuple[str, ln.Grid]:
    """Return the rule for adding up, and its table."""
    names = [list(FORMULAS)[f].format(a=f"F{a + 1}", b=f"F{b + 1}") for f, a, b in card.terms]
    start, below, above = card.start.tolist(), card.below.tolist(), card.above.tolist()
    link = "their softmax gives" if card.task.exclusive else "the sigmoid of each gives"
    ending = f"Add each tag's points to its start and divide by {POINTS}; {link} the probabilities."
    if card.task.numeric:
        centre, spread = (each[[model.tags.index(tag) for tag in tags]] for each in model.target_units)
        [start], below, above = (
            _in_units(points, spread / POINTS, shift)
            for points, shift in ((card.start[None], centre), (card.below, 0), (card.above, 0))
        )
        ending = "Add these to the start to get each target's value, in its own units."
    if below == above and not card.bends.any():
        legend = "; ".join(f"{k} = {name}" for k, name in enumerate(names, 1))
        text = f"Each numbered term earns its value times the points below. {ending} The terms: {legend}."
        header = ("Target" if card.task.numeric else "Tag", "Start", *map(str, range(1, len(names) + 1)))
        return text, ln.Grid(header, list(zip(tags, start, *above)))
    text = (
        "Each term earns its value less its bend, times the first number when it is under the bend and "
        f"the second when it is over. {ending}"
    )
    cells = [
        (name, f"{bend:g}", *(f"{low}/{high}" for low, high in zip(lows, highs)))
        for name, bend, lows, highs in zip(names, card.bends, below, above)
    ]
    return text, ln.Grid(("Term", "Bend", *tags), [("Start", "", *map(str, start)), *cells])


def _in_units(points: ln.Array, worth: ln.Array, shift: ln.Array | float) -> list[list[str]]:
    """Write rows of points as values, with decimals enough for three digits of one point's `worth`."""
    decimals = np.maximum(2 - np.floor(np.log10(worth)), 0).astype(int)
    return [[f"{value:.{own}f}" for value, own in zip(row, decimals)] for row in points * worth + shift]


def _printable(text: str) -> str:
    return text if text.isprintable() else ascii(text)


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
    rows = [list(map(_printable, row)) for row in (grid.header, *grid.cells())]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join(
        " ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )
