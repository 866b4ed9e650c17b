"""The `perceptual` extractor: ratings, such as tension, as a trained network predicts them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import attrs

import linernotes as ln
from linernotes_plugins.extractors.inner_model import InnerModel
from linernotes_plugins.extractors.perceptual.command import train_perceptual
from linernotes_plugins.extractors.perceptual.rater import Rater, clips
from linernotes_plugins.extractors.perceptual.training import PerceptualRefit

__all__ = ["Perceptual", "PerceptualRefit", "Rater"]


@attrs.frozen(kw_only=True, eq=False)
class Perceptual(InnerModel[Rater]):
    """Listeners' ratings, predicted by a network that you have trained with `linernotes train-perceptual`.

    `model` is its file. A model that is trained with this extractor keeps a copy of it.
    """

    name: ClassVar[str] = "perceptual"
    requires: ClassVar[tuple[str, ...]] = PerceptualRefit.requires
    extra: ClassVar[str] = PerceptualRefit.extra
    made_by: ClassVar[str] = "linernotes train-perceptual"

    def read(self, path: Path) -> Rater:
        return Rater.read(path)

    def write(self, path: Path) -> None:
        self.inner.write(path)

    def features(self) -> Sequence[ln.Feature]:
        return self.inner.features()

    def extract(self, audio: ln.Audio) -> ln.Array:
        return self.inner.encode([clips(audio)])[0]

    def seen(self) -> ln.Seen:
        return self.inner.seen


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Perceptual)
    registry.add(PerceptualRefit)
    summary = "Train the perceptual extractor's network on a table of ratings."
    registry.add(ln.Command("train-perceptual", summary, train_perceptual))
