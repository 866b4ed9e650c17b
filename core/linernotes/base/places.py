"""Where linernotes keeps things on its user's machine."""

import os
from pathlib import Path

from platformdirs import user_cache_path, user_data_path


def cache_folder() -> Path:
    """What can be computed again."""
    return Path(os.environ.get("LINERNOTES_CACHE") or user_cache_path("linernotes")).expanduser()


def records_folder() -> Path:
    """What cannot: undo records, with the digests of outputs and the names behind models in subfolders."""
    return Path(os.environ.get("LINERNOTES_UNDO") or user_data_path("linernotes") / "undo").expanduser()
