"""The options that every run shares, and running tasks under them."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

import attrs

from linernotes.errors import LinernotesError

if TYPE_CHECKING:
    from linernotes.interfaces.extractor import BaseExtractor

T = TypeVar("T")
R = TypeVar("R")


class RunOptions(TypedDict, total=False):
    """Keywords accepted by everything that extracts, fits or tags; see `Runtime`."""

    seed: int
    jobs: int | None
    cache: bool
    scheduler: Any
    timeout: float
    progress: bool


@attrs.frozen(kw_only=True)
class Runtime:
    """`jobs` defaults to all cores. `scheduler` is a Dask client or address. `timeout` is seconds a file."""

    seed: int = 0
    jobs: int | None = None
    cache: bool = True
    scheduler: Any = None
    timeout: float = 600.0
    progress: bool = False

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
        import loky

        return self.jobs or loky.cpu_count()

    def executor(self, extractors: Iterable["BaseExtractor"] = ()) -> tuple[Executor, int]:
        """The executor, and how many tasks it runs at once. An extractor may ask for fewer local ones."""
        if self.scheduler is not None:
            from linernotes.workers.cluster import cluster_workers

            workers = cluster_workers(self.scheduler)
            return workers, workers.width
        from linernotes.workers.local import local_workers

        count = min([self.cores, *filter(None, (extractor.max_workers() for extractor in extractors))])
        return local_workers(count), count

    def map(
        self,
        function: Callable[[T], R],
        items: Iterable[T],
        label: str = "",
        lost: Callable[[T, str], R] | None = None,
    ) -> Iterator[R]:
        """`function` of each item, in order: on the workers, or here when there is nothing to share out.

        With `lost`, even a lone item goes to a worker, and gives `lost(item, cause)` if that worker dies.
        """
        todo = list(items)
        with self.bar(label, len(todo)) as advance:
            if self.scheduler is None and (self.cores == 1 or (len(todo) < 2 and not lost)):
                for item in todo:
                    yield function(item)
                    advance()
                return
            from linernotes.workers.local import WorkerLost

            executor, _ = self.executor()
            pending = deque(executor.submit(function, item) for item in todo)
            try:
                for future in pending:
                    future.add_done_callback(lambda _: advance())
                for item in todo:
                    try:
                        result = pending[0].result()
                    except WorkerLost as error:
                        if lost is None:
                            raise
                        result = lost(item, str(error))
                    pending.popleft()
                    yield result
            finally:
                stop(executor, pending)

    @contextmanager
    def bar(self, label: str, total: int) -> Iterator[Callable[[], None]]:
        """A progress bar with the time left, on standard error. Yields the function that advances it."""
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


def stop(executor: Executor, futures: Iterable[Future[Any]]) -> None:
    """End the tasks that are left after an error or an interrupt."""
    if [future for future in futures if not future.cancel() and not future.done()]:
        executor.shutdown(wait=False)


def _serial(seed: int, cache: bool, timeout: float) -> Runtime:
    return Runtime(seed=seed, jobs=1, cache=cache, timeout=timeout)
