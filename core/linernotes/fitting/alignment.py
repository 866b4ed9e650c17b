"""Bringing labels and features together: the same tracks in the same order, with their final groups."""

import hashlib
import logging
import os
from collections.abc import Iterable, Sequence

import attrs
import numpy as np

from linernotes.base.arrays import Array, pooled
from linernotes.base.errors import LinernotesError, some
from linernotes.data.columns import written_by_extract
from linernotes.data.dataset import Dataset
from linernotes.data.grouping import ENOUGH_GROUPS, merge_groups
from linernotes.extraction.feature_set import FeatureSet
from linernotes.extraction.layout import Layout, distinct
from linernotes.fitting.settings import Settings
from linernotes.fitting.versions import versions
from linernotes.roles.extractor import BaseExtractor, Seen
from linernotes.roles.rows import Feature, Rows
from linernotes.workers.runtime import Runtime


@attrs.frozen(eq=False)
class Problem:
    """A pipeline with all that it is fitted on.

    `labels` has a row for each track of `data` and `features`.
    """

    pipeline: Settings
    data: Dataset
    features: FeatureSet
    labels: Rows

    @property
    def fair(self) -> Array:
        """Which tracks may be tested on."""
        return np.array(self.data.fair or [True] * len(self.data))

    def seen(self) -> Seen:
        """The music that a model fitted on all of it has heard, through its extractors too."""
        names = frozenset((*self.data.groups, *self.data.artists)) - {""}
        seen = Seen(frozenset(self.features.fingerprints if self.data.paths else ()), names)
        for extractor in self.pipeline.extractors:
            seen |= extractor.seen()
        return seen


def align(pipelines: Sequence[Settings], data: Dataset, runtime: Runtime) -> list[Problem]:
    """A problem for each pipeline, all of the same tracks: a file that fails for one is left out for all."""
    for pipeline in pipelines:
        pipeline.check_task(data.task)
    for name, cause in data.missing.items():
        logging.getLogger("linernotes").warning("Left out %s: %s", name, cause)
    if data.x is None:
        data, sets = _of_audio(pipelines, data, runtime)
    else:
        pipelines, sets = zip(*(_of_table(pipeline, data, data.x) for pipeline in pipelines))
    data = _with_used_tags(data)
    different = {tuple(feature.name for feature in each.features): each for each in sets}.values()
    tables = (each.x if len(each.x) == len(data) else pooled(each.x, each.tracks) for each in different)
    groups = final_groups(data, sets[0].fingerprints, tables)
    labels = Rows(y=data.y, tags=data.tags, task=data.task, tracks=np.arange(len(data)), groups=groups)
    return [Problem(pipeline, data, features, labels) for pipeline, features in zip(pipelines, sets)]


def final_groups(data: Dataset, fingerprints: Sequence[str], tables: Iterable[Array]) -> Array:
    """The data's groups, joined by identical recordings and, unless the user fixed them, by versions.

    Each of the `tables` of features has a row for each track.
    """
    plain = merge_groups(len(data), data.groups, fingerprints, data.names)
    if data.groups_given:
        return plain
    marks = (data.y == 1) & (not data.task.numeric)
    pairs = [pair for x in tables for pair in versions(x, marks)]
    joined = merge_groups(len(data), (plain + 1).tolist(), pairs=pairs)
    return joined if joined.max() >= min(plain.max(), ENOUGH_GROUPS - 1) else plain


def row_fingerprints(x: Array) -> tuple[str, ...]:
    """Empty for rows of a few coarse columns: they are equal by chance, not by being one recording."""
    telling = sum(len(np.unique(column[:200])) > 20 for column in x.T) >= 3
    return tuple(
        hashlib.blake2b(row.tobytes(), digest_size=12).hexdigest()
        if telling and (row != row[0]).any()
        else ""
        for row in np.nan_to_num(x)
    )


def _of_audio(
    pipelines: Sequence[Settings], data: Dataset, runtime: Runtime
) -> tuple[Dataset, Sequence[FeatureSet]]:
    """One pass over the files for each segment length, unless the data brings their features."""
    wanted: dict[float | None, list[BaseExtractor]] = {}
    for pipeline in pipelines:
        distinct(Layout(pipeline.extractors).features())
        known = wanted.setdefault(pipeline.segment, [])
        known += [each for each in pipeline.extractors if each not in known]
    passes, failures, paths = {}, dict(data.missing), list(map(os.path.abspath, data.paths))
    for segment, extractors in wanted.items():
        found = data.extracted and data.extracted.select(tuple(extractors), segment)
        if not (
            found and {p for n, p in zip(data.names, paths) if n not in found.failures} <= set(found.paths)
        ):
            found = FeatureSet.of_files(
                list(zip(data.names, data.paths)), tuple(extractors), segment, runtime
            )
        passes[segment] = found, {path: i for i, path in enumerate(found.paths)}
        failures |= {name: found.failures[name] for name in data.names if name in found.failures}
    usable = [i for i, path in enumerate(paths) if all(path in places for _, places in passes.values())]
    data = attrs.evolve(data.take(usable), missing=failures, extracted=None)
    taken = {
        segment: found.take(places[paths[i]] for i in usable) for segment, (found, places) in passes.items()
    }
    return data, [taken[p.segment].select(p.extractors, p.segment) or taken[p.segment] for p in pipelines]


def _with_used_tags(data: Dataset) -> Dataset:
    """The data without tags that no usable track has. Refuses labels from which nothing can be learned."""
    highest, lowest = np.fmax.reduce(data.y), np.fmin.reduce(data.y)
    if data.task.numeric and (constant := np.flatnonzero(~(highest > lowest))).size:
        raise LinernotesError(
            f"The target '{data.tags[constant[0]]}' is constant: no two usable tracks "
            "have different values, so "
            "there is nothing to learn. Check --target, or leave that column out."
        )
    used = data.task.numeric | (highest > 0)
    data = attrs.evolve(data, y=data.y[:, used], tags=tuple(tag for tag, use in zip(data.tags, used) if use))
    if not (highest > lowest).any():
        raise LinernotesError(
            f"Every usable track is labelled {some(data.tags)}, so there is nothing to tell apart. Add "
            "tracks with another label, or use --keep-untagged if the unlabelled tracks lack this one."
        )
    return data


def _of_table(pipeline: Settings, data: Dataset, x: Array) -> tuple[Settings, FeatureSet]:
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
    features = FeatureSet(
        names=data.names,
        x=x,
        features=tuple(
            declared.get(name) or Feature(name, family=name.rpartition(".")[0]) for name in data.columns
        ),
        tracks=np.arange(len(data)),
        fingerprints=row_fingerprints(x),
    )
    return pipeline.replace(extractors=[e for e in layout.plain if e.prefix in prefixes]), features
