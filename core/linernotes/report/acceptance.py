"""What a model accepts, how well that did on held-out tracks, and what would let it accept more."""

import math

import numpy as np

from linernotes.base.errors import counted, some
from linernotes.base.section import Grid, Section
from linernotes.fitting.acceptance import least_tracks
from linernotes.model.trained import Trained

# Without thresholds, a score to suggest: one that takes in at least this share of the tracks.
SUGGESTED_SHARE = 0.5
LISTED_TAGS = 20


def acceptance_sections(model: Trained) -> list[Section]:
    acceptance, found = model.fitted.acceptance, model.evaluation
    if model.task.numeric or acceptance.fixed is not None:
        return []
    thresholds, nothing = acceptance.thresholds(), dict[str, int]()
    held = [found.per_tag[tag] if found else nothing for tag in model.tags]
    rows = [
        [tag, "never" if score == np.inf else f"{score:.2f}", own.get("accepted"), own.get("accepted_right")]
        for tag, score, own in zip(model.tags, thresholds, held)
        if len(model.tags) <= LISTED_TAGS or score < np.inf or own.get("accepted")
    ]
    about = (
        f"A tag is accepted, and stored by --write, from the score at which it is right at least "
        f"{acceptance.precision:.0%} of the time."
    )
    accepted, right = (sum(own.get(key, 0) for own in held) for key in ("accepted", "accepted_right"))
    if accepted:
        about += (
            f" Thresholds chosen without the held-out tracks accepted {counted(accepted, 'tag')} of theirs, "
            f"and {right / accepted:.0%} were right."
        )
    grid = Grid(["Tag", "Accepted from", "Held-out tracks accepted", "Of those, right"], rows)
    return [Section("What it accepts", [about, *[grid] * bool(rows), *advice(model)])]


def advice(model: Trained) -> list[str]:
    """Why the tags that are never accepted are not, and what more labels would help."""
    acceptance = model.fitted.acceptance
    if acceptance.fixed is not None:
        return []
    if not acceptance.tracks:
        return [
            "No tag is accepted, as there were no fair tracks to measure it on. Label some picked at random."
        ]
    needed = least_tracks(acceptance.precision, model.task, len(model.tags))
    scarce, confused = list[tuple[int, str]](), list[tuple[int, str]]()
    for j in np.flatnonzero(acceptance.thresholds() == np.inf).tolist():
        (scarce if (model.memory.y[:, j] == 1).sum() < 3 * needed else confused).append((j, model.tags[j]))
    sentences = []
    if scarce:
        sentences.append(
            f"Never accepted, for too few examples: {some((tag for _, tag in scarce), 10)}. "
            f"It takes about {needed} "
            "sure and right tracks by different artists to show that precision: label "
            f"{3 * needed} or more for each."
        )
    if confused:
        named = (f"{tag}{_mistaken_for(model, j)}" for j, tag in confused)
        sentences.append(
            "Never accepted, as even the highest scores are wrong too often: "
            f"{some(named, 10)}. Label tracks by new "
            "artists on both sides of that line, or merge tags that sound alike."
        )
    return sentences


def _mistaken_for(model: Trained, tag: int) -> str:
    if not (model.evaluation and model.evaluation.confusion):
        return ""
    wrong = np.array(model.evaluation.confusion)[:, tag] * (np.arange(len(model.tags)) != tag)
    return f" (often really {model.tags[wrong.argmax()]})" if wrong.any() else ""


def suggestion(model: Trained, scores: list[float]) -> tuple[float, str]:
    """A --min-score that takes in half of these best scores, and in words the precision to expect from it."""
    least = math.floor(100 * float(np.quantile(scores, 1 - SUGGESTED_SHARE))) / 100
    count, right = model.fitted.acceptance.counts(least).sum(axis=0)
    if not count:
        return least, "How often those are right was not measured"
    # Laplace's rule, as a few tracks that were all right do not promise 100%.
    return (
        least,
        f"Expect about {(right + 1) / (count + 2):.0%} of those to be right ({right} "
        f"of {count} were, out of fold)",
    )
