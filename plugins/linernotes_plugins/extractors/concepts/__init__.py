"""The `concepts` extractor: what musicnn's two pretrained networks hear in a track."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, Literal, Self

import attrs
import numpy as np

import linernotes as ln
from linernotes_plugins.extractors.concepts import schema, sources, vocabulary
from linernotes_plugins.extractors.concepts.command import download
from linernotes_plugins.extractors.concepts.patches import RATE, spread_patches
from linernotes_plugins.extractors.concepts.weights import Weights

PACKED, NOTICE = "weights.npz", "LICENSE.txt"


@attrs.frozen(eq=False)
class _Held:
    """The weights that a setting led to; only their digest, for a pickle whose weights have left the cache.

    The registry's one instance serves a whole process, so it follows the `environment`. A loaded model and
    a worker's copy have None there, and keep their weights in any environment.
    """

    setting: str
    weights: Weights | str
    environment: tuple[str, ...] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return _Held, (self.setting, self.weights)


@attrs.frozen(kw_only=True, eq=False)
class Concepts(ln.Extractor):
    """Instruments, voices, styles, moods and eras, as musicnn's pretrained networks name them.

    Attributes:
        hidden: Add the networks' 400 hidden units, as opaque features.
        patches: The most stretches of 3 s to hear, evenly spread. Ten cover a clip of 30 s.
        only: "vocals" gives one number, vocal or instrumental, in place of the 100 tags.
        weights: The makers' wheel, the folder that it unpacks to, or a pruned file. By default it is what
            LINERNOTES_WEIGHTS names; without that, the weights are downloaded at first use.
    """

    name: ClassVar[str] = "concepts"
    sample_rate: ClassVar[int | None] = RATE
    files: ClassVar[tuple[str, ...]] = ("weights",)

    hidden: bool = False
    patches: int = attrs.field(default=10, validator=attrs.validators.ge(1))
    only: Literal["", "vocals"] = attrs.field(default="", validator=attrs.validators.in_(("", "vocals")))
    weights: str = attrs.field(default="", converter=str)
    _held: _Held | None = attrs.field(default=None, repr=False)

    def __attrs_post_init__(self) -> None:
        if self.hidden and self.only:
            raise ValueError("only=vocals gives one number, so it cannot go with hidden=true")

    def features(self) -> Sequence[ln.Feature]:
        if self.only:
            return (vocabulary.VOCALS,)
        return vocabulary.tag_features() + (vocabulary.hidden_features() if self.hidden else ())

    def extract(self, audio: ln.Audio) -> ln.Array:
        return self.by_patch(audio).mean(axis=0)

    def by_patch(self, audio: ln.Audio) -> ln.Array:
        """The features of each patch, in the order of time: patches by features. `extract` is their mean."""
        weights, audio = self._weights(), audio.at(RATE)

        def listen() -> ln.Array:
            patches = spread_patches(audio, self.patches)
            logits, units = zip(*(network(patches) for network in weights.networks))
            return np.hstack([*logits, *units])

        outputs = audio.memo(("concepts", weights.digest, self.patches), listen)
        logits = outputs[:, : len(vocabulary.OUTPUTS)]
        return vocabulary.vocals(logits)[:, None] if self.only else outputs if self.hidden else logits

    def unavailable(self) -> str:
        """Get the weights, by a download if need be. Returns "", or why they cannot be had and the remedy."""
        try:
            self._weights()
        except ln.LinernotesError as error:
            return str(error)
        return ""

    def cache_key(self) -> object:
        return self.settings() | {"weights": self._weights().digest}

    def check_saveable(self) -> None:
        self._weights()

    def pack(self, folder: Path) -> None:
        (folder / PACKED).write_bytes(self._weights().data)
        (folder / NOTICE).write_text(schema.LICENCE, encoding="utf-8")

    def unpack(self, folder: Path) -> Self:
        path = folder / PACKED
        try:
            if not path.is_file() or path.stat().st_size > schema.MAX_BYTES:
                raise ValueError("the file is missing or too large")
            return attrs.evolve(self, held=_Held(self.weights, Weights.of(path.read_bytes())))
        except ValueError as error:
            raise ln.ModelFileError(f"its weights for '{self.name}' cannot be used: {error}") from error

    def _weights(self) -> Weights:
        held = self._current()
        if isinstance(held, Weights):
            return held
        found = sources.at_hand(self.weights) or sources.download()
        if held and found.digest != held:
            raise ln.LinernotesError(
                f"This '{self.name}' was pickled with weights that have left the cache, and those here "
                "differ. Keep a model with `save`, which includes its weights."
            )
        object.__setattr__(self, "_held", _Held(self.weights, found, None if held else sources.environment()))
        return found

    def _current(self) -> Weights | str | None:
        """The weights that were found before, unless the setting or the environment has changed since."""
        held = self._held
        if held and held.setting == self.weights and held.environment in (None, sources.environment()):
            return held.weights
        return None

    def _digest(self) -> str | None:
        """The weights' digest, if it can be had without a download."""
        held = self._current()
        with suppress(ln.LinernotesError):
            held = held or sources.at_hand(self.weights)
        return held.digest if isinstance(held, Weights) else held

    def __eq__(self, other: object) -> bool:
        # Pipelines share the work of equal extractors, and a loaded model's weights may be any.
        if not isinstance(other, Concepts) or self._options() != other._options():
            return False
        if self._held or other._held:
            return self._digest() == other._digest()
        return self.weights == other.weights

    def __hash__(self) -> int:
        return hash(self._options())

    def _options(self) -> tuple[object, ...]:
        return type(self), self.hidden, self.patches, self.only


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Concepts)
    registry.add(
        ln.Command("download", "Get the weights of the extractor 'concepts' ahead of time.", download)
    )
