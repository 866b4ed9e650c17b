"""The multilayer perceptron of the SHAP-guided optimisation paper."""

import linernotes as ln
from linernotes_plugins.classifiers.mlp.classifier import Mlp


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    registry.add(Mlp)
