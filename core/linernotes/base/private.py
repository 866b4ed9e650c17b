"""Names that stay on their owner's machine when a model is shared. The model holds only a key to them."""

import hashlib
import json
import logging
import re
from collections.abc import Mapping
from typing import Any

from linernotes.base.atomic import replacing
from linernotes.base.errors import LinernotesError, describe
from linernotes.base.places import records_folder


def store_private(names: Mapping[str, Any]) -> str:
    """Keep JSON values, such as the training tracks' paths and artists, on this machine.

    Returns their key.
    """
    data = json.dumps(names).encode()
    path = records_folder() / "names" / f"{hashlib.sha256(data).hexdigest()}.json"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            temporary.write_bytes(data)
    except (OSError, LinernotesError) as error:
        logging.getLogger("linernotes").warning(
            "The training tracks' names could not be kept (%s). --keep-names stores them in the model.",
            describe(error).rstrip("."),
        )
    return path.stem


def load_private(key: str) -> dict[str, Any] | None:
    """What `store_private` kept under a key; None on another machine."""
    try:
        if re.fullmatch("[0-9a-f]{64}", key):
            return json.loads((records_folder() / "names" / f"{key}.json").read_bytes())
    except (OSError, ValueError):
        pass
    return None
