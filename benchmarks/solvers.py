"""The classifiers' own numerical code beside scikit-learn's, in CPU time on one thread.

Each pair does the same job on the same made-up table. The last column is the largest difference between
their results, which shows whether the comparison is fair.
"""

import argparse
from functools import partial
from operator import call

import numpy as np
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.preprocessing import QuantileTransformer
from sklearn.svm import LinearSVC

import linernotes as ln
from common import cpu_seconds, made_up_table, print_table
from linernotes_plugins.classifiers import kernels
from linernotes_plugins.classifiers.auto import ridge
from linernotes_plugins.classifiers.auto.kernel_model import DECAY
from linernotes_plugins.classifiers.auto.metrics import Metric
from linernotes_plugins.classifiers.auto.quantiles import KNOTS, NormalScores
from linernotes_plugins.classifiers.calibration import calibrate
from linernotes_plugins.classifiers.linear_solver import solve_linear, squared_hinge
from linernotes_plugins.column_statistics import standardised

C = 0.03
# As many ridge penalties as a short walk of `auto` tries, and the landmarks of a Nyström map.
PENALTIES, LANDMARKS = (0.25, 1.0, 4.0), 300


def linear(x, y):
    def ours(task, labels, loss=None):
        weights, bias = solve_linear(x, labels.shape[1], loss or partial(task.objective, labels), C)
        return x @ weights + bias

    def each_tag(model):
        return np.column_stack([model.fit(x, own).decision_function(x) for own in y.T])

    classes, values = x[:, :8].argmax(axis=1), standardised(y)
    logistic = LogisticRegression(C=C, max_iter=1000)
    yield (
        "solve_linear, multi-label",
        "LogisticRegression for each tag",
        lambda: expit(ours(ln.MULTI_LABEL, y)),
        lambda: expit(each_tag(logistic)),
    )
    yield (
        "solve_linear, single-label",
        "LogisticRegression",
        lambda: ln.SINGLE_LABEL.link(ours(ln.SINGLE_LABEL, np.eye(8, dtype=np.int8)[classes])),
        lambda: logistic.fit(x, classes).predict_proba(x),
    )
    yield (
        "solve_linear, numeric",
        "Ridge",
        lambda: ours(ln.NUMERIC, values),
        lambda: Ridge(1 / C).fit(x, values).predict(x),
    )
    yield (
        "solve_linear, squared hinge",
        "LinearSVC for each tag",
        lambda: ours(ln.MULTI_LABEL, y, squared_hinge(y)),
        lambda: each_tag(LinearSVC(C=C, intercept_scaling=10)),
    )


def calibration(x, y):
    """scikit-learn calibrates a fitted classifier, and is given one that does next to no work."""
    scores = y + np.random.default_rng(0).normal(size=y.shape)
    identity = LogisticRegression().fit([[-1], [1]], [0, 1])

    def ours():
        slope, offset = calibrate(scores, y, ln.MULTI_LABEL)
        return expit(scores * slope + offset)

    def theirs():
        rows = np.arange(len(y))
        model = CalibratedClassifierCV(FrozenEstimator(identity), cv=[(rows, rows)])
        pairs = zip(scores.T[:, :, None], y.T)
        return np.column_stack([model.fit(own, truth).predict_proba(own)[:, 1] for own, truth in pairs])

    yield "calibrate", "CalibratedClassifierCV for each tag", ours, theirs


def kernel_methods(x, y):
    x, y, gamma = x[: ridge.EXACT_ROWS], y[: ridge.EXACT_ROWS], 1 / x.shape[1]
    wide, rows = x.astype(np.float64), np.arange(len(x))
    features = tuple(ln.Feature(f"f{j}") for j in range(x.shape[1]))
    tags = tuple(map(str, range(y.shape[1])))
    table = ln.Table(x=x, y=y, features=features, tags=tags, task=ln.MULTI_LABEL, tracks=rows, groups=rows)
    metric = Metric.of(x, np.ones(x.shape[1]))

    def our_ridge():
        solver = ridge.Ridge(table, metric, True, 0)
        return [solver.weights(ridge.Smoothing(noise)) for noise in PENALTIES]

    def their_ridge():
        gram = np.exp(-DECAY * euclidean_distances(wide * metric.scale)) + 1
        models = (KernelRidge(noise, kernel="precomputed") for noise in PENALTIES)
        return [model.fit(gram, standardised(y)).dual_coef_ for model in models]

    def our_map():
        landmarks = x[:LANDMARKS]
        whitener = kernels.whitener(kernels.kernel_matrix(wide[:LANDMARKS], landmarks, gamma, 0))
        return np.square(kernels.kernel_matrix(x, landmarks, gamma, 0) @ whitener.astype(np.float32)).sum(1)

    def their_map():
        return np.square(Nystroem(gamma=gamma, n_components=LANDMARKS).fit(x[:LANDMARKS]).transform(x)).sum(1)

    yield "auto's Ridge", "KernelRidge", our_ridge, their_ridge
    yield (
        "kernel_matrix",
        "rbf_kernel",
        lambda: kernels.kernel_matrix(wide, wide, gamma, 0),
        lambda: rbf_kernel(wide, gamma=gamma),
    )
    yield "whitener", "Nystroem", our_map, their_map


def normal_scores(x, y):
    """scikit-learn sends the extremes to ±5.2, so only the middle is compared."""
    theirs = QuantileTransformer(n_quantiles=KNOTS, output_distribution="normal", random_state=0)
    yield (
        "NormalScores",
        "QuantileTransformer",
        lambda: NormalScores.fit(x).apply(x).clip(-1, 1),
        lambda: theirs.fit_transform(x).clip(-1, 1),
    )


def timings(rows, columns, tags, repeats):
    frame = made_up_table(rows, columns, tags)
    x = standardised(frame.iloc[:, :columns].to_numpy())
    y = frame["tags"].str.get_dummies(";").to_numpy(np.int8)
    for pairs in (linear, calibration, kernel_methods, normal_scores):
        for name, peer, *functions in pairs(x, y):
            ours, [a, *_] = cpu_seconds(call, functions[:1] * repeats)
            theirs, [b, *_] = cpu_seconds(call, functions[1:] * repeats)
            yield name, peer, ours, theirs, f"{theirs / ours:.1f}", float(np.abs(np.subtract(a, b)).max())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[400, 4000])
    parser.add_argument("--columns", type=int, default=360)
    parser.add_argument("--tags", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    for count in given.rows:
        header = (f"{count} rows", "scikit-learn", "Ours (s)", "Theirs (s)", "Times faster", "Difference")
        print_table(header, timings(count, given.columns, given.tags, given.repeats))
