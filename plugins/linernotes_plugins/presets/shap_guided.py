"""The SHAP-guided optimisation paper as published: a preset for each of its conditions."""

from typing import Any

import linernotes as ln

SURROGATE = {"trees": 450, "depth": 4, "rate": 0.035, "subsample": 0.85, "colsample": 0.8, "bins": 256}
OPTIMIZERS = ["ga", "pso", "es"]


def _preset(
    name: str, summary: str, weighter: str = "none", tuned: bool = False, **settings: Any
) -> ln.Preset:
    config: dict[str, Any] = {
        "base": "plain",
        "weighter": weighter,
        "optimizer": OPTIMIZERS if tuned else [],
        "classifier": "mlp",
        "validation": "holdout",
        "mlp": {"drop_hopeless": False, "mixed_precision": False, "members": 1},
    }
    if weighter != "none":
        config[weighter] = SURROGATE | settings
    return ln.Preset(name, summary, config)


# Conditions with equal weighters share one fit in a comparison: D with F, and E with G.
WHOLE: dict[str, Any] = {"diagnostics": False}
UNPRUNED: dict[str, Any] = WHOLE | {"taus": [0.0]}
CONDITIONS = {
    "A": _preset("shap-a", "Condition A: the original columns and the untuned MLP"),
    "C": _preset("shap-c", "Condition C: the original columns, tuned", tuned=True),
    "D": _preset("shap-d", "Condition D: SHAP weights, untuned", "shap-bounded", **UNPRUNED),
    "E": _preset("shap-e", "Condition E: SHAP weights and pruning, untuned", "shap-bounded", **WHOLE),
    "F": _preset("shap-f", "Condition F: SHAP weights, tuned", "shap-bounded", True, **UNPRUNED),
    "G": _preset("shap-g", "Condition G: SHAP weights and pruning, tuned", "shap-bounded", True, **WHOLE),
    "H": _preset("shap-h", "Condition H: shuffled SHAP weights, tuned", "shuffled", True, **UNPRUNED),
    "I": _preset(
        "shap-i", "Condition I: XGBoost's importance, tuned", "xgboost-importance", True, **UNPRUNED
    ),
}
PAPER = _preset(
    "shap-paper",
    "SHAP weighting and pruning, then an MLP tuned by GA, PSO and ES, as published, with all diagnostics",
    "shap-bounded",
    tuned=True,
    resamples=5,
)
PRUNING = _preset(
    "shap-paper-pruning", "The paper's first experiment: hard SHAP pruning", "shap-prune", sensitivity=True
)


@ln.hookimpl
def linernotes_register(registry: ln.Registry) -> None:
    for preset in (PAPER, PRUNING, *CONDITIONS.values()):
        registry.add(preset)
