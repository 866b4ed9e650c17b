"""The composite-features paper's pipeline, with each of its two populations."""

import linernotes as ln

PUBLISHED = {
    "extractors": ["essentia"],
    "constructors": ["gp"],
    "classifier": "xgboost",
    "validation": "holdout",
}


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    for population in (100, 500):
        search = {"fitness": "refit", "features": 5, "population": population, "generations": 50}
        summary = f"Composite features as published: {population} trees a generation, an XGBoost fit for each"
        registry.add(ln.Preset(f"composite-paper-{population}", summary, PUBLISHED | {"gp": search}))
