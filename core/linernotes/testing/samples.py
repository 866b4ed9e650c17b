"""Made-up audio and tables for tests."""

import numpy as np

from linernotes.audio.signal import Audio
from linernotes.interfaces.rows import Feature, Table, Task
from linernotes.synthetic import RATE, STYLES, render


def sample_audio(style: int = 0, seconds: float = 4.0, seed: int = 0) -> Audio:
    """A clip in one of the demo's synthetic styles."""
    return Audio(render(STYLES[style % len(STYLES)], seed, seed, seconds), RATE, file_seconds=seconds)


def sample_table(
    task: Task = "multiclass", rows: int = 120, columns: int = 8, tags: int = 3, seed: int = 0
) -> Table:
    """Standardised columns, of which column k decides tag k. The last one is constant."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)).astype(np.float32)
    x[:, -1] = 0
    margins = x[:, :tags] + 0.2 * random.normal(size=(rows, tags))
    y = margins == margins.max(axis=1, keepdims=True) if task == "multiclass" else margins > 0.3
    return Table(
        x=x,
        features=tuple(Feature(f"made_up.x{j}", f"Column {j}", f"family {j % 2}") for j in range(columns)),
        y=y.astype(np.int8),
        tags=tuple(f"tag [{k}] <{k}>" for k in range(tags)),
        task=task,
        tracks=np.arange(rows),
        groups=np.arange(rows) // 3,
    )
