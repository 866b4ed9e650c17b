"""The everyday pipelines and their peers, scored on the same given folds."""

import importlib.util
import time

import joblib
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import linernotes as ln
from common import parser, print_table

TASKS = {
    "genre": ("emotify/labels.csv", {"target": "genre"}),
    "moods": ("emotify/labels.csv", {"target": "moods", "keep_untagged": True}),
    "mood-4q": ("mood-4q/labels.csv", {"target": "mood"}),
    "ishkur": ("ishkur/labels.csv", {"target": "family"}),
    "arousal": ("musifeast/labels.csv", {"target": "arousal"}),
    "valence": ("musifeast/labels.csv", {"target": "valence"}),
    "gtzan": ("tables/gtzan.csv", {"target": "genre"}),
    "gtzan-filtered": ("tables/gtzan_filtered.csv", {"target": "genre"}),
    "jamendo": ("tables/jamendo_moods.csv", {"target": "tags"}),
}
PIPELINES = ("default", "fast", "thorough", "glass-box", "plain")


def music_extractor(path):
    import essentia.standard

    essentia.log.infoActive = essentia.log.warningActive = False
    pool = essentia.standard.MusicExtractor()(path)[0]
    names = [name for name in sorted(pool.descriptorNames()) if not name.startswith("metadata")]
    summaries = [name for name in names if name.endswith((".mean", ".stdev")) or type(pool[name]) is float]
    return np.concatenate([np.ravel(pool[name]) for name in summaries])


def py_audio_analysis(path):
    from pyAudioAnalysis.MidTermFeatures import mid_feature_extraction

    audio = ln.Audio.load(path).at(22050)
    second, frame = 22050, 22050 // 20
    return mid_feature_extraction(audio.samples * 2**15, second, second, second, frame, frame)[0].mean(axis=1)


# The module that each needs, and its function of a file. The `librosa` extractor stands for the librosa
# recipe, whose values it gives sooner: descriptors.py checks that.
PEER_FEATURES = {
    "essentia": ("essentia", music_extractor),
    "pyaudioanalysis": ("pyAudioAnalysis", py_audio_analysis),
}


def audio_peers(data, options):
    """The name, features and model of each peer that is installed."""
    from xgboost import XGBClassifier

    models = {"XGBoost": XGBClassifier(n_jobs=options.jobs), "logistic": LogisticRegression(max_iter=2000)}
    models |= {"RBF SVM": SVC()} if data.task == "multiclass" else {}
    for name in options.peers:
        if name == "librosa":
            x = ln.extract(data.paths, extractors=["librosa"], jobs=options.jobs).select_dtypes("number")
        elif name in PEER_FEATURES and importlib.util.find_spec(PEER_FEATURES[name][0]):
            describe = joblib.delayed(joblib.Memory(options.keep, verbose=0).cache(PEER_FEATURES[name][1]))
            x = joblib.Parallel(options.jobs or -1)(map(describe, data.paths))
        else:
            continue
        for kind, model in models.items():
            yield f"{name}, {kind}", np.nan_to_num(np.array(x)), make_pipeline(StandardScaler(), model)


def table_peers(data, options):
    from lightgbm import LGBMClassifier
    from xgboost import XGBClassifier

    if "boosters" not in options.peers:
        return
    published = {"n_estimators": 100, "max_depth": 2, "learning_rate": 0.3}
    if data.task == "multilabel":
        published = {"n_estimators": 70, "max_depth": 3, "learning_rate": 0.1}
        published |= {"gamma": 7.56, "min_child_weight": 6}
    yield "the paper's XGBoost", data.x, XGBClassifier(**published, n_jobs=options.jobs)
    yield "LightGBM, extra_trees", data.x, LGBMClassifier(extra_trees=True, verbose=-1, n_jobs=options.jobs)


def peer_score(data, x, model):
    """The mean over the given folds by their size, as `evaluate` takes it."""
    part, scores, sizes = np.array(data.split or data.folds), [], []
    for name in ["test"] if data.split else np.unique(part):
        test, y = part == name, data.y
        sizes.append(test.sum())
        if data.task == "multiclass":
            classes = y.argmax(axis=1)
            scores.append(model.fit(x[~test], classes[~test]).score(x[test], classes[test]))
        else:
            proba = OneVsRestClassifier(model).fit(x[~test], y[~test]).predict_proba(x[test])
            mixed = y[test].any(axis=0) & ~y[test].all(axis=0)
            scores.append(roc_auc_score(y[test][:, mixed], proba[:, mixed]))
    return float(np.average(scores, weights=sizes))


def rows(task, options):
    source, reading = TASKS[task]
    data = ln.Dataset.load(options.data / source, **reading)
    for pipeline in options.pipelines:
        start = time.process_time()
        found = ln.evaluate(pipeline, data, jobs=options.jobs)
        spent = f"{time.process_time() - start:.1f}" if options.jobs == 1 else ""
        low, high = found.intervals[found.headline]
        right, accepted = (
            sum(tag.get(key, 0) for tag in found.per_tag.values()) for key in ("accepted_right", "accepted")
        )
        score = found.metrics[found.headline]
        yield f"`{pipeline}`", score, f"{low:.3f} to {high:.3f}", f"{right} of {accepted}", spent
    if data.task.numeric:
        return
    for name, x, model in (audio_peers if data.paths else table_peers)(data, options):
        yield name, peer_score(data, x, model), "", "", ""


if __name__ == "__main__":
    arguments, peers = parser(__doc__), ["boosters", "librosa", *PEER_FEATURES]
    arguments.add_argument("--tasks", nargs="*", choices=TASKS, default=TASKS)
    arguments.add_argument("--pipelines", nargs="*", default=PIPELINES)
    arguments.add_argument("--peers", nargs="*", choices=peers, default=peers)
    arguments.add_argument("--keep", help="a folder in which to keep the peers' features")
    arguments.add_argument("--jobs", type=int, help="workers; with 1, CPU time is reported too")
    given = arguments.parse_args()
    for each in given.tasks:
        print_table((each, "Score", "95% interval", "Accepted and right", "CPU, s"), rows(each, given))
