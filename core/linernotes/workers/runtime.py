"""The options that every run shares, and running tasks under them."""

import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import contextmanager
from itertools import count
from typing import Any, TypeAlias, TypedDict, TypeVar

import attrs

from linernotes.base.errors import Cancelled, LinernotesError

T = TypeVar("T")
R = TypeVar("R")
Progress: TypeAlias = bool | Callable[[str, int, int], object]

POLL_SECONDS = 0.1


class RunOptions(TypedDict, total=False):
    """The keywords of everything that extracts, fits or tags. `Runtime` describes them."""

    seed: int
    jobs: int | None
    cache: bool
    scheduler: Any
    timeout: float
    progress: Progress
    cancel: threading.Event | None


@attrs.frozen(kw_only=True)
class Runtime:
    """How one run uses the machine. Its workers are its own: ending it disturbs no other run.

    Attributes:
        seed: The seed of every random choice.
        jobs: The number of worker processes; by default one for each core.
        cache: Whether to read and write the feature cache.
        scheduler: A Dask client, or a scheduler's address.
        timeout: The seconds after which a file is given up.
        progress: True for a bar on standard error, or a function that is called with the step's name, how
            many of its items are done, and their total.
        cancel: Once this event is set, from any thread, the run stops its workers and raises `Cancelled`.
    """

    seed: int = 0
    jobs: int | None = None
    cache: bool = True
    scheduler: Any = None
    timeout: float = 600.0
    progress: Progress = False
    cancel: threading.Event | None = None

    def __attrs_post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise LinernotesError(f"jobs must be 1 or more, not {self.jobs}. Leave it out to use all cores.")
        if not 0 <= self.seed < 2**31:
            raise LinernotesError(f"The seed must be from 0 to {2**31 - 1}, not {self.seed}.")
        if self.timeout <= 0:
            raise LinernotesError(f"The timeout must be more than 0 seconds, not {self.timeout}.")

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy that reaches a worker starts no workers of its own.
        return _serial, (self.seed, self.cache, self.timeout)

    @property
    def cores(self) -> int:
        """The number of local processes that the run may use."""
        import loky

        return self.jobs or loky.cpu_count()

    def check(self) -> None:
        """Raise `Cancelled` if the run has been cancelled. A long loop should call this now and then."""
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled("The run was cancelled.")

    @contextmanager
    def workers(self, most: int | None = None) -> Iterator[tuple[Executor, int]]:
        """Yield an executor, and how many tasks it runs at once: at `most` that many local ones.

        Its unfinished tasks end with the block.
        """
        from linernotes.workers.cluster import cluster_workers
        from linernotes.workers.local import LocalWorkers

        local = self.scheduler is None
        with (
            LocalWorkers(min(self.cores, most or self.cores))
            if local
            else cluster_workers(self.scheduler) as pool
        ):
            yield pool, pool.width

    def finished(self, futures: Collection[Future[R]]) -> set[Future[R]]:
        """Wait for one of the futures, and return those that are done."""
        while True:
            self.check()
            if done := wait(futures, POLL_SECONDS, "FIRST_COMPLETED").done:
                return done

    def map(
        self,
        function: Callable[[T], R],
        items: Iterable[T],
        label: str = "",
        lost: Callable[[T, str], R] | None = None,
    ) -> Iterator[R]:
        """Yield `function` of each item, in order: from the workers, if there is work to share.

        With `lost`, even a lone item goes to a worker, and gives `lost(item, cause)` if that worker dies.
        """
        todo = list(items)
        with self.bar(label, len(todo)) as advance:
            if self.scheduler is None and (self.cores == 1 or (len(todo) < 2 and not lost)):
                for item in todo:
                    self.check()
                    result = function(item)
                    advance()
                    yield result
                return
            from linernotes.workers.local import WorkerLost

            with self.workers() as (executor, _):
                futures = [executor.submit(function, item) for item in todo]
                running = set(futures)
                for item in todo:
                    while futures[0] in running:
                        for done in self.finished(running):
                            running.remove(done)
                            advance()
                    try:
                        result = futures.pop(0).result()
                    except WorkerLost as error:
                        if lost is None:
                            raise
                        result = lost(item, str(error))
                    yield result

    @contextmanager
    def bar(self, label: str, total: int) -> Iterator[Callable[[], object]]:
        """Report a step's progress. Yields the function to call as each of its `total` items is done."""
        if callable(report := self.progress) and label:
            done = count(1)
            report(label, 0, total)
            yield lambda: report(label, next(done), total)
            return
        if not (self.progress and label and total > 1):
            yield lambda: None
            return
        from rich import progress
        from rich.console import Console

        columns = (
            progress.TextColumn(label, markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
        )
        with progress.Progress(
            *columns,
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            console=Console(stderr=True),
            redirect_stdout=sys.stdout.isatty(),
            refresh_per_second=4,
        ) as display:
            task = display.add_task(label, total=total)
            yield lambda: display.advance(task)


def _serial(seed: int, cache: bool, timeout: float) -> Runtime:
    return Runtime(seed=seed, jobs=1, cache=cache, timeout=timeout)
