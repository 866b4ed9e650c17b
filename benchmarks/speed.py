"""Whole-process wall time of `train` and `tag`, beside the librosa recipe with an SVM on the same cores."""

import statistics
import sys
import tempfile
from pathlib import Path

from common import LINERNOTES, emotify_files, parser, print_table, run

PEER_TRAIN = """
import sys, joblib, pandas
from pathlib import Path
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from recipe import recipe

labels = pandas.read_csv(sys.argv[1])
x = joblib.Parallel(-1)(joblib.delayed(recipe)(Path(sys.argv[1]).parent / path) for path in labels["path"])
model = make_pipeline(StandardScaler(), SVC())
print(cross_val_score(model, x, labels["genre"], cv=PredefinedSplit(labels["fold"])).mean())
joblib.dump(model.fit(x, labels["genre"]), sys.argv[2])
"""
PEER_TAG = """
import sys, joblib
from recipe import recipe

print(joblib.load(sys.argv[1]).predict([recipe(sys.argv[2])]))
"""


def main(data):
    labels, songs = data / "emotify" / "labels.csv", emotify_files(data, 5)
    beside = {"PYTHONPATH": str(Path(__file__).parent)}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # The peer's compiled functions are cached on disk after their first use, as they would be for a user.
        run(sys.executable, "-c", "import sys, recipe; recipe.recipe(sys.argv[1])", songs[0], env=beside)
        peer = run(sys.executable, "-c", PEER_TRAIN, labels, folder / "svm", env=beside)
        rows = []
        for pipeline in ("default", "fast"):
            options = ("--target", "genre", "--pipeline", pipeline, "-o", folder / f"{pipeline}.liner")
            ours = run(
                LINERNOTES, "train", labels, *options, env={"LINERNOTES_CACHE": str(folder / pipeline)}
            )
            rows.append((f"`train`, `{pipeline}`, empty cache", ours.seconds, peer.seconds))

        def median(*command, env):
            return statistics.median(run(*command, song, env=env).seconds for song in songs)

        peer_tag = median(sys.executable, "-c", PEER_TAG, folder / "svm", env=beside)
        for options in ((), ("--explain",)):
            empty = {"LINERNOTES_CACHE": str(folder / f"tag{len(options)}")}
            ours_tag = median(LINERNOTES, "tag", folder / "default.liner", *options, env=empty)
            rows.append((f"`{' '.join(['tag', *options])}`, one new file", ours_tag, peer_tag))
    print_table(
        ["Command", "linernotes, s", "librosa and SVM, s", "Ratio"],
        ([what, f"{ours:.2f}", f"{theirs:.2f}", f"1/{theirs / ours:.1f}"] for what, ours, theirs in rows),
    )


if __name__ == "__main__":
    main(parser(__doc__).parse_args().data)
