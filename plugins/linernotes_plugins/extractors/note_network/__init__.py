"""Note networks: which notes follow which, as a graph, and what its shape says about the music."""

import linernotes as ln
from linernotes_plugins.extractors.note_network.extractor import NoteNetwork
from linernotes_plugins.extractors.note_network.importance import measure_use
from linernotes_plugins.extractors.note_network.thresholds import threshold_scores

__all__ = ["NoteNetwork", "measure_use", "threshold_scores"]


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    from linernotes_plugins.extractors.note_network.commands import note_graph, note_thresholds

    registry.add(NoteNetwork)
    registry.add(ln.Command("note-graph", "Draw a track's note network, or write it as GraphML.", note_graph))
    registry.add(
        ln.Command(
            "note-thresholds", "Score note networks against their number of thresholds.", note_thresholds
        )
    )
