"""Which tracks must stay on one side of every split."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from linernotes.audio.embedded.fields import field_name, read_fields
from linernotes.base.arrays import Array
from linernotes.base.errors import LinernotesError, counted, unknown
from linernotes.data.columns import find, role
from linernotes.data.credits import credited, name_key, song_of
from linernotes.data.labels import folded

# Fewer artists than this cannot fill the folds.
ENOUGH_GROUPS = 5
# Guests and album artists may join this share of the tracks. Past it they join only groups up to the second.
LARGEST, CAPPED = 1 / 3, 0.1
NO_GROUPS = (
    "No artists are known, so one artist's tracks may be both trained and tested on, which flatters a score. "
    "To prevent that, add an artist column or embedded artist tags, or see --group."
)
KINDS = ("group", "artist", "albumartist", "album")
# The tracks that share something, by its kind and key.
Links: TypeAlias = dict[tuple[str, str], list[int]]


def group_fields(
    asked: str | None,
    columns: Mapping[str, Sequence[str]],
    names: Sequence[str],
    paths: Sequence[str],
    tags: Sequence[str],
    note: Callable[[str], None],
) -> dict[str, Any]:
    """A dataset's `groups`, `grouping` and `artists`, from its table's columns and its files' own tags."""
    if asked:
        given, how = _asked(asked, columns, paths)
        if not any(given):
            raise LinernotesError(f"--group names {how}, which is empty for every track.")
        return {"groups": tuple(given), "grouping": how, "groups_given": True}
    known, sources = _known(columns, paths, len(names))
    known["song"], sources["song"] = _songs(names, tags), "pieces of one song"
    attempts = []
    for left_out in ((), ("artist", "albumartist"), ("artist", "albumartist", "album")):
        used = {kind: cells for kind, cells in known.items() if kind not in left_out and any(cells)}
        numbers, cut = _joined(*_links(used, known), len(names))
        attempts.append((numbers.max() + 1, used, numbers, cut))
        if attempts[0][0] >= ENOUGH_GROUPS:
            break
    count, used, numbers, cut = attempts[0]
    for other in attempts[1:]:
        covered = sum(map(any, zip(*(cells for kind, cells in other[1].items() if kind != "song"))))
        if other[0] > count and (count == 1 or (other[0] >= ENOUGH_GROUPS and 2 * covered > len(names))):
            if other[1] and used.keys() & {"artist", "albumartist"}:
                how = _listed([sources[kind] for kind in other[1]])
                note(f"There are too few artists to keep them apart, so tracks are grouped by {how}.")
            count, used, numbers, cut = other
    if cut:
        note(
            f"Guest, joint and album credits would chain too many of the tracks into one group, so those of "
            f"{counted(cut, 'name')} were passed over. Each track still stays with its main artist's."
        )
    artists = tuple("; ".join(filter(None, pair)) for pair in zip(known["artist"], known["albumartist"]))
    return {
        "groups": _named(numbers, list(used.values())),
        "grouping": _listed([sources[kind] for kind in used]),
        "artists": artists if any(artists) else (),
    }


def _asked(asked: str, columns: Mapping[str, Sequence[str]], paths: Sequence[str]) -> tuple[list[str], str]:
    if column := find(list(columns), asked):
        return list(map(folded, columns[column])), f"the column '{column}'"
    if not paths:
        raise unknown("group column", asked, columns)
    if asked == "folder":
        return [os.path.dirname(path) for path in paths], "folder"
    field = field_name(asked)
    return [folded(";".join(read_fields(path).get(field, ()))) for path in paths], f"the embedded {field}"


def _known(
    columns: Mapping[str, Sequence[str]], paths: Sequence[str], count: int
) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Each kind's name for every track, from its columns or else from the file; and those places in words."""
    embedded, known, sources = list(map(read_fields, paths)), {}, {}
    for kind in KINDS:
        places = {f"the column '{name}'": cells for name, cells in columns.items() if role(name) == kind}
        if paths and kind != "group":
            field = f"the embedded {kind.replace('albumartist', 'album artist')}"
            places[field] = ["; ".join(fields.get(kind, ())) for fields in embedded]
        found, used = [""] * count, []
        for place, cells in places.items():
            new = [i for i in range(count) if not found[i] and (kind == "group" or name_key(cells[i]))]
            for i in new:
                found[i] = folded(cells[i])
            if any(found[i] for i in new):
                used.append(place)
        known[kind], sources[kind] = found, ", ".join(used)
    return known, sources


def _songs(names: Sequence[str], tags: Sequence[str]) -> list[str]:
    """Each track's song, where it has several pieces. `rock.1.wav` and `rock.2.wav` only count a tag's."""
    found, labels = list(map(song_of, names)), set(map(name_key, tags))
    sizes = Counter(song for song, _ in found)
    return [
        song
        if sizes[song] > 1
        and name_key(song.rpartition("/")[2]) not in labels
        and not (doubtful and sizes[song] > LARGEST * len(names))
        else ""
        for song, doubtful in found
    ]


def _links(used: Mapping[str, Sequence[str]], known: Mapping[str, Sequence[str]]) -> tuple[Links, Links]:
    """The links that always hold, and those that may be passed over."""
    firm: Links = defaultdict(list)
    loose: Links = defaultdict(list)
    for kind in used.keys() & {"group", "song"}:
        for i, name in enumerate(used[kind]):
            firm[kind, name].append(i)
    for i, (artist, album_artist, album) in enumerate(zip(*(known[kind] for kind in KINDS[1:]))):
        if "album" in used and album:
            owner = credited(album_artist or artist)[0][-1:]
            (loose if album_artist and artist else firm)["album", f"{owner}{name_key(album)}"].append(i)
        if used.keys() & {"artist", "albumartist"}:
            main, guests = credited(artist or album_artist)
            for key in main:
                firm["artist", key].append(i)
            for key in (*guests, *(key for keys in credited(album_artist) for key in keys)):
                loose["artist", key].append(i)
    for kind, key in [link for link in loose if link[1].startswith("?")]:
        doubtful = loose.pop((kind, key))
        if (kind, key[1:]) in firm or (kind, key[1:]) in loose:
            loose[kind, key[1:]] += doubtful
    return (
        {link: tracks for link, tracks in firm.items() if link[1]},
        {link: tracks + firm.get(link, [])[:1] for link, tracks in loose.items()},
    )


def _joined(firm: Links, loose: Links, count: int) -> tuple[Array, int]:
    """Each track's group, and how many loose links were passed over to keep the groups small."""

    def merged(*links: Iterable[list[int]]) -> Array:
        return merge_groups(count, pairs=((own[0], i) for each in links for own in each for i in own[1:]))

    base, every = merged(firm.values()), merged(firm.values(), loose.values())
    sizes = np.bincount(base)
    if np.bincount(every).max() <= max(LARGEST * count, sizes.max(), min(2 * sizes.max(), count / 2)):
        return every, 0
    from scipy.cluster.hierarchy import DisjointSet

    sets, cut = DisjointSet(range(count)), 0
    for i, first in enumerate(np.unique(base, return_index=True)[1][base].tolist()):
        sets.merge(first, i)
    for tracks in sorted(loose.values(), key=len):
        roots = {sets[i] for i in tracks}
        if len(roots) > 1 and sum(map(sets.subset_size, roots)) > CAPPED * count:
            cut += 1
            continue
        for root in roots:
            sets.merge(tracks[0], root)
    return merged(map(sorted, sets.subsets())), cut


def _named(numbers: Array, names: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Each group by the commonest name of its tracks; empty for a track of which nothing is known."""
    votes: dict[int, Counter[str]] = defaultdict(Counter)
    for number, own in zip(numbers.tolist(), zip(*names)):
        votes[number][next(filter(None, own), "")] += 1
    taken: Counter[str] = Counter()
    called = {}
    for number, counts in votes.items():
        name = max(counts, key=counts.__getitem__)
        taken[name] += bool(name)
        called[number] = f"{name} ({taken[name]})" if taken[name] > 1 else name
    return tuple(called[number] for number in numbers.tolist()) if names else ()


def _listed(sources: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(sources[:-1]), *sources[-1:]]))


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
