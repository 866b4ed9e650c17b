"""Finding the columns of a table that tell the label without describing the music."""

import re
from typing import Any

import numpy as np
from scipy import special

from linernotes.base.arrays import Array
from linernotes.data.dataset import Dataset

ROWS = 10_000
OF_THE_FILE = re.compile(r"(track|file|clip|audio)?(length|duration|size|bitrate|samplerate|channels)(s|ms)?")


def giveaways(data: Dataset, tracks: Array, seed: int) -> list[dict[str, Any]]:
    """The suspect columns, judged on these tracks, among which there must be no copies."""
    if data.x is None or not len(tracks):
        return []
    tracks = np.random.default_rng(seed).permutation(tracks)[:ROWS]
    y, columns = (
        np.where(np.isnan(data.y), np.nan, data.task.members(data.y))[tracks],
        {**data.set_aside, **dict(zip(data.columns, data.x.T))},
    )
    found = []
    for name, column in columns.items():
        values, used = column[tracks], name not in data.set_aside
        # The chance of one false alarm in the whole table is about 1 in 1,000.
        level = 1e-3 / (len(columns) * len(data.tags))
        if np.isnan(y).any():
            told = np.concatenate([_told(values[own >= 0], own[own >= 0, None], level) for own in y.T])
        else:
            told = _told(values, y, level)
        if told.max() < 0.1:
            continue
        if not used:
            cause = "a row number, id or code that follows the labels"
        elif batches := _batches(values):
            cause = f"most tracks share one of {batches} exact values, which mark batches of files"
        elif OF_THE_FILE.fullmatch(re.sub(r"[\W_]", "", name.casefold())):
            cause = "describes the file, not the music"
        elif told.max() >= 0.9 or told.mean() >= 0.75:
            cause = "all but settles the label on its own; check that it was not made from the label"
        else:
            continue
        tag = data.tags[told.argmax()]
        found.append({"column": name, "cause": cause, "tag": tag, "share": float(told.max()), "used": used})
    return found


def _told(values: Array, y: Array, level: float) -> Array:
    """The share of each tag's entropy that the values remove; 0 where a G-test puts it down to chance."""
    if not len(values):
        return np.zeros(y.shape[1])
    distinct, bins = np.unique(values, return_inverse=True)
    if len(distinct) > (most := int(np.clip(len(values) // 10, 2, 50))):
        # Each bin begins at a new value, so that a value that many tracks share stays whole.
        ranks = np.searchsorted(np.sort(bins), bins)
        bins = np.unique(ranks * most // len(values), return_inverse=True)[1]
    members = np.eye(bins.max() + 1)[bins]
    sizes, tagged = members.sum(axis=0)[:, None], members.T @ y

    def entropy(share: Array) -> Array:
        return special.entr(share) + special.entr(1 - share)

    whole = len(y) * entropy(y.mean(axis=0))
    gain, freedom = whole - (sizes * entropy(tagged / sizes)).sum(axis=0), max(len(sizes) - 1, 1)
    return np.where(special.chdtrc(freedom, 2 * gain) < level, gain / np.maximum(whole, 1e-12), 0)


def _batches(values: Array) -> int:
    """How many exact values most tracks share, unless those are counts, ratios or ratings."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    order = np.argsort(-counts)[:5]
    common = order[counts[order] >= max(5, 0.02 * len(values))]
    sixtieths = distinct[common] * 60
    plain = (np.abs(sixtieths) < 60_000) & (np.abs(sixtieths - sixtieths.round()) < 1e-4)
    enough = len(common) > 1 and counts[common].sum() >= 0.7 * len(values)
    return len(common) if enough and not plain.any() else 0
