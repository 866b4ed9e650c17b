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
        table = self._table()
        rated = dict(zip(map(os.path.realpath, table.paths), table.values))
        unrated = np.full(len(table.columns), np.nan)
        values = np.array([rated.get(os.path.realpath(path), unrated) for path in train.paths])
        return self._learn(train.items, values, table.columns, train.tracks, train.groups, context)

    def train(
        self, *, group: str | None = None, encoding: str | None = None, **options: Unpack[ln.RunOptions]
    ) -> Rater:
        """A model of the whole table, for the extractor `perceptual`. Files that fail are left out."""
        if problem := self.missing():
            raise ln.LinernotesError(f"The perceptual model {problem}")
        table = self._table(group=group, encoding=encoding)
        heard = ln.prepare(self, table.paths, **options)
        failures = {name: each.error for name, each in zip(table.names, heard) if each.error}
        for name, cause in failures.items():
            logging.getLogger("linernotes").warning("Left out %s: %s", name, cause)
        used = [i for i, each in enumerate(heard) if not each.error and np.isfinite(table.values[i]).any()]
        if not used:
            raise ln.LinernotesError("No rated file could be analysed. Check the paths, or give --audio DIR.")
        fingerprints = [heard[i].fingerprint for i in used]
        names = [table.groups[i] for i in used] if table.groups else []
        rater, _ = self._learn(
            [heard[i].item for i in used],
            table.values[used],
            table.columns,
            np.arange(len(used)),
            ln.merge_groups(len(used), names, fingerprints),
            ln.Context(runtime=ln.Runtime(**options)),
        )
        return attrs.evolve(
            rater,
            seen=ln.Seen(frozenset(fingerprints), frozenset(names) - {""}),
            analysis={
                **rater.analysis,
                "grouping": table.grouping or "identical audio",
                "failures": failures,
            },
        )

    def _table(self, **reading: Any) -> ln.Ratings:
        return ln.Ratings.load(self.ratings, audio=self.audio or None, columns=self.columns, **reading)

    def _learn(
        self,
        items: Sequence[ln.Item],
        values: ln.Array,
        columns: tuple[str, ...],
        tracks: ln.Array,
        groups: ln.Array,
        context: ln.Context,
    ) -> tuple[Rater, ln.Array]:
        known = np.isfinite(values)
        rated: ln.Array = known.sum(axis=1) > 0
        rows = ln.Rows(y=known.astype(np.int8), tags=columns, task="multilabel", tracks=tracks, groups=groups)
        folds = [(fit[rated[fit]], held) for fit, held in rows.folds(self.networks, context.seed)]
        if not folds or min(len(fit) for fit, _ in folds) < MIN_TRACKS:
            raise ln.LinernotesError(
                f"{self.ratings} rates {len(set(tracks[rated]))} of the training tracks (groups: "
                f"{len(set(groups[rated]))}), too few to train on some groups and test on others. "
                "Rate more artists' tracks, and check that the table's paths name the same files."
            )
        masked = np.ma.masked_invalid(values)
        centre, spread = masked.mean(axis=0).filled(0), masked.std(axis=0).filled(0)
        targets = (values - centre) / np.where(spread > 0, spread, 1)
        tasks = [
            ([items[i]["clips"] for i in fit], targets[fit], (context.seed + k) % 2**31)
            for k, (fit, _) in enumerate(folds)
        ]
        networks = tuple(context.runtime.map(partial(_train, self), tasks, "Training"))
        held_out = np.empty(values.shape, np.float32)
        for weights, (_, held) in zip(networks, folds):
            held_out[held] = Rater(columns, centre, spread, (weights,)).encode([items[i] for i in held])
        scores = {name: agreement(*pair) for name, *pair in zip(columns, values.T, held_out.T)}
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


def agreement(ratings: ln.Array, predicted: ln.Array) -> dict[str, Any]:
    """Pearson's correlation and the share of variance explained; None where the ratings do not vary."""
    known = np.isfinite(ratings)
    true, guess = ratings[known], predicted[known].astype(np.float64)
    varied = len(true) > 2 and np.ptp(true) > 0 and np.ptp(guess) > 0
    return {
        "rated": len(true),
        "correlation": float(np.corrcoef(true, guess)[0, 1]) if varied else None,
        "r2": float(1 - np.square(true - guess).mean() / true.var()) if varied else None,
    }


def score_grid(scores: dict[str, dict[str, Any]]) -> ln.Grid:
    rows = [(name, score["rated"], score["correlation"], score["r2"]) for name, score in scores.items()]
    return ln.Grid(
        ("Rating", "Rated", "Correlation", "R²"), rows, "Each network on the groups that it left out."
    )
