"""The everyday pipelines."""

from importlib.util import find_spec
from typing import Any

import linernotes as ln

EXTRACTORS = ["timbre", "rhythm", "tonality"]
# The other sets of named descriptors that need no trained model.
DESCRIPTORS = ["harmony", "librosa", "note-network"]


def preset(name: str, summary: str, **config: Any) -> ln.Preset:
    return ln.Preset(name, summary, {"extractors": EXTRACTORS} | config)


def thorough() -> ln.Preset:
    # A file's length tells how a collection was cut, not how it sounds.
    optional = [{"name": "essentia", "length": False}] if find_spec("essentia") else []
    return preset(
        "thorough",
        "The default with every installed set of descriptors, tuned for up to a minute in each fit",
        extractors=[*EXTRACTORS, *DESCRIPTORS, *optional],
        classifier="auto",
        auto={"tries": ["shap", "metric", "linear", "trees", "composites", "forest"]},
        optimizer="pso",
        pso={"budget": 24, "seconds": 60},
    )


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    for each in (
        preset("default", "The classifiers that do best on inner folds, averaged", classifier="auto"),
        preset(
            "fast",
            "The default's kernel model alone",
            classifier="auto",
            auto={"tries": ["shap"], "folds": 3},
        ),
        preset(
            "plain", "The baseline: XGBoost as the composite-features paper sets it", classifier="xgboost"
        ),
        preset("glass-box", "A scorecard of at most 30 terms, which prints on a page", classifier="additive"),
        thorough(),
    ):
        registry.add(each)
