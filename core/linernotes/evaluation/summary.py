"""From the folds' outcomes to an evaluation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from linernotes.data.grouping import NO_GROUPS
from linernotes.errors import some
from linernotes.evaluation.metrics import areas, decide, f1_scores, known_mean, measures
from linernotes.evaluation.partitions import Partition
from linernotes.evaluation.results import Evaluation
from linernotes.evaluation.runs import Outcome
from linernotes.interfaces.rows import Array
from linernotes.pipeline.corpus import Corpus

DRAWS = 400
Z = 1.959964


def summarise(
    corpus: Corpus, parts: Sequence[Partition], outcomes: Sequence[Outcome], grouping: str
) -> Evaluation:
    data = corpus.data
    drawn = bootstrap(corpus, parts, outcomes)
    means = {
        name: known_mean(values, 0) for name, values in drawn.items() if not np.isnan(values[:, 0]).all()
    }
    intervals = {name: interval(values).clip(0, 1).tolist() for name, values in means.items()}
    tested = np.concatenate([part.test for part in parts])
    y, proba, chosen = (
        data.y[tested],
        *(np.vstack([getattr(o, k) for o in outcomes]) for k in ("proba", "chosen")),
    )
    if "accuracy" in means:
        # Resampling shows no doubt at all when every track is right.
        low, high = _wilson(means["accuracy"][0], len(np.unique(tested)))
        intervals["accuracy"] = [min(low, intervals["accuracy"][0]), max(high, intervals["accuracy"][1])]
    guesses = [np.tile(data.y[part.train].mean(axis=0), (len(part.test), 1)) for part in parts]
    guessed = [measures(data.y[p.test], g, decide(g, data.task), data.task) for p, g in zip(parts, guesses)]
    scores = np.full(data.y.shape, np.nan)
    scores[tested] = proba
    per_tag = _per_tag(corpus, parts, outcomes, y, chosen)
    return Evaluation(
        task=data.task,
        tracks=len(data),
        metrics={name: float(values[0]) for name, values in means.items()},
        folds=[
            {"fold": part.name, "seed": part.seed, "train": len(part.train), "test": len(part.test)}
            | {name: _number(drawn[name][k, 0]) for name in means}
            for k, part in enumerate(parts)
        ],
        intervals=intervals,
        baseline={name: float(known_mean(np.array([g[name][0] for g in guessed]), 0)) for name in means},
        grouping=grouping,
        pipeline=corpus.pipeline.name,
        tags=list(data.tags),
        per_tag=per_tag,
        confusion=(y.T.astype(np.int64) @ chosen).tolist() if data.task == "multiclass" else None,
        calibration=_calibration(y, proba, chosen if data.task == "multiclass" else np.ones(y.shape, bool)),
        unlabelled=data.unlabelled,
        notes=_notes(corpus, per_tag),
        failures=dict(corpus.failures),
        scores=scores,
        names=data.names,
    )


def bootstrap(corpus: Corpus, parts: Sequence[Partition], outcomes: Sequence[Outcome]) -> dict[str, Array]:
    """Each metric as folds by draws. Draw 0 is the score; the rest give whole groups random weights."""
    draws = DRAWS if corpus.data.y.size < 500_000 else DRAWS // 4
    weights = np.random.default_rng(0).exponential(size=(draws + 1, corpus.groups.max() + 1))
    weights[0] = 1
    folds = [
        measures(
            corpus.data.y[p.test], o.proba, o.chosen, corpus.data.task, weights[:, corpus.groups[p.test]]
        )
        for p, o in zip(parts, outcomes)
    ]
    return {name: np.stack([fold[name] for fold in folds]) for name in folds[0]}


def interval(drawn: Array) -> Array:
    """The middle 95% of the draws, centred on the score: reweighting shifts F1 and PR-AUC in small folds."""
    return drawn[0] + np.quantile(drawn[1:] - drawn[1:].mean(), [0.025, 0.975])


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _wilson(share: float, count: int) -> tuple[float, float]:
    centre = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    half = Z * np.sqrt(share * (1 - share) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    return max(float(centre - half), 0.0), min(float(centre + half), 1.0)


def _per_tag(
    corpus: Corpus, parts: Sequence[Partition], outcomes: Sequence[Outcome], y: Array, chosen: Array
) -> dict[str, Any]:
    data = corpus.data
    by_fold = [areas(data.y[p.test], o.proba, np.ones((1, len(p.test)))) for p, o in zip(parts, outcomes)]
    roc, precision = known_mean(np.array(by_fold), 0)[:, 0]
    hits = (y * chosen).sum(axis=0)
    with np.errstate(invalid="ignore"):
        columns = {
            "precision": hits / chosen.sum(axis=0),
            "recall": hits / y.sum(axis=0),
            "f1": f1_scores(y, chosen, np.ones((1, len(y))))[0],
            "roc_auc": roc,
            "pr_auc": precision,
        }
    return {
        tag: {"tracks": int(data.y[:, j].sum()), "groups": len(np.unique(corpus.groups[data.y[:, j] == 1]))}
        | {name: _number(values[j]) for name, values in columns.items()}
        for j, tag in enumerate(data.tags)
    }


def _calibration(y: Array, proba: Array, counted: Array) -> list[dict[str, float]]:
    truth, stated = y[counted], proba[counted]
    bins = np.minimum((stated * 10).astype(int), 9)
    return [
        {
            "stated": float(stated[bins == k].mean()),
            "observed": float(truth[bins == k].mean()),
            "count": int((bins == k).sum()),
        }
        for k in np.unique(bins)
    ]


def _notes(corpus: Corpus, per_tag: dict[str, Any]) -> list[str]:
    data = corpus.data
    notes = [] if any(data.groups) or data.folds or data.split else [NO_GROUPS]
    if lonely := [tag for tag, found in per_tag.items() if found["groups"] == 1]:
        notes.append(
            f"All the tracks of {some(lonely)} are in one group, so it cannot be measured how well "
            f"{'that tag carries' if len(lonely) == 1 else 'those tags carry'} over to other music."
        )
    if few := [tag for tag, found in per_tag.items() if found["tracks"] < 5 and tag not in lonely]:
        notes.append(f"Too few tracks to measure reliably: {some(few)}.")
    if untested := [tag for tag, found in per_tag.items() if found["roc_auc"] is None]:
        notes.append(
            f"No test part has tracks both with and without {some(untested)}, so the AUCs leave that out."
        )
    return notes
