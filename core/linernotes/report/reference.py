"""Tables that describe a registered item, for `linernotes plugins NAME` and for the manual."""

import json
from typing import Any

from linernotes.base.errors import LinernotesError
from linernotes.base.section import Grid
from linernotes.roles.component import Component
from linernotes.roles.extractor import Extractor
from linernotes.roles.registry import Preset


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
