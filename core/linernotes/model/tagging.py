"""Tagging in small batches, so that memory does not grow with the number of files."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import islice
from typing import Any

import attrs
import numpy as np

from linernotes.base.arrays import Array, Item, pooled
from linernotes.base.errors import LinernotesError
from linernotes.explain.reasons import explained
from linernotes.explain.track import Windows
from linernotes.extraction.analysis import Analysis
from linernotes.extraction.feature_set import FeatureSet
from linernotes.extraction.inputs import Files, Inputs, Reading, sources
from linernotes.extraction.layout import Layout
from linernotes.extraction.loop import analyse_files
from linernotes.model.locating import windows
from linernotes.model.tagged import Tagged
from linernotes.model.trained import Trained
from linernotes.workers.runtime import Runtime

# Files are scored this many at a time, and rows that need no analysis eight times as many.
BATCH = 64
WINDOW_SECONDS = 15


@attrs.frozen(eq=False, slots=False)
class Tagger:
    """A model, and what is asked of it. `min_score` and `precision` override its own thresholds."""

    model: Trained
    explain: bool = False
    timeline: bool = False
    min_score: float | None = None
    precision: float | None = None

    def __attrs_post_init__(self) -> None:
        if self.min_score is not None and not 0 <= self.min_score <= 1:
            raise LinernotesError(f"The least score to accept must be from 0 to 1, not {self.min_score:g}.")
        if self.precision is not None and not 0 < self.precision < 1:
            raise LinernotesError(
                f"The precision is a share between 0 and 1, such as 0.9; not {self.precision:g}."
            )
        if None not in (self.min_score, self.precision):
            raise LinernotesError("--min-score and --precision both say what to accept. Give one of them.")
        if self.precision is not None and self.model.fitted.acceptance.fixed is not None:
            raise LinernotesError(
                "This model is too old to know its precision. Train it again, or give --min-score."
            )
        if self.model.task.numeric and (self.min_score, self.precision) != (None, None):
            raise LinernotesError("--min-score and --precision are for tags, and this model gives numbers.")

    @cached_property
    def layout(self) -> Layout:
        if not self.model.pipeline.extractors:
            raise LinernotesError(
                "This model was trained on a feature table, so it tags tables with its columns, not audio."
            )
        return Layout(self.model.pipeline.extractors)

    @cached_property
    def _wanted(self) -> list[str]:
        return [feature.name for feature in self.model.features[: self.model.fitted.columns.inputs]]

    @cached_property
    def _places(self) -> list[int]:
        """The place of each of the model's inputs among its extractors' columns."""
        offered = {feature.name: j for j, feature in enumerate(self.layout.features())}
        return [offered[name] for name in self._wanted]

    def stream(self, inputs: Inputs | FeatureSet, reading: Reading, runtime: Runtime) -> Iterator[Tagged]:
        if isinstance(inputs, FeatureSet):
            own = (
                None if self.timeline else inputs.select(self.layout.extractors, self.model.pipeline.segment)
            )
            yield from (
                self._of_features(own, runtime)
                if own
                else self._of_files(Files(inputs.paths, inputs.names), runtime)
            )
            return
        reading = attrs.evolve(reading, tags=self.model.tags)
        for source in sources(inputs, reading, self._wanted or ["(learned from audio)"]):
            yield from (
                self._of_files(source, runtime) if isinstance(source, Files) else self._of_table(*source)
            )

    def of_analyses(self, found: Sequence[Analysis], runtime: Runtime | None = None) -> list[Tagged]:
        scored: Iterator[Tagged] = iter(())
        if good := [each for each in found if not each.error]:
            x, items, tracks = self.layout.rows(good)
            paths = [each.path for each in good]
            heard = self._windows(paths, runtime)
            scored = iter(self._results(paths, x[:, self._places], items, tracks, heard))
        return [
            Tagged(path=each.path, error=each.error)
            if each.error
            else attrs.evolve(next(scored), analysed=_heard(each))
            for each in found
        ]

    def _of_features(self, features: FeatureSet, runtime: Runtime) -> Iterator[Tagged]:
        for start in range(0, len(features), 8 * BATCH):
            part = features.take(range(start, min(start + 8 * BATCH, len(features))))
            heard = self._windows(part.paths, runtime)
            results = self._results(part.names, part.x[:, self._places], part.items, part.tracks, heard)
            yield from (attrs.evolve(result, file=path) for result, path in zip(results, part.paths))

    def _of_table(self, names: Sequence[str], table: Array) -> Iterator[Tagged]:
        if self.timeline or self.model.fitted.columns.encoders or self.model.pipeline.segment:
            raise LinernotesError(
                f"{'A timeline' if self.timeline else 'This model'} needs audio, not a feature table."
            )
        for start in range(0, len(table), 8 * BATCH):
            x = table[start : start + 8 * BATCH]
            for result, row in zip(
                self._results(names[start : start + 8 * BATCH], x, (), np.arange(len(x))), x
            ):
                yield (
                    result
                    if np.isfinite(row).any()
                    else Tagged(path=result.path, error="every feature is missing")
                )

    def _of_files(self, files: Files, runtime: Runtime) -> Iterator[Tagged]:
        tasks, segment = self.layout.tasks, self.model.pipeline.segment
        total = files.count() if runtime.progress else 0
        with closing(analyse_files(files, total, tasks, segment, runtime)) as analysed:
            while batch := list(islice(analysed, BATCH)):
                results = self.of_analyses([found for _, found in batch], runtime)
                if self.timeline:
                    good, quiet = (
                        [(r.path, r.path) for r in results if not r.error],
                        attrs.evolve(runtime, progress=False),
                    )
                    timelines = dict(analyse_files(good, 0, tasks, segment, quiet, WINDOW_SECONDS))
                    results = [r if r.error else self._with_timeline(r, timelines[r.path]) for r in results]
                yield from (attrs.evolve(r, path=name, file=r.path) for (name, _), r in zip(batch, results))

    def _with_timeline(self, result: Tagged, found: Analysis) -> Tagged:
        if found.error:
            return Tagged(path=result.path, error=found.error)
        scored = Tagger(self.model).of_analyses([each for *_, each in found.windows])
        timeline = [
            {"start": round(start, 2), "end": round(end, 2)}
            | (
                {"values": each.values or {}}
                if self.model.task.numeric
                else {"tags": each.tags, "scores": each.scores}
            )
            | ({"error": each.error} if each.error else {})
            for (start, end, _), each in zip(found.windows, scored)
        ]
        return attrs.evolve(result, timeline=timeline)

    def _windows(self, paths: Sequence[str], runtime: Runtime | None) -> list[Windows | None]:
        def columns(found: Sequence[Analysis]) -> tuple[Array, Array, Array]:
            x, items, tracks = self.layout.rows(found)
            return *self.model.fitted.columns.compute(x[:, self._places], items), tracks

        if not (self.explain and runtime):
            return []
        return windows(paths, self.layout.tasks, self.model.pipeline.segment, runtime, columns)

    def _results(
        self,
        names: Sequence[str],
        x: Array,
        items: Sequence[Sequence[Item]],
        tracks: Array,
        heard: Sequence[Windows | None] = (),
    ) -> list[Tagged]:
        model, fitted = self.model, self.model.fitted
        values, scaled = fitted.columns.compute(x, items)
        predicted = pooled(fitted.predict_scaled(scaled), tracks)
        distances = model.memory.distances(pooled(scaled, tracks))
        unfamiliar = (distances.min(axis=1) > model.memory.reach).tolist()
        answers = map(self._values, predicted) if model.task.numeric else self._tags(predicted, unfamiliar)
        results = [
            Tagged(path=name, unfamiliar=strange, target=model.target, **answer)
            for name, strange, answer in zip(names, unfamiliar, answers)
        ]
        if self.min_score is not None:
            results = [attrs.evolve(each, accepted=each.scoring(self.min_score)) for each in results]
        if not self.explain:
            return results
        # Where no tag is given, the closest one is explained.
        wanted = [list(each.values or each.tags or islice(each.scores, 1)) for each in results]
        reasons = explained(model, wanted, values, scaled, tracks, distances, heard or [None] * len(names))
        return [attrs.evolve(result, **own) for result, own in zip(results, reasons)]

    def _values(self, row: Array) -> dict[str, Any]:
        ends = np.column_stack([row - self.model.fitted.half_widths, row + self.model.fitted.half_widths])
        return {
            "values": dict(zip(self.model.tags, row.tolist())),
            "intervals": dict(zip(self.model.tags, ends.tolist())),
        }

    def _tags(self, proba: Array, unfamiliar: Sequence[bool]) -> Iterator[dict[str, Any]]:
        tags, fitted = self.model.tags, self.model.fitted
        chosen = self.model.task.decide(proba, fitted.thresholds)
        accepted = chosen & (proba >= fitted.acceptance.thresholds(self.precision))
        for row, given, safe, strange in zip(proba, chosen, accepted, unfamiliar):
            order = np.argsort(-row, kind="stable").tolist()
            yield {
                "tags": [tags[j] for j in order if given[j]],
                "scores": {tags[j]: float(row[j]) for j in order},
                "accepted": [tags[j] for j in order if safe[j] and not strange],
            }


def _heard(found: Analysis) -> str:
    excerpts = f"{found.excerpts} evenly spaced excerpts of 30 s, out of {found.seconds / 60:.0f} minutes"
    return "; ".join(filter(None, [excerpts * bool(found.excerpts), found.damage]))
