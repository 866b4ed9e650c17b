"""Composite features: speed, planted interactions, held-out gains, and the peers.

The part `peers` needs OpenFE and gplearn on PYTHONPATH:
pip install --no-deps --target PEERS openfe gplearn. Times are CPU seconds on one thread.
"""

import contextlib
import io
import os
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import attrs
import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

import linernotes as ln
from common import ONE_THREAD, emotify, parser, print_table

ESSENTIA = "Danceability..Beats-Loud"
PEER_FEATURES = 5
REDUCED = {"gp.features": 2, "gp.population": 16, "gp.generations": 2}
PLANTED = {
    "product": (lambda x: x[:, 0] * x[:, 1], 2),
    "ratio": (lambda x: np.tanh(x[:, 0] / x[:, 1] - 0.5), 2),
    "condition": (lambda x: np.where(x[:, 0] > 0, x[:, 1], x[:, 2]), 3),
    "noise": (lambda x: 0 * x[:, 0], 0),
}


def timed(function, *arguments, **options):
    """The result, and the CPU seconds of this process and of those that it waited for."""
    start = sum(os.times()[:4])
    return function(*arguments, **options), sum(os.times()[:4]) - start


def gtzan(folder, features=None):
    return ln.Dataset.load(folder / "tables" / "gtzan.csv", target="genre", features=features)


def plain(classifier, constructor=None):
    return ln.Pipeline("plain", classifier=classifier, constructors=constructor)


def points(differences):
    """The mean of paired differences and its 95% t interval, in points."""
    mean = 100 * np.mean(differences)
    half = 100 * stats.sem(differences) * stats.t.ppf(0.975, len(differences) - 1)
    return f"{mean:+.1f} ({mean - half:+.1f} to {mean + half:+.1f})"


def baseline(options):
    from sklearn.model_selection import train_test_split

    frame = pd.read_csv(options.data / "tables" / "gtzan_as_published.csv")
    x = frame.loc[:, "Danceability":"glob-glob-glob"]
    data = ln.Dataset.from_arrays(x, frame.loc[:, "blues":"rock"].idxmax(axis=1))
    train, test = train_test_split(np.arange(len(x)), train_size=0.8, random_state=4)
    tagged = plain("xgboost").fit(data.take(train), jobs=1).tag(data.take(test))
    right = [each.tags[0] == data.tags[row.argmax()] for each, row in zip(tagged, data.y[test])]
    print_table(["The paper's split", "Accuracy"], [["XGBoost", np.mean(right)]])


def speed(options):
    """Trees go in and fitness comes out: simplifying, evaluating and finding repeats are all timed."""
    from linernotes_plugins.constructors.gp import GP
    from linernotes_plugins.constructors.gp.candidates import CandidatePool
    from linernotes_plugins.constructors.gp.evolution import Evolution
    from linernotes_plugins.constructors.gp.gradients import ScoreTest, SplitGain
    from linernotes_plugins.constructors.gp.published import Refits

    data = gtzan(options.data)
    ids, features = np.arange(len(data)), tuple(map(ln.Feature, data.columns))
    x = ln.Scaler.fit(data.x).apply(data.x)
    table = ln.Table(x=x, y=data.y, tags=data.tags, task=data.task, tracks=ids, groups=ids, features=features)
    context = ln.Context(classifier=plain("xgboost").classifier)
    proba = context.out_of_fold(table)
    # Both fitnesses work on the same rows; refitting also needs some to score on.
    fit, held = context.folds(table, 5)[0]
    rows = table.take(fit)
    Evolution(GP(population=3000, generations=0), table.names, 0).run(
        warm := CandidatePool(SplitGain(rows, proba[fit], []), 0)
    )
    trees = [each.tree for each in warm.scored]
    scorers = {
        "Refitting XGBoost": (partial(Refits, rows, [(rows, table.take(held))], context), trees[:20]),
        "Gradients, for trees": (partial(SplitGain, rows, proba[fit], []), trees),
        "Gradients, for a linear model": (
            partial(ScoreTest, rows, proba[fit], [], False, np.random.default_rng(0)),
            trees,
        ),
    }
    rates = {}
    for name, (make, some) in scorers.items():
        pools = [CandidatePool(make(), 0) for _ in range(1 if len(some) < 100 else 5)]
        seconds = sum(timed(pool.fitness, some)[1] for pool in pools)
        rates[name] = sum(len(pool.scored) for pool in pools) / seconds
    slowest = rates["Refitting XGBoost"]
    table_rows = ([name, f"{rate:.1f}", f"{rate / slowest:.0f}"] for name, rate in rates.items())
    print_table(["Fitness", "Distinct candidates a second", "Times refitting"], table_rows)


def made_up(kind, seed, rows=1000, noise=50):
    function, used = PLANTED[kind]
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, used + noise))
    return ln.Dataset.from_arrays(x, function(x) + 0.3 * random.normal(size=rows) > 0)


def planted(options):
    def row(kind, classifier):
        runs, wanted = 10 if kind == "noise" else 5, {f"x{j}" for j in range(PLANTED[kind][1])}
        models = [plain(classifier, "gp").fit(made_up(kind, 10 + k), seed=k, jobs=1) for k in range(runs)]
        added = [[f for f in model.features if f.formula] for model in models]
        recovered = sum(any(set(f.parents) == wanted for f in each) for each in added)
        example = next((each[0].formula for each in added if each), "")
        return [kind, classifier, runs, recovered, sum(not each for each in added), example]

    rows = (row(kind, classifier) for kind in PLANTED for classifier in ("linear", "xgboost"))
    print_table(["Planted", "Classifier", "Runs", "Recovered", "Added nothing", "First formula"], rows)


def _search(load, classifier):
    data = load()
    model, seconds = timed(plain(classifier, "gp").fit, data, jobs=1)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return [*data.x.shape, classifier, f"{seconds:.1f}", megabytes, model.analysis["gp"]["summary"]]


def size(options):
    """Each fit has a new process, and its time includes the imports."""
    tables = [
        partial(gtzan, options.data, ESSENTIA),
        partial(made_up, "product", 0, 1000, 898),
        partial(made_up, "product", 0, 100_000),
    ]
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        rows = (pool.submit(_search, t, c).result() for t in tables for c in ("linear", "xgboost"))
        print_table(["Rows", "Columns", "Classifier", "Seconds", "Peak MB", "Result"], rows)


def gains(options):
    jamendo = partial(ln.Dataset.load, options.data / "tables" / "jamendo_moods.csv", target="tags")
    cases = {
        "essentia": (partial(gtzan, options.data, ESSENTIA), "linear", 3),
        "gtzan": (partial(gtzan, options.data), "xgboost", options.seeds),
        "jamendo": (jamendo, "xgboost", options.seeds),
        "genres": (partial(emotify, options.data, "genre"), "xgboost", options.seeds),
        "moods": (partial(emotify, options.data, "moods"), "xgboost", options.seeds),
    }

    def row(name):
        load, classifier, seeds = cases[name]
        pair = {"without": plain(classifier), "with": plain(classifier, "gp")}
        found = ln.compare(pair, load(), seeds=range(seeds), jobs=1)
        before, after = map(found.scores, pair)
        scores = [before.mean(), after.mean(), points(after - before)]
        return [name, classifier, seeds, found.first.headline, *scores, f"{(before != after).sum()}"]

    header = ["Data", "Classifier", "Seeds", "Metric", "Without", "With gp", "Gain", "Folds changed"]
    print_table(header, map(row, options.only or cases))


def openfe_columns(x, classes, train):
    from openfe import OpenFE, transform

    frame = pd.DataFrame(x).add_prefix("x")
    known, labels = frame[train].reset_index(drop=True), pd.DataFrame({"label": classes[train]})
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        found = OpenFE().fit(known, labels, "classification", feature_boosting=True, verbose=False)
        both = transform(frame[train], frame[~train], found[:PEER_FEATURES], n_jobs=1)
    return pd.concat(both).sort_index().to_numpy(float)[:, x.shape[1] :]


def gplearn_columns(x, classes, train):
    """Its transformer takes one numeric target, so each genre gets a formula against the rest."""
    from gplearn.genetic import SymbolicTransformer

    x = ln.Scaler.fit(x[train]).apply(x)
    functions = ("add", "sub", "mul", "div", "sqrt", "log", "abs", "inv", "max", "min")
    search = SymbolicTransformer(
        population_size=200, generations=5, n_components=1, function_set=functions, random_state=0
    )
    return np.hstack([search.fit(x[train], classes[train] == k).transform(x) for k in np.unique(classes)])


def peers(options):
    data = gtzan(options.data, ESSENTIA)
    published = partial(ln.Pipeline, "composite-paper-100", settings=REDUCED)
    methods = {
        "No formulas": (None, plain),
        "Published, reduced": (None, lambda classifier: published(classifier=classifier)),
        "gp": (None, lambda classifier: plain(classifier, "gp")),
        "OpenFE": (openfe_columns, plain),
        "gplearn": (gplearn_columns, plain),
    }
    classifiers, results = ("linear", "xgboost"), {}
    for fold in sorted(set(data.folds))[: options.folds]:
        train = np.array(data.folds) != fold
        split = attrs.evolve(data, folds=(), split=tuple(np.where(train, "train", "test").tolist()))
        for name, (peer, pipeline) in methods.items():
            rows, searching = split, 0
            if peer:
                new, searching = timed(peer, data.x, data.y.argmax(axis=1), train)
                columns = (*data.columns, *(f"new{j}" for j in range(new.shape[1])))
                rows = attrs.evolve(split, x=np.hstack([data.x, new]), columns=columns)
            for classifier in classifiers:
                found, seconds = timed(ln.evaluate, pipeline(classifier), rows, jobs=1)
                figures = (found.metrics["accuracy"], searching + seconds)
                results.setdefault((classifier, name), []).append(figures)
                print(f"fold {fold}, {name}, {classifier}: {figures[0]:.3f}, {figures[1]:.1f} s", flush=True)

    def row(classifier, name):
        scores, seconds = np.transpose(results[classifier, name])
        gain = points(scores - np.transpose(results[classifier, "No formulas"])[0])
        return [classifier, name, scores.mean(), gain, f"{seconds.mean():.1f}"]

    rows = (row(classifier, name) for classifier in classifiers for name in methods)
    print_table(["Classifier", "Method", "Accuracy", "Gain in points", "Seconds a fold"], rows)


def leak(options):
    """OpenFE's favourite features group tracks by one column's exact value, which tells the clip's length."""
    frame = pd.read_csv(options.data / "tables" / "gtzan_as_published.csv")
    rate, length = frame["Chords-Number-Rate"], frame["Length"]
    keys = {"exact": rate, "rounded to 3 decimals": rate.round(3)}
    left = {name: length - length.groupby(key).transform("mean") for name, key in keys.items()}
    rows = ([name, 1 - rest.var() / length.var()] for name, rest in left.items())
    print_table(["Chords-Number-Rate", "Share of Length's variance explained"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (baseline, speed, planted, size, gains, peers, leak)}
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="+", choices=parts)
    arguments.add_argument("--only", nargs="+", help="gains: essentia, gtzan, jamendo, genres, moods")
    arguments.add_argument("--seeds", type=int, default=3, help="gains: the seeds for XGBoost")
    arguments.add_argument("--folds", type=int, default=10, help="peers: how many of the folds")
    given = arguments.parse_args()
    os.environ.update(ONE_THREAD)
    with threadpool_limits(1):
        for part in given.parts:
            parts[part](given)
