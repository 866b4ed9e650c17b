"""The default classifier, which chooses its own method."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Literal

import attrs
from attrs.validators import deep_iterable, ge, in_, optional

import linernotes as ln

TRIES = ("shap", "metric", "linear", "trees", "composites")
# Up to this many rows, more inner folds are cheap and make the choices steadier.
SHORT_TABLE = 1_500


@attrs.frozen(kw_only=True)
class Auto(ln.Classifier):
    """Chooses among kernel, linear and tree models and their averages, with calibrated probabilities.

    `tries` names what it tries besides a plain kernel model: `shap` weighting, a learned `metric`, a
    `linear` model, boosted `trees` and `composites`. `folds` is the number of grouped inner folds: by
    default 5, or 3 for a longer table.
    """

    name: ClassVar[str] = "auto"

    tries: tuple[str, ...] = attrs.field(default=TRIES, validator=deep_iterable(in_(TRIES)))
    folds: int | None = attrs.field(default=None, validator=optional(ge(2)))

    @property
    def kind(self) -> Literal["kernel"]:
        return "kernel"

    def fit(self, train: ln.Table, context: ln.Context) -> ln.Predictor:
        import scipy.linalg  # noqa: F401
        from threadpoolctl import threadpool_limits

        from linernotes_plugins.classifiers.auto.search import fit_blend

        # SciPy brings its own BLAS, which no limit reaches before it is loaded.
        with threadpool_limits(context.threads):
            return fit_blend(
                train, context, self.tries, self.folds or (5 if len(train) <= SHORT_TABLE else 3)
            )

    def load(self, folder: Path) -> ln.Predictor:
        from linernotes_plugins.classifiers.auto.blend import Blend

        return Blend.load(folder)

    def sections(self, model: ln.Model) -> Sequence[ln.Section]:
        candidates = model.analysis.get(self.name, {}).get("candidates")
        if not candidates:
            return ()
        rows = [
            (c["name"], c["skill"], f"{c['share']:.0%}" if c["share"] else "left out") for c in candidates
        ]
        text = (
            "Each candidate was scored on inner folds of the training tracks, and joined the average only "
            "where it helped there. Skill is the share of the uncertainty about the tags that it removed; "
            "a dash marks one that was given up early. These figures chose the model, so they are no "
            "measure of its accuracy: the held-out score is."
        )
        return [
            ln.Section(
                "How the classifier was chosen", [text, ln.Grid(("Candidate", "Skill", "Share"), rows)]
            )
        ]


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Auto)
