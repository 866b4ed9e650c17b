"""The backbones that read a log-mel spectrogram. The fusion network can also train these."""

from __future__ import annotations

from abc import abstractmethod
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le

import linernotes as ln
from linernotes_plugins.extractors.deep.backbone import Backbone
from linernotes_plugins.extractors.deep.weights import Located, locate, read_config
from linernotes_plugins.librosa_support import load_librosa

if TYPE_CHECKING:
    import torch

CHECKPOINT = (
    "Download the authors' Cnn14_mAP=0.431.pth from https://zenodo.org/records/3987831 and name the file: "
    "--set fusion.weights=FILE for a fusion preset, --set cnn14.weights=FILE for the extractor alone. "
    "To train without it, use --set fusion.from_scratch=true."
)


@attrs.frozen(kw_only=True)
class SpectrogramBackbone(Backbone):
    default_architecture: ClassVar[str]

    @abstractmethod
    def blank(self, architecture: str) -> torch.nn.Module:
        """The network with random weights."""

    def architecture(self) -> str:
        return self.default_architecture


@attrs.frozen(kw_only=True)
class Cnn14(SpectrogramBackbone):
    """The embedding of PANNs' CNN14, from the authors' AudioSet checkpoint file."""

    name: ClassVar[str] = "cnn14"
    family: ClassVar[str] = "CNN14 sound embedding"
    sample_rate: ClassVar[int] = 32_000
    default_architecture: ClassVar[str] = "cnn14"

    def find(self, source: str, revision: str) -> Located:
        if not source:
            raise ln.LinernotesError(f"CNN14 needs its pretrained weights. {CHECKPOINT}")
        try:
            return locate(str(Path(source).expanduser().absolute()), revision)
        except ln.LinernotesError as error:
            raise ln.LinernotesError(f"{error} {CHECKPOINT}") from error

    def inputs(self, audio: ln.Audio) -> ln.Array:
        # The checkpoint expects the recorded level, centred frames and Slaney's mel scale.
        padded = np.pad(self.windows(audio.samples, self.sample_rate), ((0, 0), (512, 512)), "reflect")
        power = np.stack([ln.Audio(wave, self.sample_rate).power(1024, 320) for wave in padded])
        return 10 * np.log10(np.maximum(power @ _slaney_bank(), 1e-10))[:, None]

    def blank(self, architecture: str) -> torch.nn.Module:
        from linernotes_plugins.extractors.deep.networks.cnn14 import Cnn14Network

        return Cnn14Network()

    def network(self, path: Path) -> torch.nn.Module:
        from linernotes_plugins.extractors.deep.networks.cnn14 import from_checkpoint

        try:
            return from_checkpoint(path)
        except ln.LinernotesError as error:
            raise ln.LinernotesError(f"{error} {CHECKPOINT}") from error


@cache
def _slaney_bank() -> ln.Array:
    return load_librosa().filters.mel(sr=32_000, n_fft=1024, n_mels=64, fmin=50, fmax=14_000).T


@attrs.frozen(kw_only=True)
class ImageBackbone(SpectrogramBackbone):
    """One of timm's image networks, with the spectrogram as a grey picture."""

    sample_rate: ClassVar[int] = 22_050

    window: float = attrs.field(default=5.0, validator=[ge(1), le(30)])

    def inputs(self, audio: ln.Audio) -> ln.Array:
        waves = self.windows(audio.levelled().samples, self.sample_rate)
        levels = np.stack([ln.Audio(wave, self.sample_rate).mel_db(128).T for wave in waves])
        # Music's levels spread over about 15 dB, and the networks were trained on pixels of unit spread.
        return (levels - levels.mean(axis=(1, 2), keepdims=True))[:, None] / 15

    def architecture(self) -> str:
        return str(read_config(self.located().path).get("architecture"))

    def blank(self, architecture: str) -> torch.nn.Module:
        from linernotes_plugins.extractors.deep.networks.pretrained import image_network

        return image_network(architecture)

    def network(self, path: Path) -> torch.nn.Module:
        from linernotes_plugins.extractors.deep.networks.pretrained import image_network

        return image_network(self.architecture(), path)


@attrs.frozen(kw_only=True)
class ResNet50(ImageBackbone):
    """The pooled features of an ImageNet ResNet50 that looks at the log-mel spectrogram."""

    name: ClassVar[str] = "resnet50"
    family: ClassVar[str] = "ResNet50 spectrogram embedding"
    default_architecture: ClassVar[str] = "resnet50"

    weights: str = "timm/resnet50.a1_in1k"


@attrs.frozen(kw_only=True)
class MobileNet(ImageBackbone):
    """The pooled features of an ImageNet MobileNetV3-Large that looks at the log-mel spectrogram."""

    name: ClassVar[str] = "mobilenet"
    family: ClassVar[str] = "MobileNetV3 spectrogram embedding"
    default_architecture: ClassVar[str] = "mobilenetv3_large_100"

    weights: str = "timm/mobilenetv3_large_100.ra_in1k"
