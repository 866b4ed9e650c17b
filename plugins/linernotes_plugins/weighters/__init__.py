"""SHAP-guided weighting and pruning, and their controls."""

import linernotes as ln
from linernotes_plugins.weighters.bounded import ShapBounded, Shuffled, XgboostImportance
from linernotes_plugins.weighters.pruning import ShapPrune


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    for weighter in (ShapBounded, ShapPrune, Shuffled, XgboostImportance):
        registry.add(weighter)
