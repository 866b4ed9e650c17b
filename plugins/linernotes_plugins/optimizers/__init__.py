"""GA, PSO and ES as the SHAP-guided optimisation paper sets them, and random search as the control."""

import linernotes as ln
from linernotes_plugins.optimizers.evolutionary import EvolutionStrategy, Genetic, ParticleSwarm
from linernotes_plugins.optimizers.random_search import RandomSearch


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    for optimizer in (Genetic, ParticleSwarm, EvolutionStrategy, RandomSearch):
        registry.add(optimizer)
