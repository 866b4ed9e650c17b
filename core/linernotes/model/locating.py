"""A second hearing of a file, in short windows, which tells where each of its reasons is strongest."""

from collections.abc import Callable, Sequence

import attrs
import numpy as np

from linernotes.base.arrays import Array, pooled
from linernotes.explain.track import Windows
from linernotes.extraction.analysis import Analysis
from linernotes.extraction.loop import analyse_files
from linernotes.roles.extractor import BaseExtractor
from linernotes.workers.runtime import Runtime

# Two bars at 80 BPM, which is the least that shows a tempo.
SECONDS = 6
# Six minutes: as much as is heard of a file for its tags.
MOST = 60


def windows(
    paths: Sequence[str],
    tasks: Sequence[BaseExtractor],
    segment: float | None,
    runtime: Runtime,
    columns: Callable[[Sequence[Analysis]], tuple[Array, Array, Array]],
) -> list[Windows | None]:
    """Each file's windows; None if it cannot be heard now. `columns` gives values, scaled ones and tracks."""
    files, quiet = [(path, path) for path in paths], attrs.evolve(runtime, progress=False)
    results: list[Windows | None] = []
    for _, found in analyse_files(files, 0, tasks, segment, quiet, SECONDS, MOST):
        heard = [window for window in found.windows if not window[2].error]
        # A scrap at the end is extreme in everything.
        if heard := [(start, end, each) for start, end, each in heard if end - start > SECONDS / 2] or heard:
            values, scaled, tracks = columns([each for *_, each in heard])
            scaled = pooled(np.where(np.isfinite(values), scaled, np.nan), tracks)
            results.append(Windows(np.array([window[:2] for window in heard]), scaled))
        else:
            results.append(None)
    return results
