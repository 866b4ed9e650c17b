"""Running extractors outside a pipeline."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from linernotes.errors import LinernotesError, some
from linernotes.features.analysis import Heard
from linernotes.features.extraction import hear
from linernotes.interfaces.extractor import BaseExtractor
from linernotes.pipeline.material import Layout
from linernotes.pipeline.model import Inputs
from linernotes.pipeline.pipeline import Pipeline
from linernotes.tagging.inputs import Files, Reading, sources
from linernotes.workers.runtime import RunOptions, Runtime

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("linernotes")


def extract(
    inputs: Inputs,
    extractors: Any = ...,
    *,
    audio: str | Path | None = None,
    encoding: str | None = None,
    path: str | None = None,
    **options: Unpack[RunOptions],
) -> "pd.DataFrame":
    """A row for each file: `path`, then the features, by default the default pipeline's.

    A label file means all its rows. The files that failed, with their causes, are in `attrs["failures"]`.
    """
    import pandas as pd

    layout = Layout(Pipeline(extractors=extractors).extractors)
    if layout.learned:
        raise LinernotesError(
            f"{some(e.name for e in layout.learned)} learns from labelled tracks, so it has no features "
            "outside a trained pipeline. Use it with train or evaluate."
        )
    columns = [feature.name for feature in layout.features()]
    found = sources(inputs, Reading(audio, None, encoding, path))
    files = [file for source in found if isinstance(source, Files) for file in source]
    if not files:
        raise LinernotesError("The inputs hold no audio files.")
    x, names, failures = np.empty((len(files), len(columns)), np.float32), list[str](), {}
    results = hear((file for _, file in files), len(files), layout.tasks, None, Runtime(**options))
    for heard, (name, _) in zip(results, files):
        if heard.error:
            log.warning("Left out %s: %s", name, heard.error)
            failures[name] = heard.error
        else:
            x[len(names)] = np.concatenate([items[0]["values"] for items in heard.outputs])
            names.append(name)
            if heard.damage:
                log.warning("%s: %s; the rest is used.", name, heard.damage)
    if not names:
        raise LinernotesError(f"No file could be analysed. {files[0][0]}: {failures[files[0][0]]}")
    frame = pd.DataFrame(x[: len(names)], columns=columns)
    frame.insert(0, "path", pd.Series(names, dtype=object))
    frame.attrs["failures"] = failures
    frame.attrs["files"] = {name: file for name, file in files if name != file}
    return frame


def prepare(
    extractor: BaseExtractor, paths: Sequence[str | Path], **options: Unpack[RunOptions]
) -> list[Heard]:
    """The extractor's `prepare` for each file, through the workers and the cache: `item`, or `error`."""
    return list(hear(map(str, paths), len(paths), [extractor], None, Runtime(**options)))
