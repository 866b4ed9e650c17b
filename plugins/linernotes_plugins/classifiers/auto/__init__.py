"""The default classifier, which chooses its own method."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import attrs
from attrs.validators import deep_iterable, ge, gt, in_, le, optional

import linernotes as ln

TRIES = ("shap", "metric", "linear", "trees", "composites")


@attrs.frozen(kw_only=True)
class Auto(ln.Classifier):
    """Chooses among kernel, linear and tree models and their averages, with calibrated predictions.

    `tries` names what it tries besides a plain kernel model: `shap` (columns weighted by correlation, and by
    TreeSHAP if trees help), a learned `metric`, a `linear` model, `composites` (the constructor `products`),
    boosted `trees`, and on request a `forest`.
    `folds` is the number of grouped inner folds: by default 5, or 3 for a longer table.
    `sharpness` narrows the kernel. `emphasis` and `floor` are those of the weighter `correlation`.
    """

    name: ClassVar[str] = "auto"
    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    tries: tuple[str, ...] = attrs.field(default=TRIES, validator=deep_iterable(in_((*TRIES, "forest"))))
    folds: int | None = attrs.field(default=None, validator=optional(ge(2)))
    sharpness: float = attrs.field(default=1.0, validator=[gt(0), le(100)])
    emphasis: float = attrs.field(default=1.0, validator=[ge(0), le(10)])
    floor: float = attrs.field(default=0.02, validator=[ge(0), le(1)])

    @property
    def kind(self) -> Literal["kernel"]:
        return "kernel"

    def search_space(self) -> Mapping[str, ln.Range | ln.Choice]:
        return {"sharpness": ln.Range(0.4, 4, log=True), "emphasis": ln.Range(0.4, 2.5, log=True)}

    def for_trial(self, earlier: Sequence[Mapping[str, Any]]) -> Self:
        """What is tuned touches only the kernels, so a trial need not pay for the rest."""
        return attrs.evolve(self, tries=tuple({"shap", "metric"} & set(self.tries)), folds=3)

    def fit(self, train: ln.Table, context: ln.Context) -> ln.Predictor:
        import scipy.linalg  # noqa: F401
        from threadpoolctl import threadpool_limits

        from linernotes_plugins.classifiers.auto.search import fit_blend

        # SciPy brings its own BLAS, which no limit reaches before it is loaded.
        with threadpool_limits(context.threads):
            return fit_blend(self, train, context)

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
            "where it helped there. Skill is the share of the uncertainty about the labels that it removed; "
            "a dash marks one that was given up early. These figures chose the model, so they are no "
            "measure of its accuracy: the held-out score is."
        )
        blocks: list[str | ln.Grid] = [text, ln.Grid(("Candidate", "Skill", "Share"), rows)]
        if products := model.analysis[self.name].get("products"):
            blocks.append(f"The products are {', '.join(products)}.")
        return [ln.Section("How the classifier was chosen", blocks)]


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Auto)
