"""The perceptual network, trained afresh in each of Emotify's folds: its ratings, and their use."""

import time

import attrs
import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import linernotes as ln
from common import emotify, parser, print_table
from descriptors import beside_defaults, compare
from linernotes_plugins.extractors.perceptual import PerceptualRefit
from linernotes_plugins.extractors.perceptual.ratings import load_ratings

FITS = {}


@attrs.frozen(kw_only=True)
class Shared(PerceptualRefit):
    """The networks see ratings and no tags, so one fit for each fold serves every pipeline and target."""

    def fit_encode(self, train, context):
        if train.paths not in FITS:
            FITS[train.paths] = super().fit_encode(train, context)
        return FITS[train.paths]


def ratings(extractor, data):
    """Beside the network, a ridge regression on the means and deviations of the same MFCCs."""
    table = load_ratings(extractor.ratings, (), "")
    values = table.y[[table.paths.index(path) for path in data.paths]]
    [items] = ln.FeatureSet.extract(data, [extractor], jobs=1).items
    rows = ln.Prepared(
        items=items,
        paths=data.paths,
        y=data.y,
        tags=data.tags,
        task=data.task,
        tracks=np.arange(len(data)),
        groups=ln.merge_groups(len(data), data.groups),
    )
    mfccs = [np.hstack(item["clips"], dtype=float) for item in items]
    x = np.array([[*mfcc.mean(axis=1), *mfcc.std(axis=1)] for mfcc in mfccs])
    network, ridge = np.zeros((2, *values.shape))
    start = time.process_time()
    for fold in sorted(set(data.folds)):
        test = np.array(data.folds) == fold
        rater = extractor.fit(rows.take(np.flatnonzero(~test)), ln.Context())
        network[test] = rater.encode(rows.take(np.flatnonzero(test)).items)
        peer = make_pipeline(StandardScaler(), RidgeCV(np.logspace(0, 4, 9)))
        ridge[test] = peer.fit(x[~test], values[~test]).predict(x[test])
    found = [[np.corrcoef(*pair)[0, 1] for pair in zip(values.T, guess.T)] for guess in (network, ridge)]
    scores = [*zip(table.tags, *found), ("mean", *np.mean(found, axis=1))]
    print_table(("Rating", "Network", "Ridge"), scores)
    print(f"\nThe fits of all folds took {time.process_time() - start:.0f} s of CPU.")


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--epochs", type=int, default=PerceptualRefit().epochs)
    # Workers would not share the fits.
    arguments.set_defaults(jobs=1)
    options = arguments.parse_args()
    shared = Shared(ratings=options.data / "emotify" / "ratings.csv", epochs=options.epochs)
    ratings(shared, emotify(options.data, "genre"))
    compare(beside_defaults({"perceptual": shared}), options)
