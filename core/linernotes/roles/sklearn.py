"""A scikit-learn classifier as a Classifier."""

from pathlib import Path
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.base.errors import LinernotesError, describe, some
from linernotes.roles.classifier import Classifier
from linernotes.roles.context import Context
from linernotes.roles.predictor import Predictor
from linernotes.roles.rows import Table
from linernotes.tasks.kinds import SINGLE_LABEL


@attrs.frozen(eq=False)
class SklearnPredictor(Predictor):
    """One fitted estimator for a single-label task, or one for each tag."""

    estimators: list[Any]
    multilabel: bool

    def predict_proba(self, x: Array) -> Array:
        each = [_proba(estimator, x) for estimator in self.estimators]
        return np.column_stack([proba[:, 1] for proba in each]) if self.multilabel else each[0]

    def save(self, folder: Path) -> None:
        (folder / "fitted.skops").write_bytes(_dumps([self.estimators, self.multilabel]))


@attrs.frozen(kw_only=True)
class SklearnClassifier(Classifier):
    """Any scikit-learn classifier. It is saved with skops, and only if skops trusts its types by default."""

    name: ClassVar[str] = "sklearn"

    _estimator: Any = None

    def fit(self, train: Table, context: Context) -> Predictor:
        from sklearn.base import clone

        unseeded = [
            k for k, v in self._estimator.get_params().items() if k.endswith("random_state") and v is None
        ]
        template = clone(self._estimator).set_params(**dict.fromkeys(unseeded, context.seed))
        targets = [train.classes] if train.task.exclusive else train.y.T
        return SklearnPredictor([clone(template).fit(train.x, y) for y in targets], not train.task.exclusive)

    def load(self, folder: Path) -> Predictor:
        return SklearnPredictor(*_load(folder / "fitted.skops"))

    def check_saveable(self) -> None:
        """Fitting adds types, so a copy is fitted on a few made-up rows."""
        from sklearn.base import clone

        trial = clone(self._estimator)
        try:
            trial.fit(np.random.default_rng(0).random((60, 8)), np.arange(60) % 2)
        except Exception:
            trial = self._estimator
        _dumps(trial)

    def cache_key(self) -> str:
        return repr(self._estimator.get_params())

    def pack(self, folder: Path) -> None:
        (folder / "estimator.skops").write_bytes(_dumps(self._estimator))

    def unpack(self, folder: Path) -> Self:
        return attrs.evolve(self, estimator=_load(folder / "estimator.skops"))


def _proba(estimator: Any, x: Array) -> Array:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(x)
    if not hasattr(estimator, "decision_function"):
        return (estimator.predict(x)[:, None] == estimator.classes_).astype(np.float64)
    margins = estimator.decision_function(x)
    return SINGLE_LABEL.link(margins if margins.ndim == 2 else np.column_stack([0 * margins, margins]))


def _dumps(value: Any) -> bytes:
    from skops import io

    try:
        data = io.dumps(value)
        problem = some(io.get_untrusted_types(data=data))
    except Exception as error:
        problem = describe(error)
    if problem:
        raise LinernotesError(
            f"This scikit-learn classifier cannot be saved safely: skops does not trust {problem}. "
            "Use one of the built-in classifiers, or use it with ln.evaluate, which saves nothing."
        )
    return data


def _load(path: Path) -> Any:
    from skops import io

    return io.load(path)
