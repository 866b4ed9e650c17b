"""Running every check on a dataset."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

import attrs
import numpy as np

from linernotes.auditing.findings import Audit
from linernotes.auditing.giveaways import giveaways
from linernotes.auditing.marks import Marks, row_marks
from linernotes.auditing.mislabels import held_out, mislabels
from linernotes.auditing.overlap import overlaps
from linernotes.data.dataset import Dataset
from linernotes.data.grouping import NO_GROUPS, merge_groups
from linernotes.errors import LinernotesError
from linernotes.evaluation.partitions import FOLDS, Unmeasurable
from linernotes.features.extraction import hear
from linernotes.interfaces.rows import Array
from linernotes.pipeline.corpus import row_fingerprints
from linernotes.pipeline.material import Layout
from linernotes.pipeline.pipeline import Pipeline, as_pipeline
from linernotes.workers.runtime import RunOptions, Runtime

RARE_TRACKS = 10
# For each kind of mark: how many two versions must share, and what share of the shorter one's.
NEAR = {"landmarks": (6, 0.15), "outline": (3, 0.0), "values": (5, 0.25)}


def audit(data: Dataset, pipeline: Pipeline | str | Path = "default", **options: Unpack[RunOptions]) -> Audit:
    """Look for bad files, duplicates, leaks and wrong labels. `pipeline` is what judges the labels."""
    runtime, pipeline = Runtime(**options), as_pipeline(pipeline)
    if Layout(pipeline.extractors).learned or pipeline.segment:
        raise LinernotesError(
            f"The pipeline '{pipeline.name}' learns from audio or from segments, which an audit does not do. "
            "Leave out --pipeline."
        )
    if data.x is None:
        table, prints, marks = _listened(data, pipeline, runtime)
    else:
        table, prints, marks = data, row_fingerprints(data.x), {"values": row_marks(data.x)}
    distinct = np.unique(merge_groups(len(table), prints), return_index=True)[1]
    near = [
        (distinct[a], distinct[b])
        for kind, sets in marks.items()
        for a, b in overlaps([sets[i] for i in distinct], least=NEAR[kind][0], share=NEAR[kind][1])
    ]
    recordings = merge_groups(len(table), prints, pairs=near)
    groups = merge_groups(len(table), table.groups, prints, table.names)
    copies = [members for members in _members(recordings.tolist()).values() if len(members) > 1]
    doubted, notes = [], [*data.notes, *([] if any(data.groups) else [NO_GROUPS])]
    try:
        if (table.y == table.y[0]).all():
            raise Unmeasurable("Every track has the same label.")
        scores = held_out(pipeline, attrs.evolve(table, missing={}), recordings, **options)
        doubted = mislabels(table, scores)
    except Unmeasurable as error:
        notes.append(f"The labels could not be checked. {error}")
    return Audit(
        tracks=len(table),
        unreadable=table.missing,
        duplicates=[
            {
                "tracks": [table.names[i] for i in members],
                "identical": bool(prints[members[0]]) and len({prints[i] for i in members}) == 1,
                "same_group": len(set(groups[members])) == 1,
            }
            for members in copies
        ],
        crossings=_crossings(table, copies),
        conflicts=[
            {table.names[i]: [table.tags[j] for j in np.flatnonzero(table.y[i])] for i in members}
            for members in copies
            if (table.y[members] != table.y[members[0]]).any()
        ],
        rare_tags=_rare(table, groups),
        giveaways=giveaways(data, np.unique(recordings, return_index=True)[1], runtime.seed),
        mislabels=doubted,
        notes=notes,
    )


def _listened(
    data: Dataset, pipeline: Pipeline, runtime: Runtime
) -> tuple[Dataset, list[str], dict[str, list[Array]]]:
    """The usable tracks as a table whose `missing` has the others, their digests, and their marks."""
    layout = Layout(pipeline.extractors)
    columns = tuple(feature.name for feature in layout.features())
    heard = list(hear(data.paths, len(data), [*layout.tasks, Marks()], None, runtime))
    failures = {**data.missing, **{name: h.error for name, h in zip(data.names, heard) if h.error}}
    if not (good := [each for each in heard if not each.error]):
        raise LinernotesError(f"No file could be analysed. {data.names[0]}: {heard[0].error}")
    table = data.take([i for i, each in enumerate(heard) if not each.error])
    return (
        attrs.evolve(table, paths=(), x=layout.rows(good)[0], columns=columns, missing=failures),
        [each.outputs[-1][0]["sha256"].tobytes().hex() for each in good],
        {kind: [each.outputs[-1][0][kind] for each in good] for kind in ("landmarks", "outline")},
    )


def _members(keys: Iterable[Hashable]) -> dict[Any, list[int]]:
    members = defaultdict(list)
    for position, key in enumerate(keys):
        members[key].append(position)
    return members


def _crossings(data: Dataset, copies: Sequence[list[int]]) -> list[dict[str, Any]]:
    """The recordings and the groups that are in more than one part of the given partition."""
    parts = data.split or data.folds
    sets = [("duplicates", data.names[members[0]], members) for members in copies]
    sets += [("group", name, members) for name, members in _members(data.groups).items() if name]
    return [
        {"kind": kind, "name": name, "parts": sorted(found), "tracks": [data.names[i] for i in members]}
        for kind, name, members in sets
        if parts and len(found := {parts[i] for i in members}) > 1
    ]


def _rare(data: Dataset, groups: Array) -> list[dict[str, Any]]:
    counts = [(int(has.sum()), len(np.unique(groups[has])), tag) for tag, has in zip(data.tags, data.y.T > 0)]
    return [
        {"tag": tag, "tracks": tracks, "groups": spread}
        for tracks, spread, tag in sorted(counts)
        if tracks < RARE_TRACKS or spread < FOLDS
    ]
