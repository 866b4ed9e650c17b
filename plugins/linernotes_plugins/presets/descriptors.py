"""The papers' sets of descriptors, each with its paper's classifier."""

import linernotes as ln


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(
        ln.Preset(
            "note-network",
            "Note networks of 3 s segments, min-max scaled, with a random forest pooled per track",
            {
                "extractors": ["note-network"],
                "classifier": "random-forest",
                "segment": 3,
                "scaling": "minmax",
            },
        )
    )
