"""What a trained model consists of."""

from collections.abc import Mapping
from typing import Any

import attrs

from linernotes.evaluation.results import Evaluation
from linernotes.explain.explainer import Explainer
from linernotes.fitting.settings import Settings
from linernotes.roles.extractor import Seen


@attrs.frozen(kw_only=True, eq=False, repr=False, slots=False)
class Trained(Explainer):
    """All that a model file holds. `ln.Model` describes it, and adds what can be done with it."""

    pipeline: Settings
    seen: Seen
    tracks: int
    target: tuple[str, ...] = ()
    evaluation: Evaluation | None = None
    failures: Mapping[str, str] = attrs.field(factory=dict)

    @property
    def analysis(self) -> Mapping[str, Any]:
        """What each stage recorded about its fit, by its name."""
        return self.fitted.analysis
