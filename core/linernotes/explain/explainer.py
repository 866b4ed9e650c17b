"""A fitted pipeline with what it takes to explain it."""

from functools import cached_property

import attrs
import numpy as np

from linernotes.base.arrays import Array
from linernotes.explain.attribution import sampled_shapley
from linernotes.explain.ideas import Ideas
from linernotes.explain.sample import TrainingSample
from linernotes.fitting.fitted import FittedPipeline
from linernotes.roles.predictor import Attribution
from linernotes.roles.rows import Feature
from linernotes.tasks.task import Task


@attrs.frozen(kw_only=True, eq=False, repr=False, slots=False)
class Explainer:
    """The part of a model that reasons are made from."""

    tags: tuple[str, ...]
    task: Task
    fitted: FittedPipeline
    memory: TrainingSample

    @property
    def features(self) -> tuple[Feature, ...]:
        """The extracted, then the encoded, then the constructed features."""
        return self.fitted.columns.features

    @property
    def weights(self) -> Array:
        """Each feature's weight; 0 for one that the classifier does not see."""
        return self.fitted.columns.weights

    @cached_property
    def ideas(self) -> Ideas:
        """The features in the groups that each make one reason."""
        return Ideas.of(self.features, self.memory.x)

    @cached_property
    def feature_units(self) -> tuple[Array, Array]:
        """Each feature's centre and spread: its own value is `scaled * spread + centre`."""
        scalers = self.fitted.columns.scalers
        return np.concatenate([s.centre for s in scalers]), np.concatenate([s.spread for s in scalers])

    def own_units(self, scaled: Array, columns: int | slice = slice(None)) -> Array:
        """Return scaled values of these features in their own units."""
        centre, spread = self.feature_units
        return scaled.astype(np.float32) * spread[columns] + centre[columns]

    def attribute(self, scaled: Array) -> Attribution:
        """Return each feature's part in each score, for rows of scaled features such as `memory.x`."""
        fitted, kept = self.fitted, np.flatnonzero(self.weights)
        x = fitted.columns.weighted(scaled.astype(np.float32))
        found = fitted.predictor.attribute(x)
        if found is None:
            typical = fitted.columns.weighted(self.memory.typical[None])[0]
            found = sampled_shapley(fitted.predictor, x, typical, [self.features[j] for j in kept])
        if len(kept) < len(self.features):
            values = np.zeros((*found.base.shape, len(self.features)))
            values[..., kept] = found.values
            found = attrs.evolve(found, values=values)
        if not self.task.numeric:
            return found
        base = found.base * fitted.spread + fitted.centre
        return Attribution(found.values * fitted.spread[:, None], base, self.task.scale, found.method)
