"""Tracks' features, without their labels."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import attrs
import numpy as np

from linernotes.base.arrays import Array, Item, pooled
from linernotes.base.errors import LinernotesError, some
from linernotes.data.dataset import Dataset
from linernotes.extraction.inputs import Inputs, Reading, files_of
from linernotes.extraction.layout import Layout, distinct
from linernotes.extraction.loop import analyse_files
from linernotes.roles.config import component, read_config
from linernotes.roles.extractor import BaseExtractor
from linernotes.roles.registry import installed, listed
from linernotes.roles.rows import Feature
from linernotes.workers.runtime import RunOptions, Runtime

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("linernotes")

# Analyses are stacked this many at a time, as each is far larger than its row.
BATCH = 512


@attrs.frozen(kw_only=True, eq=False, repr=False)
class FeatureSet:
    """The features of some tracks. Extract once; then each new set of labels costs only a fit.

    Attributes:
        names: The tracks as the user wrote them.
        paths: Their files, as absolute paths; empty for a feature table.
        x: Rows by features, in their own units; NaN where one could not be measured.
        features: The description of each column.
        tracks: Each row's track, as a position in `names`. With `segment`, a track has a row for each.
        items: For each learned extractor, the arrays that it prepared for each row.
        fingerprints: A hash of each track's decoded audio.
        failures: The cause for each file that was left out.

    Example:
        `model = ln.Pipeline().fit(ln.FeatureSet.extract("music").labelled({"music/a.mp3": "calm", ...}))`
    """

    names: tuple[str, ...]
    paths: tuple[str, ...] = ()
    x: Array
    features: tuple[Feature, ...]
    tracks: Array
    items: tuple[tuple[Item, ...], ...] = ()
    fingerprints: tuple[str, ...]
    extractors: tuple[BaseExtractor, ...] = ()
    segment: float | None = None
    failures: Mapping[str, str] = attrs.field(factory=dict)

    @classmethod
    def extract(
        cls,
        inputs: Inputs,
        extractors: Any = ...,
        *,
        segment: float | None = None,
        audio: str | Path | None = None,
        encoding: str | None = None,
        path: str | None = None,
        **options: Unpack[RunOptions],
    ) -> "FeatureSet":
        """Analyse audio files, through the workers and the cache. Files that fail are named and left out.

        Args:
            inputs: Files and folders, label files, or a `Dataset`.
            extractors: Names or instances; by default the default pipeline's.
            segment: Give a row for each stretch of this many seconds.
            audio: With `encoding` and `path`, how to read a label file, as for `Dataset.load`.
        """
        registry = installed()
        entries = read_config("default", registry)["extractors"] if extractors is ... else extractors
        chosen = tuple(component("extractor", entry, registry) for entry in listed(entries))
        distinct(Layout(chosen).features())
        if not (files := files_of(inputs, Reading(audio, None, encoding, path))):
            raise LinernotesError("The inputs hold no audio files.")
        return cls.of_files(files, chosen, segment, Runtime(**options))

    @classmethod
    def of_files(
        cls,
        files: Sequence[tuple[str, str]],
        extractors: tuple[BaseExtractor, ...],
        segment: float | None,
        runtime: Runtime,
    ) -> "FeatureSet":
        """Analyse files that are given as (name, path), as `extract` does."""
        layout, failures = Layout(extractors), {}
        features, analysed = (
            layout.features(),
            analyse_files(files, len(files), layout.tasks, segment, runtime),
        )
        kept: list[tuple[str, str, str]] = []
        blocks = []
        while batch := list(islice(analysed, BATCH)):
            for name, found in batch:
                if found.error:
                    failures[name] = found.error
                    log.warning("Left out %s: %s", name, found.error)
                elif found.damage:
                    log.warning("%s: %s; the rest is used.", name, found.damage)
            if good := [(name, found) for name, found in batch if not found.error]:
                x, items, tracks = layout.rows([found for _, found in good])
                blocks.append((x, items, tracks + len(kept)))
                kept += [(name, os.path.abspath(found.path), found.fingerprint) for name, found in good]
        if not kept:
            raise LinernotesError(f"No file could be analysed. {files[0][0]}: {failures[files[0][0]]}")
        (names, paths, fingerprints), (xs, prepared, numbers) = zip(*kept), zip(*blocks)
        return cls(
            names=names,
            paths=paths,
            x=np.vstack(xs),
            features=features,
            tracks=np.concatenate(numbers),
            items=tuple(tuple(chain(*each)) for each in zip(*prepared)),
            fingerprints=fingerprints,
            extractors=extractors,
            segment=segment,
            failures=failures,
        )

    def __len__(self) -> int:
        return len(self.names)

    def labelled(
        self, labels: Any, *, groups: Sequence[Any] | None = None, task: str | None = None
    ) -> Dataset:
        """Give the tracks labels, for `fit`, `train`, `evaluate` or `compare`, which then read no audio.

        Args:
            labels: A `Dataset` of some of these files; a mapping from a track's name or path to its label;
                or a label for every track, as `Dataset.from_arrays` takes them.
            groups: Each track's artist or the like; by default what the files' tags say.
            task: As for `Dataset.load`.
        """
        from linernotes.data.arrays import label_fields
        from linernotes.data.grouping import group_fields

        if isinstance(labels, Dataset):
            return attrs.evolve(labels, extracted=self)
        if isinstance(labels, Mapping):
            places = {key: i for keys in (self.paths, self.names) for i, key in enumerate(keys)}
            found = {key: places.get(os.fspath(key), places.get(os.path.abspath(key))) for key in labels}
            if strangers := [key for key, place in found.items() if place is None]:
                raise LinernotesError(f"These tracks are not in the feature set: {some(strangers)}.")
            given = {found[key]: label for key, label in labels.items()}
            labels = [given.get(i) for i in range(len(self))]
        kept, fields = label_fields(labels, self.names, groups, task)
        paths = tuple(self.paths[i] for i in kept)
        if groups is None:
            fields |= group_fields(None, {}, fields["names"], paths, fields["tags"], log.warning)
        return Dataset(paths=paths, extracted=self, **fields)

    def take(self, tracks: Iterable[int] | Array) -> "FeatureSet":
        """Return the tracks at these positions."""
        tracks = np.fromiter(tracks, np.intp)
        if np.array_equal(tracks, np.arange(len(self))):
            return self
        first = np.searchsorted(self.tracks, tracks)
        counts = np.searchsorted(self.tracks, tracks, "right") - first
        rows = np.repeat(first - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        by_track: dict[str, Any] = {
            name: tuple(values[i] for i in tracks)
            for name in ("names", "paths", "fingerprints")
            if (values := getattr(self, name))
        }
        items = tuple(tuple(each[i] for i in rows) for each in self.items)
        numbers = np.repeat(np.arange(len(tracks)), counts)
        return attrs.evolve(self, x=self.x[rows], items=items, tracks=numbers, **by_track)

    def select(self, extractors: tuple[BaseExtractor, ...], segment: float | None) -> "FeatureSet | None":
        """Return what these extractors gave; None unless the set has them all, for such segments."""
        if segment != self.segment or not (
            extractors and all(each in self.extractors for each in extractors)
        ):
            return None
        if extractors == self.extractors:
            return self
        own, wanted = Layout(self.extractors), Layout(extractors)
        edges = np.cumsum([0, *(len(each.features()) for each in own.plain)])
        columns = [j for each in wanted.plain for j in range(*edges[own.plain.index(each) :][:2])]
        items = tuple(self.items[own.others.index(each)] for each in wanted.others)
        return attrs.evolve(
            self, x=self.x[:, columns], features=wanted.features(), items=items, extractors=extractors
        )

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each track: `path`, then the features. `attrs["failures"]` has the failures."""
        import pandas as pd

        frame = pd.DataFrame(pooled(self.x, self.tracks), columns=[feature.name for feature in self.features])
        frame.insert(0, "path", pd.Series(self.names, dtype=object))
        frame.attrs["failures"] = dict(self.failures)
        frame.attrs["files"] = {
            n: path for n, path in zip(self.names, self.paths) if os.path.abspath(n) != path
        }
        return frame

    def __repr__(self) -> str:
        return f"FeatureSet({len(self)} tracks, {len(self.features)} features)"
