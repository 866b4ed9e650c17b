"""What the weighters share: the settings of their surrogate."""

from __future__ import annotations

from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import deep_iterable, ge, gt, le, min_len

import linernotes as ln
from linernotes_plugins.surrogate import Surrogate, fit_surrogate

SHARE: Any = attrs.validators.and_(ge(0), le(1))
SHARES: Any = deep_iterable(SHARE, min_len(1))


def relative(importance: ln.Array) -> ln.Array:
    """Equation 15. Where no column matters, none matters less than another."""
    return importance / importance.max() if importance.any() else np.ones(len(importance))


@attrs.frozen(kw_only=True)
class SurrogateWeighter(ln.Weighter):
    """The settings of the surrogate. It is fitted on at most `rows` rows."""

    tasks: ClassVar[tuple[ln.Task, ...]] = ln.TASKS

    trees: int = attrs.field(default=40, validator=ge(1))
    depth: int = attrs.field(default=3, validator=ge(1))
    rate: float = attrs.field(default=0.2, validator=[gt(0), le(1)])
    subsample: float = attrs.field(default=0.85, validator=[gt(0), le(1)])
    colsample: float = attrs.field(default=0.3, validator=[gt(0), le(1)])
    bins: int = attrs.field(default=32, validator=ge(2))
    rows: int = attrs.field(default=10_000, validator=ge(10))
    diagnostics: bool = True

    def surrogate(self, train: ln.Table, seed: int) -> Surrogate:
        names = ("trees", "depth", "rate", "subsample", "colsample", "bins", "rows")
        return fit_surrogate(train, seed, **{name: getattr(self, name) for name in names})
