"""How often the intervals hold, and `compare` is right, on simulated collections.

The truth is the score, on new artists, of the model trained on the whole collection. Artists differ in size,
and their tracks share most of their features and labels. Three pipelines each see four columns: `left` and
`right` are equally good, and `weak` has a third of their signal.
"""

import argparse

import attrs
import joblib
import numpy as np
import pandas as pd

import linernotes as ln
from common import print_table

# Artists, and their mean number of tracks.
SIZES = ((10, 8), (20, 5), (60, 1), (100, 4))
TASKS = {"multiclass": (0.0, 0.0, -0.8), "multilabel": (0.0, -0.8, -1.8), "numeric": (0.0,)}
STRENGTH = np.repeat([1, 1, 1 / 3], 4)


@attrs.frozen(kw_only=True)
class Third(ln.Weighter):
    name, summary, tasks = "third", "Four of the twelve columns", tuple(TASKS)
    which: int

    def fit(self, train, context):
        return ln.Weights(1.0 * (np.arange(12) // 4 == self.which))


PIPELINES = {
    name: ln.Pipeline(classifier="linear", weighter=Third(which=which))
    for which, name in enumerate(("left", "right", "weak"))
}


def collection(random, task, artists, each, signal):
    """Features, labels and each track's artist. The last tag is rare."""
    sizes = np.full(artists, 1) if each == 1 else random.geometric(1 / each, artists)
    artist, shifts = np.repeat(np.arange(artists), sizes), np.array(TASKS[task])

    def noise(columns):
        return 0.9 * random.normal(size=(artists, columns))[artist] + 0.44 * random.normal(
            size=(len(artist), columns)
        )

    hidden = noise(len(shifts))
    x = noise(12) + signal * STRENGTH * hidden[:, np.arange(12) % 4 % len(shifts)]
    margins = hidden + shifts
    y = {"multiclass": margins == margins.max(axis=1, keepdims=True), "multilabel": margins > 0}.get(
        task, hidden
    )
    return x, 1.0 * y, artist


def trial(task, artists, each, signal, seed, seeds=(0, 1, 2)):
    """For each metric: whether its interval holds, its width, and whether each comparison finds a gap."""
    random = np.random.default_rng([seed, artists, int(10 * signal)])
    while True:
        x, y, artist = collection(random, task, artists, each, signal)
        if task == "numeric" or (y.any(axis=0) & ~y.all(axis=0)).all():
            break
    data = ln.Dataset.from_arrays(x, pd.DataFrame(y), groups=artist, task=task)
    # Every other collection is compared over several seeds.
    found = ln.compare(PIPELINES, data, seeds=seeds[: 3 if seed % 2 else 1], jobs=1)
    x, y, _ = collection(random, task, 5000, 1, signal)
    model = PIPELINES["left"].fit(data, jobs=1)
    centre, spread = model.feature_units
    predicted = model.predict((x - centre) / spread)
    truth = data.task.measures(y, predicted, data.task.decide(predicted, model.fitted.thresholds))
    return [
        {"metric": metric, "holds": low <= truth[metric][0] <= high, "width": high - low}
        | {name: found.difference(name, "left", metric)["p"] < 0.05 for name in ("right", "weak")}
        for metric, (low, high) in found.first.intervals.items()
    ]


def rows(task, runs, jobs):
    for artists, each in SIZES:
        for signal in (0.0, 1.0):
            trials = (joblib.delayed(trial)(task, artists, each, signal, seed) for seed in range(runs))
            table = pd.DataFrame([row for own in joblib.Parallel(jobs)(trials) for row in own])
            for metric, own in table.groupby("metric", sort=False):
                figures = own.holds.mean(), own.width.median(), own.right.mean()
                power = own.weak.mean() if signal else ""
                yield f"{artists} × {each}", "yes" if signal else "no", metric, *figures, power


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--runs", type=int, default=200)
    arguments.add_argument("--tasks", nargs="*", choices=TASKS, default=TASKS)
    arguments.add_argument("--jobs", type=int, default=-1)
    given = arguments.parse_args()
    header = ("Signal", "Metric", "Coverage", "Median width", "False differences", "Power")
    for name in given.tasks:
        print_table((f"{name}: artists × tracks", *header), rows(name, given.runs, given.jobs))
