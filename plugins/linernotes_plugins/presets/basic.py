"""The everyday pipelines."""

from typing import Any

import linernotes as ln

EXTRACTORS = ["timbre", "rhythm", "tonality"]


def preset(name: str, summary: str, **config: Any) -> ln.Preset:
    return ln.Preset(name, summary, {"extractors": EXTRACTORS} | config)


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
    ):
        registry.add(each)
