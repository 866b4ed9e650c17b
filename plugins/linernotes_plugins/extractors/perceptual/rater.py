"""A trained perceptual model: its input, its predictions, and its file."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.inner_model import column_names

Weights: TypeAlias = "Mapping[str, ln.Array]"

# The paper's input: 40 MFCCs of 15 s.
COEFFICIENTS, WINDOW, HOP = 40, 2048, 1024
CLIP_FRAMES = 15 * 22050 // HOP
MAX_CLIPS = 4
MAX_NETWORKS = 10
FORMAT = "linernotes-perceptual-1"
FILE = "perceptual.safetensors"


def clips(audio: ln.Audio) -> ln.Item:
    """The MFCCs of up to four evenly spaced clips of 15 s. A shorter track is repeated to that length."""
    mfcc = audio.levelled().mfcc(COEFFICIENTS, 64, WINDOW, HOP)
    count = min(max(round(len(mfcc) / CLIP_FRAMES), 1), MAX_CLIPS)
    starts = np.linspace(0, max(len(mfcc) - CLIP_FRAMES, 0), count).astype(np.intp)
    frames = (starts[:, None] + np.arange(CLIP_FRAMES)) % len(mfcc)
    return {"clips": np.ascontiguousarray(mfcc[frames].transpose(0, 2, 1), np.float16)}


def is_rater(path: Path) -> bool:
    with path.open("rb") as file:
        return f'"__metadata__":{{"{FORMAT}"'.encode() in file.read(100)


@attrs.frozen(eq=False)
class Rater(ln.Encoder):
    """Networks whose mean output, times `spread` plus `centre`, is a rating for each of `columns`."""

    columns: tuple[str, ...]
    centre: ln.Array
    spread: ln.Array
    networks: tuple[Weights, ...]
    seen: ln.Seen = attrs.field(factory=ln.Seen)
    analysis: Mapping[str, Any] = attrs.field(factory=dict)

    def features(self) -> Sequence[ln.Feature]:
        return [
            ln.Feature(
                name,
                f"The rating '{column}', as a network trained on listeners' ratings predicts it",
                idea=f"predicted {column}",
                high=f"sounds like music rated high for '{column}'",
                low=f"sounds like music rated low for '{column}'",
            )
            for name, column in zip(column_names(self.columns), self.columns)
        ]

    def encode(self, items: Sequence[ln.Item]) -> ln.Array:
        from linernotes_plugins.extractors.perceptual.network import predict

        outputs = [predict(weights, [item["clips"] for item in items]) for weights in self.networks]
        return (np.mean(outputs, axis=0) * self.spread + self.centre).astype(np.float32)

    def save(self, folder: Path) -> None:
        self.write(folder / FILE)

    def write(self, path: str | Path, *, keep_names: bool = False, force: bool = False) -> None:
        """One safetensors file, with everything but the weights as JSON in its header. See `Model.save`."""
        from safetensors.numpy import save

        names = {"groups": sorted(self.seen.groups), "analysis": dict(self.analysis)}
        shared = {"groups": [], "analysis": {**self.analysis, "failures": {}}}
        about = {
            "columns": self.columns,
            "centre": self.centre.tolist(),
            "spread": self.spread.tolist(),
            "networks": len(self.networks),
            "fingerprints": sorted(self.seen.fingerprints),
            "anonymous": self.seen.anonymous,
        } | (names if keep_names else shared)
        if self.seen.groups and not keep_names:
            about["private"] = ln.store_private(names)
        arrays = {f"{k}/{name}": a for k, weights in enumerate(self.networks) for name, a in weights.items()}
        with ln.writing(path, force=force, ours=is_rater) as temporary:
            temporary.write_bytes(save(arrays, {FORMAT: json.dumps(about)}))

    @classmethod
    def read(cls, path: str | Path) -> Rater:
        """The model in a file that `write` made."""
        if not Path(path).is_file():
            raise ln.ModelFileError(f"Cannot load {path}: there is no such file.")
        try:
            return cls._read(path)
        except Exception as error:
            raise ln.ModelFileError(
                f"Cannot load {path}: it is damaged, or was not made by `linernotes train-perceptual`."
            ) from error

    @classmethod
    def _read(cls, path: str | Path) -> Rater:
        from safetensors import safe_open

        with safe_open(path, "numpy") as file:
            about = json.loads(file.metadata()[FORMAT])
            networks: list[dict[str, ln.Array]] = [{} for _ in range(min(about["networks"], MAX_NETWORKS))]
            for key in file.keys():  # noqa: SIM118
                number, name = key.split("/")
                networks[int(number)][name] = file.get_tensor(key)
        if "private" in about:
            about |= ln.load_private(about["private"]) or {"anonymous": True}
        size = len(about["columns"])
        rater = cls(
            columns=tuple(map(str, about["columns"])),
            centre=np.array(about["centre"], float).reshape(size),
            spread=np.array(about["spread"], float).reshape(size),
            networks=tuple(networks),
            seen=ln.Seen(
                frozenset(about["fingerprints"]), frozenset(about["groups"]), bool(about.get("anonymous"))
            ),
            analysis=dict(about["analysis"]),
        )
        # Parts that do not fit together should fail now, and not at the first track.
        trial = rater.encode([{"clips": np.zeros((1, COEFFICIENTS, CLIP_FRAMES))}])
        if trial.shape != (1, size) or not np.isfinite(trial).all():
            raise ValueError(trial)
        return rater
