"""Made-up audio and tables for tests."""

import numpy as np

from linernotes.audio.signal import Audio
from linernotes.audio.synthetic import RATE, STYLES, render
from linernotes.roles.rows import Feature, Table
from linernotes.tasks.kinds import task_named


def sample_audio(style: int = 0, seconds: float = 4.0, seed: int = 0) -> Audio:
    """A clip in one of the demo's synthetic styles."""
    return Audio(render(STYLES[style % len(STYLES)], seed, seed, seconds), RATE, file_seconds=seconds)


def sample_table(
    task: str = "multiclass", rows: int = 120, columns: int = 8, tags: int = 3, seed: int = 0
) -> Table:
    """Standardised columns, of which column k decides tag k. The last one is constant."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)).astype(np.float32)
    x[:, -1] = 0
    margins = x[:, :tags] + 0.2 * random.normal(size=(rows, tags))
    kind = task_named(task)
    y = (
        (margins - margins.mean(axis=0)) / margins.std(axis=0)
        if kind.numeric
        else kind.decide(margins, 0.3).astype(np.int8)
    )
    return Table(
        x=x,
        features=tuple(Feature(f"made_up.x{j}", f"Column {j}", f"family {j % 2}") for j in range(columns)),
        y=y,
        tags=tuple(f"tag [{k}] <{k}>" for k in range(tags)),
        task=kind,
        tracks=np.arange(rows),
        groups=np.arange(rows) // 3,
    )
