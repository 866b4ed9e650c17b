"""The extractor, and its graph as an object and as a picture."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from attrs.validators import ge, le

import linernotes as ln
from linernotes_plugins.extractors.note_network import pitch
from linernotes_plugins.extractors.note_network.importance import report_sections
from linernotes_plugins.extractors.note_network.measures import MEASURES, measures, transitions
from linernotes_plugins.extractors.note_network.plots import network_plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RATE = 22050


@attrs.frozen(kw_only=True)
class NoteNetwork(ln.Extractor):
    """The shape of the network of notes that follow one another (EXAMINNER).

    Measures are taken at thresholds 0 to `thresholds` in each segment of `seconds`, and averaged. A node
    is a word of `word` notes, and one is read every `step` notes. `sharps` keeps the black keys apart from
    the white ones; `quarter_tones` gives 24 notes to the octave.
    """

    name = "note-network"

    thresholds: int = attrs.field(default=10, validator=[ge(0), le(100)])
    seconds: float = attrs.field(default=3.0, validator=[ge(1), le(30)])
    word: int = attrs.field(default=1, validator=[ge(1), le(4)])
    step: int = attrs.field(default=1, validator=[ge(1), le(16)])
    sharps: bool = False
    quarter_tones: bool = False

    def features(self) -> Sequence[ln.Feature]:
        return _features(self.thresholds)

    def extract(self, audio: ln.Audio) -> ln.Array:
        graphs = (self._transitions(piece)[1] for piece in audio.at(RATE).segments(self.seconds))
        return np.mean([measures(weights, self.thresholds) for weights in graphs], axis=0).ravel()

    def graph(self, audio: ln.Audio | str | Path, *, segment: int | None = None, threshold: int = 0) -> Any:
        """The `networkx.Graph` of one segment, counted from 0, or of the whole track.

        Nodes are names such as "C4", with a MIDI `pitch`. An edge's `weight` counts the moves between them.
        """
        import networkx

        sound = (audio if isinstance(audio, ln.Audio) else ln.Audio.load(audio)).at(RATE)
        if segment is not None:
            pieces = sound.segments(self.seconds)
            if not 0 <= segment < len(pieces):
                raise ln.LinernotesError(
                    f"There is no segment {segment}: choose from 0 to {len(pieces) - 1}."
                )
            sound = pieces[segment]
        if threshold < 0:
            raise ln.LinernotesError(f"The threshold must be 0 or more, not {threshold}.")
        words, weights = self._transitions(sound)
        names = [" ".join(map(pitch.note_name, word)) for word in words]
        graph = networkx.Graph()
        graph.add_nodes_from((name, {"pitch": float(word[0])}) for name, word in zip(names, words))
        pairs = np.argwhere(np.triu(weights > threshold))
        graph.add_weighted_edges_from((names[i], names[j], int(weights[i, j])) for i, j in pairs)
        return graph

    def picture(
        self, audio: ln.Audio | str | Path, *, segment: int | None = None, threshold: int = 0
    ) -> Figure:
        """`graph` as a Matplotlib figure."""
        return network_plot(self.graph(audio, segment=segment, threshold=threshold)).figure()

    def sections(self, model: ln.Model) -> Sequence[ln.Section]:
        return report_sections(model)

    def _transitions(self, audio: ln.Audio) -> tuple[ln.Array, ln.Array]:
        hertz = audio.memo("yin", lambda: pitch.fundamentals(audio.samples, RATE))
        notes = pitch.notes(hertz, sharps=self.sharps, quarter_tones=self.quarter_tones)
        return transitions(notes, self.word, self.step)


@cache
def _features(thresholds: int) -> tuple[ln.Feature, ...]:
    return tuple(
        ln.Feature(
            f"{name}_t{t}",
            description + (f", among moves made at least {t + 1} times" if t else ""),
            family="note network",
            idea=f"note network {name.replace('_', ' ')}",
            high=high,
            low=low,
        )
        for t in range(thresholds + 1)
        for name, description, high, low in MEASURES
    )
