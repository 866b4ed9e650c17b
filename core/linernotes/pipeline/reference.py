"""A learned extractor's own head, as the later stages see it."""

from collections.abc import Callable

import attrs
import numpy as np

from linernotes.interfaces.rows import Array
from linernotes.pipeline.scaling import Scaler


@attrs.frozen(eq=False)
class Reference:
    """An encoder's `head` over the scaled table, of which the encoder gave the columns `part`."""

    head: Callable[[Array], Array]
    part: slice
    scaler: Scaler

    def unscaling(self) -> tuple[Array, Array]:
        """The encoder's own columns are the table's times the first array, plus the second."""
        factor = self.scaler.factor[self.part]
        return 1 / np.where(factor > 0, factor, np.inf), self.scaler.centre[self.part]

    def __call__(self, x: Array) -> Array:
        scale, shift = self.unscaling()
        return self.head((x[:, self.part] * scale + shift).astype(np.float32))
