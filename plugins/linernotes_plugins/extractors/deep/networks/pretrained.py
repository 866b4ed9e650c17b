"""timm's and transformers' networks, from a folder: safetensors only, and none of the model's own code."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import torch

import linernotes as ln
from linernotes_plugins.extractors.deep.weights import WEIGHTS, TooLarge, check_size

LOCAL = {"local_files_only": True, "trust_remote_code": False}
# Checkpoints often lack these, and nothing here runs them.
OPTIONAL = ("masked_spec_embed", "pooler.")


def image_network(architecture: str, folder: Path | None = None) -> torch.nn.Module:
    """A timm network from one-channel pictures to pooled features; with random weights without a folder."""
    import timm

    # Checked first, as timm would take a name with a prefix as something to download.
    if architecture not in timm.list_models():
        raise ln.LinernotesError(f"timm has no architecture '{architecture}'. Name one of timm's models.")
    if folder is None:
        return timm.create_model(architecture, num_classes=0, in_chans=1)
    with _reading(folder):
        overlay = {"file": str(folder / WEIGHTS)}
        return timm.create_model(
            architecture, pretrained=True, pretrained_cfg_overlay=overlay, num_classes=0, in_chans=1
        )


def transformer(folder: Path, layers: int | None = None) -> Any:
    """The model in a folder, or its first `layers` layers. No weight is left at random."""
    from transformers import AutoConfig, AutoModel

    with _reading(folder), _quiet():
        config = AutoConfig.from_pretrained(folder, **LOCAL)
        if layers is not None:
            if layers > (depth := getattr(config, "num_hidden_layers", 0)) or config.sub_configs:
                raise ValueError(f"layer cannot be {layers} for this model of {depth} layers; set it to none")
            config.num_hidden_layers = layers
        # A small file can describe a huge network, so it is measured first, without its numbers.
        with torch.device("meta"):
            outline = AutoModel.from_config(copy.deepcopy(config), trust_remote_code=False)
        check_size(4 * sum(each.numel() for each in (*outline.parameters(), *outline.buffers())))
        model, report = AutoModel.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            output_loading_info=True,
            **LOCAL,
        )
        if absent := [key for key in report["missing_keys"] if not any(part in key for part in OPTIONAL)]:
            raise ValueError(f"it lacks {len(absent)} of the model's tensors, such as {min(absent)}")
    return model


@cache
def front_end(folder: Path) -> Any:
    from transformers import AutoFeatureExtractor

    with _reading(folder), _quiet():
        return AutoFeatureExtractor.from_pretrained(folder, **LOCAL)


class AudioModel(torch.nn.Module):
    """From windows of samples to the model's audio embedding, or else its last layer's mean over time."""

    def __init__(self, folder: Path, layers: int | None) -> None:
        super().__init__()
        self.front_end = front_end(folder)
        model = transformer(folder, layers)
        self.model = model.get_encoder() if getattr(model.config, "is_encoder_decoder", False) else model

    def forward(self, waves: torch.Tensor) -> torch.Tensor:
        rate = self.front_end.sampling_rate
        # One at a time, as CLAP's front end treats a random member of a batch differently.
        parts = [
            self.front_end(wave, sampling_rate=rate, return_tensors="pt") for wave in waves.cpu().numpy()
        ]
        batch = {key: torch.cat([part[key] for part in parts]).to(waves.device) for key in parts[0]}
        batch = {key: value.float() if value.is_floating_point() else value for key, value in batch.items()}
        if hasattr(self.model, "get_audio_features"):
            return self.model.get_audio_features(**batch, return_dict=True).pooler_output
        return self.model(**batch).last_hidden_state.mean(dim=1)


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except TooLarge:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ln.LinernotesError(
            f"Cannot use the weights in {folder}: {cause}. Only models that need no code of their own and "
            "have safetensors weights can be used."
        ) from error


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers would print a progress bar, and a table of the heads that are left out."""
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
