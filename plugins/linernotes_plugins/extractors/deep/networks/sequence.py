"""BERT, RoBERTa or XLNet over a sequence of acoustic states."""

from pathlib import Path
from typing import Any

import attrs
import torch
from attrs.validators import ge, in_, instance_of, le
from torch import nn

import linernotes as ln
from linernotes_plugins.extractors.deep.chunks import CHUNK_SECONDS, MAX_SECONDS
from linernotes_plugins.extractors.deep.networks.pretrained import transformer

# RoBERTa counts positions from 2.
# The keys of a `Shape` in a model file. They stay, whatever becomes of its fields.
STORED = ("kind", "width", "layers", "heads", "inner", "positions", "token_types", "activation", "epsilon")
POSITIONS = MAX_SECONDS // CHUNK_SECONDS + 2


def _count(default: int, low: int, high: int) -> Any:
    return attrs.field(default=default, validator=[instance_of(int), ge(low), le(high)])


@attrs.frozen(kw_only=True)
class Shape:
    """All that a model file may say about its transformer."""

    kind: str = attrs.field(validator=in_(("bert", "roberta", "xlnet")))
    width: int = _count(64, 1, 4096)
    layers: int = _count(2, 1, 48)
    heads: int = _count(4, 1, 64)
    inner: int = _count(128, 1, 16_384)
    positions: int = _count(POSITIONS, POSITIONS, 8192)
    token_types: int = _count(1, 1, 16)
    activation: str = attrs.field(default="gelu", validator=in_(("gelu", "gelu_new", "relu", "silu")))
    epsilon: float = attrs.field(default=1e-12, converter=float)

    def stored(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in STORED}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Shape":
        return cls(**{key: stored[key] for key in STORED})

    @classmethod
    def of(cls, config: Any) -> "Shape":
        xlnet = config.model_type == "xlnet"
        return cls(
            kind=config.model_type,
            width=config.hidden_size,
            layers=config.num_hidden_layers,
            heads=config.num_attention_heads,
            inner=config.d_inner if xlnet else config.intermediate_size,
            positions=POSITIONS if xlnet else config.max_position_embeddings,
            token_types=1 if xlnet else config.type_vocab_size,
            activation=config.ff_activation if xlnet else config.hidden_act,
            epsilon=config.layer_norm_eps,
        )

    def build(self) -> Any:
        """Its table of words is a stub, as the states have their own."""
        import transformers

        shared = {"vocab_size": 8, "layer_norm_eps": self.epsilon}
        if self.kind == "xlnet":
            sizes = {
                "d_model": self.width,
                "n_layer": self.layers,
                "n_head": self.heads,
                "d_inner": self.inner,
            }
            config = transformers.XLNetConfig(
                **shared, **sizes, ff_activation=self.activation, mem_len=None, use_mems_eval=False
            )
            return transformers.XLNetModel(config)
        model = transformers.BertModel if self.kind == "bert" else transformers.RobertaModel
        config = model.config_class(
            **shared,
            hidden_size=self.width,
            num_hidden_layers=self.layers,
            num_attention_heads=self.heads,
            intermediate_size=self.inner,
            max_position_embeddings=self.positions,
            type_vocab_size=self.token_types,
            hidden_act=self.activation,
        )
        return model(config, add_pooling_layer=False)


class SequenceEncoder(nn.Module):
    """From rows of states, padded with -1, to the mean of the transformer's last layer."""

    def __init__(self, shape: Shape, states: int) -> None:
        super().__init__()
        self.states = nn.Embedding(states, shape.width)
        # On the scale of the position embeddings, which would otherwise be drowned out.
        nn.init.normal_(self.states.weight, std=0.02)
        self.body = shape.build()

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        present = (sequences >= 0).float()
        embedded = self.states(sequences.clamp(min=0))
        hidden = self.body(inputs_embeds=embedded, attention_mask=present).last_hidden_state
        return (hidden * present[..., None]).sum(dim=1) / present.sum(dim=1, keepdim=True)


def pretrained_body(folder: Path, kind: str) -> tuple[Shape, dict[str, torch.Tensor]]:
    """A text model's shape, and its weights less those of its words."""
    model = transformer(folder)
    if model.config.model_type != kind:
        raise ln.LinernotesError(
            f"fusion.encoder is '{kind}', but fusion.encoder_weights names a '{model.config.model_type}' "
            "model. They must agree, on bert, roberta or xlnet."
        )
    try:
        shape = Shape.of(model.config)
    except ValueError as error:
        raise ln.LinernotesError(f"The encoder in {folder} cannot be used: {error.args[0]}.") from error
    return shape, {key: value for key, value in model.state_dict().items() if "word_embedding" not in key}
