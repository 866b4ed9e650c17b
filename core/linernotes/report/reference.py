"""Tables that describe a registered item, for `linernotes plugins NAME` and for the manual."""

import json
from typing import Any

from linernotes.errors import LinernotesError
from linernotes.interfaces.component import Component
from linernotes.interfaces.extractor import Extractor
from linernotes.registry import Preset
from linernotes.report.section import Grid


def details(item: Any) -> list[Grid]:
    grids = []
    values = (
        item.config if isinstance(item, Preset) else item.settings() if isinstance(item, Component) else {}
    )
    if values:
        grids.append(Grid(["Setting", "Value"], [[key, json.dumps(value)] for key, value in values.items()]))
    if isinstance(item, Extractor):
        try:
            features = item.qualified(item.features())
        except LinernotesError:
            # Its features come from a file that a setting has yet to name.
            return grids
        rows = [[f.name, f.description + (f" ({f.unit})" if f.unit else "")] for f in features]
        grids += [Grid(["Feature", "Meaning"], rows)] if rows else []
    return grids
