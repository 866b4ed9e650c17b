"""The names in a model file. They are the format: the fields of classes may change, and these may not."""

from typing import Any

from linernotes.evaluation.results import Evaluation
from linernotes.fitting.scaling import Scaler
from linernotes.roles.rows import Feature

FORMAT, FORMAT_VERSION = "linernotes-model", 2


def feature_entry(feature: Feature) -> dict[str, Any]:
    """Without what is empty."""
    entry = {
        "name": feature.name,
        "description": feature.description,
        "family": feature.family,
        "unit": feature.unit,
        "idea": feature.idea,
        "high": feature.high,
        "low": feature.low,
        "formula": feature.formula,
        "parents": feature.parents,
        "opaque": feature.opaque,
        "neutral": feature.neutral,
        "salience": feature.salience,
        "verdict": feature.verdict,
    }
    return {key: value for key, value in entry.items() if value or key in ("name", "salience")}


def read_feature(entry: dict[str, Any]) -> Feature:
    texts = ("description", "family", "unit", "idea", "high", "low", "formula")
    fields: dict[str, Any] = {key: str(entry.get(key, "")) for key in texts}
    return Feature(
        str(entry["name"]),
        parents=tuple(entry.get("parents", ())),
        opaque=bool(entry.get("opaque")),
        neutral=(float(ends[0]), float(ends[1])) if (ends := entry.get("neutral")) else None,
        salience=float(entry.get("salience", 1)),
        verdict=bool(entry.get("verdict")),
        **fields,
    )


def scaler_arrays(scaler: Scaler) -> dict[str, Any]:
    return {"fill": scaler.fill, "centre": scaler.centre, "factor": scaler.factor}


def read_scaler(arrays: dict[str, Any]) -> Scaler:
    return Scaler(arrays["fill"], arrays["centre"], arrays["factor"])


def read_evaluation(entry: dict[str, Any] | None, failures: Any) -> Evaluation | None:
    """Its keys are those of `evaluate --json`, which are fixed too."""
    return Evaluation(**entry | {"failures": failures}) if entry else None
