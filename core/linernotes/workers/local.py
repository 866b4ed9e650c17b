"""Local worker processes, each of which can be lost without harm to the others."""

import atexit
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import loky
import psutil

from linernotes.base.errors import LinernotesError

T = TypeVar("T")

POLL_SECONDS = 0.05
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
# glibc otherwise returns each spectrogram's pages to the system, and faults them in again for the next.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20)}
# loky would take a late import of torch for a leak, restart the worker and warn the user.
GROWTH = {"LOKY_MAX_MEMORY_LEAK_SIZE": str(2**31)}
# Unless this is set, if only to nothing, loky prints a crashed worker's stack among the results.
CRASHES = {"PYTHONFAULTHANDLER": os.environ.get("PYTHONFAULTHANDLER", "")}


class WorkerLost(LinernotesError):
    """The process that ran a task crashed, hung or ran out of memory."""


class Lane:
    """One single-threaded process that runs one task at a time, so that a fault has one suspect."""

    def __init__(self) -> None:
        self._pool: Any = None
        self.stopped = threading.Event()
        self._sources: dict[str, str] = {}

    def run(self, task: Callable[[], T], timeout: float | None, sources: Mapping[str, str]) -> T:
        """The task's result. After `WorkerLost`, or an edit to its `sources`, it gets a new process."""
        if any(self._sources.get(path, digest) != digest for path, digest in sources.items()):
            self.close()
        self._sources.update(sources)
        if self._pool is None:
            environment = dict.fromkeys(THREAD_VARIABLES, "1") | ALLOCATOR | GROWTH | CRASHES
            self._pool = loky.ProcessPoolExecutor(
                1, initializer=_follow, initargs=(os.getpid(),), env=environment
            )
        pool = self._pool
        try:
            future = pool.submit(_run_in, os.getcwd(), task)
            started = time.monotonic()
            while not wait([future], POLL_SECONDS).done:
                if (waited := time.monotonic() - started) > (timeout or math.inf) or self.stopped.is_set():
                    self.close()
                    raise WorkerLost(
                        f"no result after {min(waited, timeout or waited):g} s; the worker was stopped"
                    )
            return future.result()
        except loky.BrokenProcessPool as error:
            self.close()
            if error.__cause__:
                cause = str(error.__cause__).strip('"\n ').splitlines()[-1]
                raise LinernotesError(f"A worker could not load its task: {cause}") from error
            raise WorkerLost("the worker process crashed or was killed for lack of memory") from error

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.shutdown(wait=True, kill_workers=True)


class LocalWorkers(Executor):
    """One run's executor.

    It borrows processes that are idle, and gives back those that it has not stopped.
    """

    def __init__(self, width: int) -> None:
        self.width = width
        self._threads = ThreadPoolExecutor(width)
        self._busy: set[Lane] = set()
        self._closed = False

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        """The attributes `timeout` and `sources` of `fn`, if it has them, are as for `Lane.run`."""
        timeout, sources = getattr(fn, "timeout", None), getattr(fn, "sources", {})
        return self._threads.submit(self._run, partial(fn, *args, **kwargs), timeout, sources)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Drop this run's waiting tasks, and stop its running ones."""
        with _LOCK:
            self._closed = True
            for lane in self._busy:
                lane.stopped.set()
        self._threads.shutdown(wait, cancel_futures=True)

    def _run(self, task: Callable[[], T], timeout: float | None, sources: Mapping[str, str]) -> T:
        with _LOCK:
            if self._closed:
                raise WorkerLost("the run has ended")
            # Last in, first out: a small job reuses a warm process instead of starting another.
            self._busy.add(lane := _IDLE.pop() if _IDLE else Lane())
            lane.stopped.clear()
        try:
            return lane.run(task, timeout, sources)
        finally:
            with _LOCK:
                self._busy.discard(lane)
                _IDLE.append(lane)


# Starting a process takes longer than most runs, so idle ones wait here for the next.
_IDLE: list[Lane] = []
_LOCK = threading.Lock()


@atexit.register
def _close_idle() -> None:
    for lane in _IDLE:
        lane.close()


def _run_in(folder: str, task: Callable[[], T]) -> T:
    os.chdir(folder)
    return task()


def _follow(parent: int) -> None:
    """Leave Ctrl-C and standard output to the parent, and end when it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    # When memory runs out, Linux should pick a worker and not the run.
    with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("500")

    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
