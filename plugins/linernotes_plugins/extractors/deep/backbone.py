"""What the frozen pretrained networks share: windows, batches, and a record of their weights."""

from __future__ import annotations

import math
from abc import abstractmethod
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import attrs
import numpy as np
from attrs.validators import ge, le

import linernotes as ln
from linernotes_plugins.extractors.deep.weights import Located, locate

if TYPE_CHECKING:
    import torch

    from linernotes_plugins.extractors.deep.networks.frozen import Frozen

DEEP = ("torch", "safetensors", "timm", "transformers")
# A worker holds torch and its own copy of each network.
WORKER_BYTES = 2 * 2**30


@attrs.frozen
class Pin:
    """What the setting `weights` led to when a model was saved."""

    weights: str
    source: str
    revision: str
    width: int = attrs.field(validator=[ge(1), le(2**16)])


def restored(folder: Path, device: str) -> dict[str, Any]:
    """The settings that loading changes: the recorded weights, and a GPU that this machine may lack."""
    pins = tuple(
        Pin(p["weights"], p["source"], p["revision"], p["width"]) for p in ln.load_json(folder, "weights")
    )
    return {"pins": pins, "device": "cpu" if device == "cpu" else "auto"}


def save_pins(folder: Path, backbones: list[Backbone]) -> None:
    pins = [backbone.pin() for backbone in backbones]
    stored = [
        {"weights": p.weights, "source": p.source, "revision": p.revision, "width": p.width} for p in pins
    ]
    ln.save_json(folder, "weights", stored)


def gpu_workers(device: str) -> int | None:
    """1 where the device is a GPU, which processes would only fight over."""
    from linernotes_plugins.torch_support import pick_device

    return None if pick_device(device).type == "cpu" else 1


@attrs.frozen(kw_only=True)
class Backbone(ln.Extractor):
    """A pretrained network's output, averaged over evenly spaced windows that add up to `seconds`."""

    requires: ClassVar[tuple[str, ...]] = DEEP
    extra: ClassVar[str] = "deep"
    family: ClassVar[str]

    weights: str = ""
    revision: str = ""
    seconds: float = attrs.field(default=30.0, validator=[ge(1), le(360)])
    window: float = attrs.field(default=10.0, validator=[ge(1), le(30)])
    precision: Literal["float32", "bfloat16"] = "float32"
    device: str = "auto"
    _pins: tuple[Pin, ...] = attrs.field(default=(), repr=False)

    @abstractmethod
    def inputs(self, audio: ln.Audio) -> ln.Array:
        """What the network is given, a row for each window."""

    @abstractmethod
    def network(self, path: Path) -> torch.nn.Module:
        """The network with the weights at this path: from `inputs` to a vector for each window."""

    def find(self, source: str, revision: str) -> Located:
        return locate(source, revision)

    def located(self) -> Located:
        pin = self._pinned()
        return self.find(pin.source, pin.revision) if pin else self.find(self.weights, self.revision)

    def windows(self, samples: ln.Array, rate: int) -> ln.Array:
        """Windows by samples. Audio shorter than one window is repeated."""
        size = round(self.window * rate)
        if len(samples) <= size:
            return np.resize(samples, (1, size))
        count = max(1, math.ceil(min(len(samples), self.seconds * rate) / size - 0.1))
        centres = (np.arange(count) + 0.5) * len(samples) / count
        starts = np.clip(centres - size / 2, 0, len(samples) - size).astype(int)
        return np.stack([samples[start : start + size] for start in starts])

    def features(self) -> tuple[ln.Feature, ...]:
        return latent_features("z", self.family, self.width())

    def extract(self, audio: ln.Audio) -> ln.Array:
        return _frozen(self, self.located())(self.inputs(audio)).mean(axis=0)

    def width(self) -> int:
        pin = self._pinned()
        return pin.width if pin else _width(self, self.located())

    def pin(self) -> Pin:
        if pin := self._pinned():
            return pin
        found = self.located()
        return Pin(self.weights, found.source, found.revision, self.width())

    def cache_key(self) -> Any:
        return self.settings() | {"weights": "", "device": "", "revision": self.located().revision}

    def max_workers(self) -> int | None:
        import psutil

        return gpu_workers(self.device) or max(1, psutil.virtual_memory().total // WORKER_BYTES - 1)

    def pack(self, folder: Path) -> None:
        save_pins(folder, [self])

    def unpack(self, folder: Path) -> Self:
        return attrs.evolve(self, **restored(folder, self.device))

    def _pinned(self) -> Pin | None:
        return next((pin for pin in self._pins if pin.weights == self.weights), None)


@cache
def latent_features(stem: str, family: str, width: int) -> tuple[ln.Feature, ...]:
    return tuple(ln.Feature(f"{stem}{k}", family=family, opaque=True) for k in range(width))


@lru_cache(maxsize=3)
def _frozen(backbone: Backbone, found: Located) -> Frozen:
    from linernotes_plugins.extractors.deep.networks.frozen import Frozen

    return Frozen(backbone.network(found.path), backbone.device, backbone.precision)


@cache
def _width(backbone: Backbone, found: Located) -> int:
    """Measured, as configurations name it in many ways. This finds bad weights before any file is read."""
    rate = backbone.sample_rate or 16_000
    noise = ln.Audio(np.random.default_rng(0).normal(0, 0.1, rate), rate)
    return int(_frozen(backbone, found)(backbone.inputs(noise)).shape[1])
