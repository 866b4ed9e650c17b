"""Made-up datasets, and ways to run the installed program, for the core's tests."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import linernotes as ln

LINERNOTES = str(Path(sys.executable).with_name("linernotes"))


def table(rows=120, columns=6, *, tags=("a", "b", "c"), multilabel=False, noise=0.3, seed=0):
    """Column k decides tag k. Each artist has three tracks."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns))
    margins = x[:, : len(tags)] + noise * random.normal(size=(rows, len(tags)))
    given = margins > 0.2 if multilabel else margins == margins.max(axis=1, keepdims=True)
    labels = [[tag for tag, on in zip(tags, row) if on] for row in given]
    return ln.Dataset.from_arrays(x, labels, groups=np.arange(rows) // 3)


def write_table(path, data):
    frame = pd.DataFrame(data.x, columns=data.columns)
    frame["artist"] = data.groups
    frame["tags"] = [";".join(tag for tag, on in zip(data.tags, row) if on) for row in data.y]
    frame.to_csv(path, index=False)
    return path


def process(*command, env=None, status=0, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=os.environ | (env or {}), **options
    )
    assert done.returncode == status, done.stderr
    return done


def install(source, folder):
    """Really install a package, into a folder of its own. Returns the environment that finds it."""
    pip = (sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index")
    process(*pip, "--target", folder, source)
    return {"PYTHONPATH": str(folder)}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
