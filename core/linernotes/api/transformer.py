"""A Constructor or a Weighter as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from linernotes.base.arrays import Array
from linernotes.base.errors import LinernotesError
from linernotes.extraction.feature_set import FeatureSet
from linernotes.fitting.settings import Settings
from linernotes.fitting.stages import fit_columns
from linernotes.roles.component import Component
from linernotes.roles.registry import installed
from linernotes.roles.rows import Feature, Rows
from linernotes.tasks.kinds import MULTI_LABEL, SINGLE_LABEL
from linernotes.workers.runtime import Runtime


class SklearnTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Imputes and standardises, then applies the stage, a name or an instance. Do not rescale after it.

    The stage scores its choices with `classifier`. `y` holds classes, or is a 0/1 matrix of tags.
    """

    def __init__(self, stage: str | Component, classifier: Any = "linear", seed: int = 0) -> None:
        self.stage = stage
        self.classifier = classifier
        self.seed = seed

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the stage. Its inner folds keep each of the `groups` whole."""
        x = validate_data(self, X, ensure_all_finite=False)
        labels = np.asarray(y)
        tags = np.unique(labels) if labels.ndim == 1 else np.arange(labels.shape[1])
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(x.shape[1])])
        tracks, features = np.arange(len(x)), tuple(Feature(str(name)) for name in names)
        found = FeatureSet(names=("",) * len(x), x=x, features=features, tracks=tracks, fingerprints=())
        rows = Rows(
            y=(labels[:, None] == tags if labels.ndim == 1 else labels).astype(np.int8),
            tags=tuple(map(str, tags)),
            task=SINGLE_LABEL if labels.ndim == 1 else MULTI_LABEL,
            tracks=tracks,
            groups=tracks if groups is None else np.unique(groups, return_inverse=True)[1],
        )
        if len(tags) < 2 and labels.ndim == 1:
            raise LinernotesError("y holds only one class.")
        named = isinstance(self.stage, str) and self.stage in installed().names("weighter")
        key = "weighter" if named or getattr(self.stage, "role", "") == "weighter" else "constructors"
        pipeline = Settings({key: self.stage, "classifier": self.classifier})
        self.columns_ = fit_columns(pipeline, found, rows, Runtime(seed=self.seed, jobs=1)).columns
        return self

    def transform(self, X: Any) -> Array:
        """Return the scaled, constructed and weighted columns."""
        check_is_fitted(self)
        x = validate_data(self, X, ensure_all_finite=False, reset=False)
        return self.columns_.weighted(self.columns_.compute(x)[1])

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of the columns that `transform` gives."""
        check_is_fitted(self)
        return np.array(
            [f.name for f, weight in zip(self.columns_.features, self.columns_.weights) if weight], object
        )
