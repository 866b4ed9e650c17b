"""Deep representations: pretrained backbones, learned acoustic states, and the network that fuses them."""

import linernotes as ln
from linernotes_plugins.extractors.deep.embedding import Embedding, Wav2Vec2
from linernotes_plugins.extractors.deep.export import export_states, state_sequences
from linernotes_plugins.extractors.deep.fusion import Fusion
from linernotes_plugins.extractors.deep.handcrafted import Handcrafted
from linernotes_plugins.extractors.deep.head import FusionHead
from linernotes_plugins.extractors.deep.spectrogram import Cnn14, MobileNet, ResNet50
from linernotes_plugins.extractors.deep.states import AcousticStates
from linernotes_plugins.extractors.deep.vae import MfccVae

__all__ = ["state_sequences"]


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    backbones = (Cnn14, ResNet50, MobileNet, Wav2Vec2, Embedding)
    for component in (*backbones, Handcrafted, AcousticStates, MfccVae, Fusion, FusionHead):
        registry.add(component)
    registry.add(ln.Command("states", "Export each track's sequence of acoustic states.", export_states))
