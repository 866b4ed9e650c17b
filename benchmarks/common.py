"""What the benchmarks share: their arguments, timers and tables."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import attrs

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
LINERNOTES = str(Path(sys.executable).with_name("linernotes"))


def parser(description):
    """An argument parser that takes the data folder, which holds `emotify/` and `tables/`."""
    result = argparse.ArgumentParser(description=description)
    result.add_argument("data", type=Path, help="the folder with emotify/ and tables/")
    return result


def emotify(data, target):
    """Emotify's labels. A track with no mood counts as having none."""
    import linernotes as ln

    return ln.Dataset.load(data / "emotify" / "labels.csv", target=target, keep_untagged=target == "moods")


def emotify_files(data, count=None):
    """Evenly spaced tracks of Emotify; all of them by default."""
    files = sorted((data / "emotify" / "audio").rglob("*.mp3"))
    return files[:: max(1, len(files) // count)][:count] if count else files


def made_up_table(rows, columns, tags):
    """Correlated columns, and tags that each depend on a few hidden factors and on a product of two."""
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)
    hidden = random.normal(size=(rows, 40))
    x = hidden @ random.normal(size=(40, columns)) + 3 * random.normal(size=(rows, columns))
    mixed = hidden @ (random.normal(size=(40, tags)) * (random.random((40, tags)) < 0.15))
    margins = mixed + hidden[:, np.arange(tags) % 40] * hidden[:, [0]] + 2 * random.normal(size=(rows, tags))
    frame = pd.DataFrame(x.astype(np.float32)).add_prefix("f")
    y = margins > np.quantile(margins, 0.92, axis=0)
    frame["tags"] = [";".join(f"t{j}" for j in np.flatnonzero(row)) for row in y]
    frame["artist"] = (np.arange(rows) // 10).astype(str)
    return frame


def cpu_seconds(function, items):
    """The mean CPU time of `function` for an item, on one thread and after a warm-up; and its results."""
    from threadpoolctl import threadpool_limits

    function(items[0])
    with threadpool_limits(1):
        start = time.process_time()
        results = [function(item) for item in items]
        return (time.process_time() - start) / len(items), results


@attrs.frozen
class Usage:
    """`megabytes` is the peak of a process and its workers together; `largest` that of any one of them."""

    seconds: float
    megabytes: float
    largest: float
    output: str


def run(*command, env=None, allowed=(0,)):
    """Run a whole process, and measure its wall time and its resident memory."""
    import tempfile

    import psutil

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, total, largest = time.perf_counter(), 0, 0
        process = psutil.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env=os.environ | (env or {})
        )
        while True:
            try:
                status = process.wait(0.05 if time.perf_counter() - start < 3 else 0.25)
                break
            except (psutil.TimeoutExpired, subprocess.TimeoutExpired):
                try:
                    sizes = [p.memory_info().rss for p in (process, *process.children(recursive=True))]
                except psutil.Error:
                    continue
                total, largest = max(total, sum(sizes)), max(largest, *sizes)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status not in allowed:
            raise RuntimeError(f"{command} ended with {status}:\n{errors.read()[-2000:]}")
        return Usage(seconds, total / 2**20, largest / 2**20, output.read())


def print_table(header, rows):
    """Print a Markdown table, row by row as the rows arrive."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(f'{v:.3f}' if isinstance(v, float) else str(v) for v in row)} |", flush=True)
