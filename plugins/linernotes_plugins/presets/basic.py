"""The everyday pipelines."""

import linernotes as ln

EXTRACTORS = ["timbre", "rhythm", "tonality"]


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(ln.Preset("default", "The default", {"extractors": EXTRACTORS, "classifier": "linear"}))
    registry.add(ln.Preset("plain", "The baseline", {"extractors": EXTRACTORS, "classifier": "xgboost"}))
