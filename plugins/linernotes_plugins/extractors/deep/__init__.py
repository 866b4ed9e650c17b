"""Deep representations: pretrained backbones, learned acoustic states, and the network that fuses them."""

import linernotes as ln
from linernotes_plugins.extractors.deep.embedding import Embedding, Wav2Vec2
from linernotes_plugins.extractors.deep.spectrogram import Cnn14, MobileNet, ResNet50


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    for component in (Cnn14, ResNet50, MobileNet, Wav2Vec2, Embedding):
        registry.add(component)
