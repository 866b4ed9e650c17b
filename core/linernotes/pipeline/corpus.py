"""A dataset after extraction: its rows, its final groups, and the files that failed."""

import hashlib
import logging
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from linernotes.data.columns import written_by_extract
from linernotes.data.dataset import Dataset
from linernotes.data.grouping import merge_groups
from linernotes.errors import LinernotesError, some
from linernotes.features.analysis import Heard
from linernotes.features.extraction import hear
from linernotes.interfaces.extractor import BaseExtractor, Seen
from linernotes.interfaces.rows import Array, Feature
from linernotes.pipeline.material import Layout, Material
from linernotes.pipeline.pipeline import Pipeline
from linernotes.workers.runtime import Runtime

log = logging.getLogger("linernotes")


@attrs.frozen(kw_only=True, eq=False)
class Corpus:
    """`fingerprints` are of decoded audio, or of a table's rows. `groups` is a number for each track."""

    pipeline: Pipeline
    data: Dataset
    rows: Material
    fingerprints: tuple[str, ...]
    groups: Array
    failures: Mapping[str, str]

    def of_tracks(self, tracks: Array) -> Material:
        if len(tracks) == len(self.data):
            return self.rows
        return self.rows.take(np.flatnonzero(np.isin(self.rows.tracks, tracks)))

    def seen(self) -> Seen:
        """The music that a model fitted on this corpus has heard, through its extractors too."""
        seen = Seen(
            frozenset(self.fingerprints if self.data.paths else ()), frozenset(self.data.groups) - {""}
        )
        for extractor in self.pipeline.extractors:
            seen |= extractor.seen()
        return seen


def gather(pipelines: Sequence[Pipeline], data: Dataset, runtime: Runtime) -> list[Corpus]:
    """A corpus for each pipeline, all of the same tracks: a file that fails for one is left out for all."""
    failures = dict(data.missing)
    heard: list[list[Heard]] = []
    if data.x is None:
        heard = _hear_all(pipelines, data, runtime)
        errors = [next((h.error for h in track if h.error), "") for track in zip(*heard)]
        failures |= {name: error for name, error in zip(data.names, errors) if error}
        usable = [i for i, error in enumerate(errors) if not error]
        if not usable:
            raise LinernotesError(f"No file could be analysed. {data.names[0]}: {errors[0]}")
        data, heard = data.take(usable), [[results[i] for i in usable] for results in heard]
        for name, each in zip(data.names, heard[0]):
            if each.damage:
                log.warning("%s: %s; the rest is used.", name, each.damage)
        fingerprints = [each.fingerprint for each in heard[0]]
    else:
        fingerprints = row_fingerprints(data.x)
    for name, cause in failures.items():
        log.warning("Left out %s: %s", name, cause)
    data = _with_used_tags(data)
    groups = merge_groups(len(data), data.groups, fingerprints, data.names)
    corpora: list[Corpus] = []
    for position, pipeline in enumerate(pipelines):
        same = (
            c
            for c in corpora
            if (c.pipeline.extractors, c.pipeline.segment) == (pipeline.extractors, pipeline.segment)
        )
        if data.x is not None:
            pipeline, rows = _of_table(pipeline, data, data.x, groups)
        elif twin := next(same, None):
            rows = twin.rows
        else:
            rows = _of_audio(pipeline, data, heard[position], groups)
        corpora.append(
            Corpus(
                pipeline=pipeline,
                data=data,
                rows=rows,
                fingerprints=tuple(fingerprints),
                groups=groups,
                failures=failures,
            )
        )
    return corpora


def row_fingerprints(x: Array) -> list[str]:
    """Empty for rows of a few coarse columns: they are equal by chance, not by being one recording."""
    telling = sum(len(np.unique(column[:200])) > 20 for column in x.T) >= 3
    return [
        hashlib.blake2b(row.tobytes(), digest_size=12).hexdigest()
        if telling and (row != row[0]).any()
        else ""
        for row in np.nan_to_num(x)
    ]


def _hear_all(pipelines: Sequence[Pipeline], data: Dataset, runtime: Runtime) -> list[list[Heard]]:
    """Each pipeline's results, from one pass over the files for each segment length."""
    tasks: dict[float | None, list[BaseExtractor]] = {}
    for pipeline in pipelines:
        layout = Layout(pipeline.extractors)
        layout.features()
        known = tasks.setdefault(pipeline.segment, [])
        known += [task for task in layout.tasks if task not in known]
    passes = {s: list(hear(data.paths, len(data), extractors, s, runtime)) for s, extractors in tasks.items()}
    results = []
    for pipeline in pipelines:
        own = [tasks[pipeline.segment].index(task) for task in Layout(pipeline.extractors).tasks]
        results.append(
            [
                h if h.error else attrs.evolve(h, outputs=tuple(h.outputs[k] for k in own))
                for h in passes[pipeline.segment]
            ]
        )
    return results


def _with_used_tags(data: Dataset) -> Dataset:
    used = data.y.sum(axis=0) > 0
    data = attrs.evolve(data, y=data.y[:, used], tags=tuple(tag for tag, use in zip(data.tags, used) if use))
    if data.y.all():
        raise LinernotesError(
            f"Every usable track is labelled {some(data.tags)}, so there is nothing to tell apart. Add "
            "tracks with another label, or use --keep-untagged if the unlabelled tracks lack this one."
        )
    return data


def _of_audio(pipeline: Pipeline, data: Dataset, heard: Sequence[Heard], groups: Array) -> Material:
    layout = Layout(pipeline.extractors)
    x, items, tracks = layout.rows(heard)
    return Material(
        x=x,
        features=layout.features(),
        items=items,
        paths=tuple(data.paths[i] for i in tracks),
        y=data.y[tracks],
        tags=data.tags,
        task=data.task,
        tracks=tracks,
        groups=groups[tracks],
    )


def _of_table(pipeline: Pipeline, data: Dataset, x: Array, groups: Array) -> tuple[Pipeline, Material]:
    """A table stands in for the extractors. The model keeps them if they made it, and can then tag audio."""
    layout = Layout(pipeline.extractors)
    if layout.learned or pipeline.segment:
        raise LinernotesError(
            f"The pipeline '{pipeline.name}' learns from audio, and cannot use a feature table."
        )
    declared = {f.name: f for f in layout.features()} if written_by_extract(["path", *data.columns]) else {}
    prefixes = (
        {name.partition(".")[0] for name in data.columns} if declared.keys() >= set(data.columns) else set()
    )
    rows = Material(
        x=x,
        features=tuple(
            declared.get(name) or Feature(name, family=name.rpartition(".")[0]) for name in data.columns
        ),
        y=data.y,
        tags=data.tags,
        task=data.task,
        tracks=np.arange(len(data)),
        groups=groups,
    )
    return pipeline.replace(extractors=[e for e in layout.plain if e.prefix in prefixes]), rows
