"""A table of results as labels: the rows that a person corrected or ticked, and which are a fair sample."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from linernotes.base.arrays import Array
from linernotes.base.errors import LinernotesError
from linernotes.data.cells import cells, numbers
from linernotes.data.columns import find
from linernotes.data.labels import folded, not_known, split_tags
from linernotes.data.targets import NO

OWN = ("checked", "accepted", "guess", "unfamiliar", "analysed", "error", "reasons")
OWN_STARTS = ("score: ", "guess: ", "low: ", "high: ")
# Ticked rows were picked for the model's doubt if their ranks by score lie this many standard errors off.
PICKED = 2.5


def model_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that only a table of results has; none for any other table."""
    columns = list(frame.columns)
    of_tags = find(columns, "tags") and (find(columns, "guess") or _starting(frame, "score: "))
    if not (of_tags or _starting(frame, "guess: ")):
        return []
    return _starting(frame, *OWN_STARTS) + [column for column in columns if folded(column) in OWN]


def _starting(frame: pd.DataFrame, *starts: str) -> list[str]:
    return [column for column in frame.columns if folded(column).startswith(starts)]


def answer_columns(frame: pd.DataFrame) -> list[str]:
    """Where a table of results has the model's answers, for a person to correct."""
    columns = list(frame.columns)
    values = [find(columns, column[7:]) for column in _starting(frame, "guess: ")]
    return list(filter(None, values or [find(columns, "tags")]))


def reviewed(frame: pd.DataFrame, targets: Sequence[str], separator: str | None) -> tuple[Array, Array]:
    """Which rows are labels, and which of them are a fair sample of the table's music."""
    columns = list(frame.columns)
    if wrong := set(targets) & set(model_columns(frame)):
        raise LinernotesError(f"The column '{wrong.pop()}' is a model's, and a guess is no label.")
    ticks = cells(frame[column]) if (column := find(columns, "checked")) else [""] * len(frame)
    ticked = np.array([folded(cell) not in ("", *NO) and not not_known(cell) for cell in ticks], bool)
    scored = _starting(frame, "score: ")
    scores = np.column_stack([*numbers(frame, scored).values(), np.full(len(frame), np.nan)])
    if guesses := [guess for target in targets if (guess := find(columns, f"guess: {target}"))]:
        given, guessed = (np.column_stack(list(numbers(frame, own).values())) for own in (targets, guesses))
        corrected = (~np.isclose(given, guessed, rtol=1e-6) & ~np.isnan(given)).any(axis=1)
        answered = ~np.isnan(guessed).all(axis=1)
    else:
        answers = [set(map(folded, split_tags(cell, separator))) for cell in cells(frame[targets[0]])]
        if column := find(columns, "guess"):
            said = [set(map(folded, split_tags(cell))) for cell in cells(frame[column])]
            corrected = np.array([own != guess and bool(own) for own, guess in zip(answers, said)], bool)
        else:
            corrected = _against_scores(answers, [folded(column[7:]) for column in scored], scores[:, :-1])
        answered = ~np.isnan(scores).all(axis=1) | (not scored)
    labelled = ticked | corrected
    if not labelled.any() or (labelled[answered].all() and not corrected[answered].all()):
        return labelled, labelled
    doubt = pd.Series(np.fmax.reduce(scores, axis=1)).rank(pct=True).to_numpy()
    # Corrections outside the ticked rows were picked for being wrong. Among them, they show a sample checked.
    sample = ticked & answered
    error = np.sqrt((1 - sample.sum() / max(answered.sum(), 1)) / 12 / max(sample.sum(), 1))
    picked = (
        corrected[sample].all() or abs(doubt[sample].mean() - 0.5 - 0.5 / answered.sum()) > PICKED * error
    )
    # Ticks on the right rows alone, with the wrong ones corrected but not ticked, would make a perfect score.
    picked |= (corrected & answered).any() and not corrected[sample].any()
    return labelled, sample & (not picked)


def _against_scores(answers: Sequence[set[str]], tags: Sequence[str], scores: Array) -> Array:
    """Without a `guess` column: whether a row's tags are ones that its scores cannot have given."""
    exclusive = np.allclose(np.nansum(scores, axis=1)[~np.isnan(scores).all(axis=1)], 1, atol=0.02)
    corrected = []
    for own, row in zip(answers, scores):
        given = np.array([tag in own for tag in tags], bool)
        if given.sum() < len(own) or np.isnan(row).all():
            corrected.append(bool(own))
        else:
            corrected.append(bool(own) and exclusive and (len(own) > 1 or row[given][0] < np.nanmax(row)))
    # With several tags to a track, each has a threshold of its own, so only a new tag is surely a person's.
    return np.array(corrected, bool)
