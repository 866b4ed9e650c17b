"""Tagging in small batches, so that memory does not grow with the number of files."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

import attrs
import numpy as np

from linernotes.audio.signal import Audio
from linernotes.errors import LinernotesError
from linernotes.evaluation.metrics import decide, pooled
from linernotes.features.analysis import Heard, analyse
from linernotes.features.extraction import hear
from linernotes.interfaces.rows import Array, Item
from linernotes.pipeline.material import Layout
from linernotes.pipeline.model import Inputs, Model
from linernotes.tagging.inputs import FeatureRows, Files, Reading, sources
from linernotes.tagging.tagged import Tagged
from linernotes.workers.runtime import Runtime

BATCH = 64


@attrs.frozen(eq=False)
class Scorer:
    """A model, with the place of each of its inputs among its extractors' columns."""

    model: Model
    layout: Layout
    places: list[int]

    @classmethod
    def of(cls, model: Model) -> "Scorer":
        if not model.pipeline.extractors:
            raise LinernotesError(
                "This model was trained on a feature table, so it tags tables with its columns, not audio."
            )
        layout, columns = Layout(model.pipeline.extractors), model.stages.columns
        offered = {feature.name: j for j, feature in enumerate(layout.features())}
        return cls(model, layout, [offered[feature.name] for feature in columns.features[: columns.inputs]])

    def results(self, heard: Sequence[Heard], explain: bool) -> list[Tagged]:
        good = [each for each in heard if not each.error]
        scored: Iterator[Tagged] = iter(())
        if good:
            x, items, tracks = self.layout.rows(good)
            scored = iter(
                _results(self.model, [h.path for h in good], x[:, self.places], items, tracks, explain)
            )
        return [
            Tagged(path=h.path, error=h.error)
            if h.error
            else attrs.evolve(next(scored), analysed=_analysed(h))
            for h in heard
        ]


def stream(
    model: Model, inputs: Inputs, reading: Reading, explain: bool, timeline: bool, runtime: Runtime
) -> Iterator[Tagged]:
    columns = model.stages.columns
    wanted = [feature.name for feature in columns.features[: columns.inputs]]
    for source in sources(inputs, attrs.evolve(reading, tags=model.tags), wanted or ["(learned from audio)"]):
        if isinstance(source, Files):
            yield from _files(Scorer.of(model), source, explain, timeline, runtime)
        else:
            yield from _rows(model, source, explain, timeline)


def score_audio(model: Model, audio: Audio) -> Array:
    scorer = Scorer.of(model)
    [result] = scorer.results([analyse(audio, scorer.layout.tasks, model.pipeline.segment)], explain=False)
    return np.array([result.scores[tag] for tag in model.tags])


def _rows(model: Model, rows: FeatureRows, explain: bool, timeline: bool) -> Iterator[Tagged]:
    if timeline or model.stages.columns.encoders or model.pipeline.segment:
        raise LinernotesError(
            f"{'A timeline' if timeline else 'This model'} needs audio, not a feature table."
        )
    for start in range(0, len(rows.x), 8 * BATCH):
        x, names = rows.x[start : start + 8 * BATCH], rows.names[start : start + 8 * BATCH]
        for result, row in zip(_results(model, names, x, (), np.arange(len(x)), explain), x):
            known = np.isfinite(row).any()
            yield result if known else Tagged(path=result.path, error="every feature is missing")


def _files(scorer: Scorer, files: Files, explain: bool, timeline: bool, runtime: Runtime) -> Iterator[Tagged]:
    names: deque[str] = deque()

    def paths() -> Iterator[str]:
        for name, path in files:
            names.append(name)
            yield path

    total = files.count() if runtime.progress else 0
    heard = hear(paths(), total, scorer.layout.tasks, scorer.model.pipeline.segment, runtime)
    while batch := list(islice(heard, BATCH)):
        results = scorer.results(batch, explain)
        if timeline:
            from linernotes.tagging.timeline import with_timelines

            results = with_timelines(scorer, results, runtime)
        yield from (attrs.evolve(result, path=names.popleft(), file=result.path) for result in results)


def _results(
    model: Model,
    names: Sequence[str],
    x: Array,
    items: Sequence[Sequence[Item]],
    tracks: Array,
    explain: bool,
) -> list[Tagged]:
    values, scaled = model.stages.columns.compute(x, items)
    proba = pooled(model.stages.predict_scaled(scaled), tracks)
    chosen = decide(proba, model.task, model.stages.thresholds)
    distances = model.memory.distances(pooled(scaled, tracks))
    results = []
    for name, row, given, nearest in zip(names, proba, chosen, distances.min(axis=1)):
        order = np.argsort(-row, kind="stable").tolist()
        results.append(
            Tagged(
                path=name,
                target=model.target,
                tags=[model.tags[j] for j in order if given[j]],
                scores={model.tags[j]: float(row[j]) for j in order},
                unfamiliar=bool(nearest > model.memory.reach),
            )
        )
    if explain:
        from linernotes.explain.reasons import explained

        return explained(model, results, values, scaled, tracks, distances)
    return results


def _analysed(heard: Heard) -> str:
    excerpts = f"{heard.excerpts} evenly spaced excerpts of 30 s, out of {heard.seconds / 60:.0f} minutes"
    return "; ".join(filter(None, [excerpts * bool(heard.excerpts), heard.damage]))
