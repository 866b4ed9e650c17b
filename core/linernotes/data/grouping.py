"""Which tracks must stay on one side of every split."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

import numpy as np

from linernotes.audio.embedded.fields import field_name, read_fields
from linernotes.data.columns import find, with_role
from linernotes.data.labels import folded
from linernotes.errors import unknown
from linernotes.interfaces.rows import Array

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
    """A number for each track, shared by those that a key or a pair links. An empty key links none."""
    parent = list(range(count))

    def root(i: int) -> int:
        while parent[i] != i:
            parent[i] = parent[parent[i]]
            i = parent[i]
        return i

    links = list(pairs)
    for values in keys:
        first: dict[Hashable, int] = {}
        links += [(i, first.setdefault(value, i)) for i, value in enumerate(values) if value]
    for link in links:
        low, high = sorted(map(root, link))
        parent[high] = low
    return np.unique([root(i) for i in range(count)], return_inverse=True)[1]
