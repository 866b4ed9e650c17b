"""The papers' sets of descriptors, each with its paper's classifier."""

import linernotes as ln

PRESETS = (
    ln.Preset(
        "e22",
        "The composite-features paper's 22 Essentia descriptors, with its XGBoost",
        {"extractors": ["essentia"], "classifier": "xgboost"},
    ),
    ln.Preset(
        "all-62",
        "e22 with the vocal, harmonic and perceptual features; set tagger.model and perceptual.model",
        {
            "extractors": ["essentia", "tagger", "harmony", "perceptual"],
            "classifier": "xgboost",
            # The published tables leave major dominants out of "dom".
            "harmony": {"major_dominants": False},
        },
    ),
    ln.Preset(
        "note-network",
        "Note networks of 3 s segments, min-max scaled, with a random forest pooled per track",
        {"extractors": ["note-network"], "classifier": "random-forest", "segment": 3, "scaling": "minmax"},
    ),
)


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    for preset in PRESETS:
        registry.add(preset)
