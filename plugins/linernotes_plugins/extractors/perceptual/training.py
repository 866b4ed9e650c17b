"""Training the perceptual model: once from a table of ratings, or afresh on each fold's training rows."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Unpack

import attrs
import numpy as np
from attrs.validators import ge, gt, le

import linernotes as ln
from linernotes_plugins.extractors.perceptual.rater import FILE, MAX_NETWORKS, Rater, Weights, clips
from linernotes_plugins.extractors.perceptual.ratings import load_ratings

# BatchNorm needs two rows.
MIN_TRACKS = 2


@attrs.frozen(kw_only=True)
class PerceptualRefit(ln.LearnedExtractor):
    """The perceptual network, trained again in every fold on the ratings of the training tracks alone.

    `ratings` is a table with a path column, relative to it or to `audio`; `columns` picks among its
    ratings. Each of the `networks` leaves out another part of the groups, and is scored on it. `width` is
    the number of channels in the first block.
    """

    name: ClassVar[str] = "perceptual-refit"
    requires: ClassVar[tuple[str, ...]] = ("torch", "safetensors")
    extra: ClassVar[str] = "torch"
    files: ClassVar[tuple[str, ...]] = ("ratings", "audio")
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    ratings: str = attrs.field(default="", converter=str)
    audio: str = attrs.field(default="", converter=str)
    columns: tuple[str, ...] = ()
    networks: int = attrs.field(default=3, validator=[ge(2), le(MAX_NETWORKS)])
    width: int = attrs.field(default=8, validator=[ge(1), le(256)])
    epochs: int = attrs.field(default=12, validator=ge(1))
    learning_rate: float = attrs.field(default=0.003, validator=[gt(0), le(1)])
    device: str = "auto"

    def prepare(self, audio: ln.Audio) -> ln.Item:
        return clips(audio)

    def cache_key(self) -> Any:
        """A comparison that resumes must notice new ratings. A trained model no longer needs the table."""
        if not self.ratings:
            raise ln.LinernotesError(
                f"The extractor '{self.name}' needs a table of ratings. Add --set {self.name}.ratings=FILE."
            )
        return os.path.isfile(self.ratings) and os.stat(self.ratings).st_mtime_ns

    def fit(self, train: ln.Prepared, context: ln.Context) -> Rater:
        return self.fit_encode(train, context)[0]

    def fit_encode(self, train: ln.Prepared, context: ln.Context) -> tuple[Rater, ln.Array]:
        """The training rows get held-out predictions: a network's own would echo ratings it has learned."""
        data = load_ratings(self.ratings, self.columns, self.audio)
        rated = dict(zip(map(os.path.realpath, data.paths), data.y))
        unrated = np.full(len(data.tags), np.nan)
        y = np.array([rated.get(os.path.realpath(path), unrated) for path in train.paths])
        return self._learn(attrs.evolve(train, y=y, tags=data.tags, task=data.task), context)

    def train(
        self, *, group: str | None = None, encoding: str | None = None, **options: Unpack[ln.RunOptions]
    ) -> Rater:
        """A model of the whole table, for the extractor `perceptual`. Files that fail are left out."""
        if problem := self.missing():
            raise ln.LinernotesError(f"The perceptual model {problem}")
        data = load_ratings(self.ratings, self.columns, self.audio, group=group, encoding=encoding)
        for name, cause in data.missing.items():
            logging.getLogger("linernotes").warning("Left out %s: %s", name, cause)
        found = ln.FeatureSet.extract(data, [self], **options)
        data = data.take([i for i, name in enumerate(data.names) if name not in found.failures])
        rows = ln.Prepared(
            y=data.y,
            tags=data.tags,
            task=data.task,
            tracks=found.tracks,
            groups=ln.merge_groups(len(data), data.groups, found.fingerprints),
            items=found.items[0],
            paths=found.paths,
        )
        rater, _ = self._learn(rows, ln.Context(runtime=ln.Runtime(**options)))
        facts = {
            "grouping": data.grouping or "identical audio",
            "failures": {**data.missing, **found.failures},
        }
        seen = ln.Seen(frozenset(found.fingerprints), frozenset(data.groups) - {""})
        return attrs.evolve(rater, seen=seen, analysis={**rater.analysis, **facts})

    def _learn(self, rows: ln.Prepared, context: ln.Context) -> tuple[Rater, ln.Array]:
        """`rows.y` holds the ratings in their own units, with NaN for a gap."""
        items, columns, tracks, groups = rows.items, rows.tags, rows.tracks, rows.groups
        rated: ln.Array = np.isfinite(rows.y).sum(axis=1) > 0
        folds = [(fit[rated[fit]], held) for fit, held in rows.folds(self.networks, context.seed)]
        if not folds or min(len(fit) for fit, _ in folds) < MIN_TRACKS:
            raise ln.LinernotesError(
                f"{self.ratings} rates {len(set(tracks[rated]))} of the training tracks (groups: "
                f"{len(set(groups[rated]))}), too few to train on some groups and test on others. "
                "Rate more artists' tracks, and check that the table's paths name the same files."
            )
        centre, spread = rows.task.standardise(rows.y)
        targets = (rows.y - centre) / spread
        tasks = [
            ([items[i]["clips"] for i in fit], targets[fit], (context.seed + k) % 2**31)
            for k, (fit, _) in enumerate(folds)
        ]
        networks = tuple(context.runtime.map(partial(_train, self), tasks, "Training"))
        held_out = np.empty(rows.y.shape, np.float32)
        for weights, (_, held) in zip(networks, folds):
            held_out[held] = Rater(columns, centre, spread, (weights,)).encode([items[i] for i in held])
        scores = _scores(rows, held_out)
        found = [score["correlation"] for score in scores.values() if score["correlation"] is not None]
        summary = f"Learned {len(columns)} ratings from {len(set(tracks[rated])):,} tracks"
        summary += f"; their mean correlation on held-out groups is {np.mean(found):.2f}." if found else "."
        analysis = {"summary": summary, "scores": scores}
        return Rater(columns, centre, spread, networks, analysis=analysis), held_out

    def load(self, folder: Path) -> Rater:
        return Rater.read(folder / FILE)

    def sections(self, model: ln.Model) -> Sequence[ln.Section]:
        found = model.analysis[self.name]
        return [ln.Section("Predicted ratings", [found["summary"], score_grid(found["scores"])])]


def _train(settings: PerceptualRefit, task: tuple[list[ln.Array], ln.Array, int]) -> Weights:
    from linernotes_plugins.extractors.perceptual.network import train_network

    tracks, targets, seed = task
    return train_network(
        tracks,
        targets,
        width=settings.width,
        epochs=settings.epochs,
        learning_rate=settings.learning_rate,
        device=settings.device,
        seed=seed,
    )


def _scores(rows: ln.Rows, predicted: ln.Array) -> dict[str, dict[str, Any]]:
    """For each rating, Pearson's correlation and R² over the tracks; None where it does not vary."""
    y, predicted = (ln.pooled(each.astype(np.float64), rows.tracks) for each in (rows.y, predicted))
    found = rows.task.by_tag(y, predicted, rows.task.decide(predicted), np.ones((1, len(y))))
    correlations, r2 = (
        [v if np.isfinite(v) else None for v in found[key][0].tolist()] for key in ("pearson", "r2")
    )
    counts = np.isfinite(y).sum(axis=0).tolist()
    return {
        name: {"rated": counts[j], "correlation": correlations[j], "r2": r2[j]}
        for j, name in enumerate(rows.tags)
    }


def score_grid(scores: dict[str, dict[str, Any]]) -> ln.Grid:
    rows = [(name, score["rated"], score["correlation"], score["r2"]) for name, score in scores.items()]
    return ln.Grid(
        ("Rating", "Rated", "Correlation", "R²"), rows, "Each network on the groups that it left out."
    )
