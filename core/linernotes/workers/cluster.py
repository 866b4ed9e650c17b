"""Dask workers behind the same executor interface as local ones."""

import io
import multiprocessing
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import PackageNotFoundError, entry_points, version
from typing import Any, TypeVar
from weakref import WeakSet

import cloudpickle

from linernotes.base.errors import LinernotesError, describe
from linernotes.workers.local import LocalWorkers, WorkerLost

T = TypeVar("T")

CONNECT_SECONDS = 30


def cluster_workers(scheduler: Any) -> "ClusterWorkers":
    """An executor for a Dask client, or for a scheduler's address."""
    try:
        client = _connect(scheduler) if isinstance(scheduler, str) else scheduler
    except ImportError as error:
        raise LinernotesError("A scheduler needs Dask: pip install 'linernotes[dask]'") from error
    except (OSError, ValueError, TypeError) as error:
        raise LinernotesError(f"Cannot reach the Dask scheduler {scheduler}: {describe(error)}") from error
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError as error:
        raise LinernotesError("The Dask scheduler has no workers. Start one: dask worker ADDRESS") from error

    def has_linernotes() -> bool:
        # Defined here so that it travels whole, and runs where linernotes is absent.
        return __import__("importlib.util").util.find_spec("linernotes") is not None

    for address, found in client.run(has_linernotes, on_error="ignore").items():
        if not found:
            raise LinernotesError(f"The Dask worker {address} lacks linernotes. Install it there.")
    return ClusterWorkers(client)


@cache
def _connect(address: str) -> Any:
    from distributed import Client

    return Client(address, set_as_default=False)


class ClusterWorkers(Executor):
    """Tasks travel as bytes, so a worker can check its plugins before it opens them."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self.width = max(1, sum(client.nthreads().values()))
        self._futures: WeakSet[Future[Any]] = WeakSet()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Drop this run's tasks. The cluster goes on."""
        for future in list(self._futures):
            future.cancel()

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        packer = _Packer()
        packer.dump(partial(fn, *args, **kwargs))
        task = (packer.buffer.getvalue(), packer.packages, getattr(fn, "timeout", None))
        remote = self.client.submit(_on_worker, *task, pure=False)
        future: Future[T] = Future()
        self._futures.add(future)
        future.add_done_callback(lambda _: remote.release())
        # Dask's own callbacks run in a thread pool, which prints a traceback for any that is due at exit.
        threading.Thread(target=_relay, args=(future, remote), daemon=True).start()
        return future


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the package and version of each plugin whose objects it packs."""

    def __init__(self) -> None:
        self.buffer = io.BytesIO()
        self.packages = {"linernotes": _version("linernotes")}
        super().__init__(self.buffer)

    def reducer_override(self, value: Any) -> Any:
        if package := _plugin_packages().get(type(value).__module__.partition(".")[0]):
            self.packages[package] = _version(package)
        return super().reducer_override(value)


def _relay(future: Future[Any], remote: Any) -> None:
    from distributed import KilledWorker

    # The run may have cancelled the future meanwhile.
    with suppress(InvalidStateError):
        try:
            future.set_result(cloudpickle.loads(remote.result()))
        except KilledWorker:
            future.set_exception(WorkerLost("every Dask worker that tried it was lost"))
        except BaseException as error:
            gone = LinernotesError("The Dask scheduler went away. Run again to go on from here.")
            future.set_exception(gone if remote.status == "cancelled" else error)


@cache
def _plugin_packages() -> dict[str, str]:
    """The distribution of each top-level module that holds a plugin."""
    points = {each.module.partition(".")[0]: each.dist for each in entry_points(group="linernotes")}
    return {module: dist.name for module, dist in points.items() if dist}


@cache
def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return ""


def _on_worker(payload: bytes, packages: dict[str, str], timeout: float | None) -> bytes:
    """Run the task in a child process, so that a crash or a hang costs that task and not the worker."""
    from distributed import get_worker

    worker = get_worker()
    for package, wanted in packages.items():
        if (found := _version(package)) != wanted:
            state = f"has version {found} of {package}" if found else f"lacks the plugin package {package}"
            raise LinernotesError(
                f"The Dask worker {worker.address} {state}. Install {package}=={wanted} there and restart it."
            )
    # Python denies a daemon children lest they be orphaned; these end by themselves with their parent.
    multiprocessing.current_process().daemon = False
    task = partial(_open_and_run, payload)
    task.timeout = timeout  # type: ignore[attr-defined]
    with LocalWorkers(1) as child:
        return child.submit(task).result()


def _open_and_run(payload: bytes) -> bytes:
    try:
        task = cloudpickle.loads(payload)
    except (ImportError, AttributeError) as error:
        raise LinernotesError(f"A Dask worker could not load its task: {describe(error)}") from error
    return cloudpickle.dumps(task())
