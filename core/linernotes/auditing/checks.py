"""Running every check on a dataset."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from linernotes.auditing.findings import Audit
from linernotes.auditing.giveaways import giveaways
from linernotes.auditing.marks import Marks, row_marks
from linernotes.auditing.mislabels import held_out, labels_of, mislabels
from linernotes.auditing.overlap import overlaps
from linernotes.base.arrays import Array
from linernotes.base.errors import LinernotesError
from linernotes.data.dataset import Dataset
from linernotes.data.grouping import NO_GROUPS, merge_groups
from linernotes.evaluation.partitions import FOLDS, Unmeasurable
from linernotes.extraction.feature_set import FeatureSet
from linernotes.extraction.layout import Layout
from linernotes.fitting.alignment import final_groups, row_fingerprints
from linernotes.fitting.settings import Settings
from linernotes.workers.runtime import Runtime

RARE_TRACKS = 10
# For each kind of mark: how many two versions must share, and what share of the shorter one's.
NEAR = {"landmarks": (6, 0.15), "outline": (3, 0.0), "values": (5, 0.25)}


def run_checks(data: Dataset, pipeline: Settings, runtime: Runtime) -> Audit:
    if Layout(pipeline.extractors).learned or pipeline.segment:
        raise LinernotesError(
            f"The pipeline '{pipeline.name}' learns from audio or from segments, which an audit does not do. "
            "Leave out --pipeline."
        )
    if data.x is None:
        table, prints, marks = _listened(data, pipeline, runtime)
    else:
        table, prints, marks = data, list(row_fingerprints(data.x)), {"values": row_marks(data.x)}
    distinct = np.unique(merge_groups(len(table), prints), return_index=True)[1]
    near = [
        (distinct[a], distinct[b])
        for kind, sets in marks.items()
        for a, b in overlaps([sets[i] for i in distinct], least=NEAR[kind][0], share=NEAR[kind][1])
    ]
    recordings = merge_groups(len(table), prints, pairs=near)
    groups = final_groups(table, prints, [np.asarray(table.x)])
    copies = [members for members in _members(recordings.tolist()).values() if len(members) > 1]
    doubted, notes = [], [*data.notes, *([] if any(data.groups) else [NO_GROUPS])]
    try:
        if not (np.fmax.reduce(table.y) > np.fmin.reduce(table.y)).any():
            raise Unmeasurable("Every track has the same label.")
        scores = held_out(pipeline, attrs.evolve(table, missing={}), recordings, runtime)
        doubted = mislabels(table, scores)
    except Unmeasurable as error:
        notes.append(f"The labels could not be checked. {error}")
    # Two listeners' ratings differ, so numbers conflict only from one standard deviation on.
    tolerance = table.task.standardise(table.y)[1] * table.task.numeric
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
            {table.names[i]: labels_of(table, i) for i in members}
            for members in copies
            if (np.fmax.reduce(table.y[members]) - np.fmin.reduce(table.y[members]) > tolerance).any()
        ],
        rare_tags=[] if table.task.numeric else _rare(table, groups),
        giveaways=giveaways(data, np.unique(recordings, return_index=True)[1], runtime.seed),
        mislabels=doubted,
        notes=notes,
    )


def _listened(
    data: Dataset, pipeline: Settings, runtime: Runtime
) -> tuple[Dataset, list[str], dict[str, list[Array]]]:
    """The usable tracks as a table whose `missing` has the others, their digests, and their marks."""
    files = list(zip(data.names, data.paths))
    found = FeatureSet.of_files(files, (*pipeline.extractors, Marks()), None, runtime)
    table = data.take([i for i, name in enumerate(data.names) if name not in found.failures])
    columns, [marks] = tuple(feature.name for feature in found.features), found.items
    return (
        attrs.evolve(table, paths=(), x=found.x, columns=columns, missing={**data.missing, **found.failures}),
        [each["sha256"].tobytes().hex() for each in marks],
        {kind: [each[kind] for each in marks] for kind in ("landmarks", "outline")},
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
