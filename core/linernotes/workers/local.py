"""Local worker processes, each of which can be lost without harm to the others."""

import atexit
import os
import queue
import signal
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future, wait
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import loky
import psutil

from linernotes.errors import LinernotesError

T = TypeVar("T")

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
            if not wait([future], timeout).done:
                self.close()
                raise WorkerLost(f"no result after {timeout:g} s; the worker was stopped")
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
    """An executor over lanes. Processes start when first needed, and are kept for the next call."""

    def __init__(self, count: int) -> None:
        self._tasks: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any], Any]] = queue.SimpleQueue()
        self._lanes = [Lane() for _ in range(count)]
        # Last in, first out: a small job reuses a warm process instead of starting another.
        self._idle: queue.LifoQueue[Lane] = queue.LifoQueue()
        for lane in self._lanes:
            self._idle.put(lane)
            threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        """A `timeout` attribute on `fn` limits its running time."""
        future: Future[T] = Future()
        self._tasks.put((future, lambda: fn(*args, **kwargs), fn))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop the processes, and with them any running task. They start again on demand."""
        for lane in self._lanes:
            lane.close()

    def _serve(self) -> None:
        while True:
            future, task, given = self._tasks.get()
            if future.set_running_or_notify_cancel():
                lane = self._idle.get()
                try:
                    try:
                        result = lane.run(
                            task, getattr(given, "timeout", None), getattr(given, "sources", {})
                        )
                    finally:
                        self._idle.put(lane)
                    future.set_result(result)
                except BaseException as error:
                    future.set_exception(error)
            future = task = given = result = None  # type: ignore[assignment]


@cache
def local_workers(count: int) -> LocalWorkers:
    workers = LocalWorkers(count)
    atexit.register(workers.shutdown)
    return workers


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
