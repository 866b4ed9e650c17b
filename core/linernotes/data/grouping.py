"""Which tracks must stay on one side of every split."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from linernotes.audio.embedded.fields import field_name, read_fields
from linernotes.base.arrays import Array
from linernotes.base.errors import unknown
from linernotes.data.columns import find, with_role
from linernotes.data.labels import folded

# Fewer artists than this cannot fill the folds.
ENOUGH_GROUPS = 5
NO_GROUPS = (
    "No artists are known, so one artist's tracks may be both trained and tested on, which flatters a score. "
    "To prevent that, add an artist column or embedded artist tags, or see --group."
)


def choose_groups(
    asked: str | None,
    columns: Mapping[str, Sequence[str]],
    paths: Sequence[str],
    note: Callable[[str], None],
) -> tuple[list[str], str]:
    """Each row's group name (empty for a track on its own), and in words how they were chosen."""
    embedded: list[dict[str, list[str]]] = []

    def tag(name: str) -> list[str]:
        embedded[:] = embedded or map(read_fields, paths)
        return [folded(";".join(tags.get(name, ()))) for tags in embedded]

    if asked and (column := find(list(columns), asked)):
        return list(map(folded, columns[column])), f"the column '{column}'"
    if asked == "folder" and paths:
        return [os.path.dirname(path) for path in paths], "folder"
    if asked and paths:
        return tag(field_name(asked)), f"the embedded {field_name(asked)}"
    if asked:
        raise unknown("group column", asked, columns)
    if (column := with_role(list(columns), "group")) and any(columns[column]):
        return list(map(folded, columns[column])), f"the column '{column}'"
    few: tuple[list[str], str] | None = None
    for kind in ("artist", "album"):
        column = with_role(list(columns), kind)
        for source in [*filter(None, [column]), *([None] if paths else [])]:
            names = list(map(folded, columns[source])) if source else tag(kind)
            found = names, f"the column '{source}'" if source else f"the embedded {kind}"
            count = len(set(names) - {""})
            if count and count + names.count("") >= ENOUGH_GROUPS:
                if few:
                    note(
                        f"There are too few artists to keep them apart, so tracks are grouped by {found[1]}."
                    )
                return found
            if count > 1 and not few:
                few = found
    return few or ([], "")


def merge_groups(count: int, *keys: Sequence[Hashable], pairs: Iterable[tuple[int, int]] = ()) -> Array:
    """Number the sets of tracks that are linked, directly or through others.

    Args:
        count: The number of tracks.
        keys: Each has a value for every track, and links those with equal values. An empty value links none.
        pairs: Further links, as positions.

    Returns:
        A number for each track, counted from 0 in the order of each set's first track.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = list(pairs)
    for values in keys:
        first: dict[Hashable, int] = {}
        links += [(i, first.setdefault(value, i)) for i, value in enumerate(values) if value]
    ends = np.array(links, np.int32).reshape(-1, 2).T
    return connected_components(coo_array((np.ones(len(links)), tuple(ends)), (count, count)))[1].astype(
        np.intp
    )


def embedded_groups(paths: Sequence[str]) -> dict[str, Any]:
    """A dataset's `groups` and `grouping`, from its files' own tags."""
    groups, grouping = choose_groups(None, {}, paths, lambda _: None)
    return {"groups": tuple(groups), "grouping": grouping}
