import numpy as np
import pytest

import linernotes as ln

LABELS = {
    "multiclass": lambda hidden: hidden.argmax(axis=1),
    "multilabel": lambda hidden: 1 * (hidden > [0, 0.8]),
    "numeric": lambda hidden: hidden[:, 0],
}


@pytest.mark.parametrize("task", LABELS)
@pytest.mark.parametrize(("artists", "each", "widest"), [(10, 8, 1.5), (60, 1, 0.7)])
def test_without_signal_intervals_hold_chance_and_pipelines_do_not_differ(task, artists, each, widest):
    pipelines = {c: ln.Pipeline(classifier="linear", weighter=w) for c, w in zip("ab", (None, "correlation"))}
    metric, chance = ("pearson", 0) if task == "numeric" else ("roc_auc", 0.5)
    intervals, differ = [], 0
    for seed in range(15):
        random, artist = np.random.default_rng(seed), np.arange(artists * each) // each
        x = random.normal(size=(artists, 6))[artist] + 0.3 * random.normal(size=(len(artist), 6))
        labels = LABELS[task](random.normal(size=(artists, 2))[artist])
        data = ln.Dataset.from_arrays(x, labels, groups=artist, task=task)
        found = ln.compare(pipelines, data, seeds=[0, 1], jobs=1)
        intervals.append(found.first.intervals[metric])
        differ += found.difference("b", "a", metric)["p"] < 0.05
    low, high = np.transpose(intervals)
    assert ((low <= chance) & (chance <= high)).sum() >= 13 and differ <= 2
    assert np.median(high - low) < widest
