"""Running one function over many items: here, on this machine's cores, or on a Dask cluster."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from midrib.base.errors import ClusterError, MidribError, UsageError, needs_extra

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS_VARIABLE = "OMP_NUM_THREADS"
_ITEMS_PER_PROCESS = 12  # fewer are done before a new process has started
_IN_FLIGHT_PER_WORKER = 8
_CONNECT_SECONDS = 10
_THREADS, _TEAM = 3, "midrib-ahead"  # more would only wait for the interpreter


def thread_limit() -> int | None:
    """Set in each worker, so that the workers do not fight over the cores."""
    limit = os.environ.get(THREADS_VARIABLE, "")
    return int(limit) if limit.isdigit() else None


def cores() -> int:
    from loky import cpu_count

    return int(cpu_count())


@dataclass(frozen=True)
class Pool:
    workers: int | None = None  # by default, as many as the cores and the work warrant
    scheduler: str | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise UsageError(f"workers must be at least 1, not {self.workers}")

    def map(
        self,
        work: Callable[[Item], Result],
        items: Sequence[Item],
        description: str,
        shared: Sequence[Path] = (),
    ) -> Generator[Result | MidribError, None, None]:
        """Each item's result or error, in order. Only a few results are held at a time.

        A cluster's workers must see the `shared` paths.
        """
        results = self._results(work, items, shared)
        if self.progress and len(items) > 1:
            from midrib.base.console import progress_bar

            with progress_bar() as bar:
                yield from bar.track(results, len(items), description=description)
        else:
            yield from results

    def map_or_raise(
        self,
        work: Callable[[Item], Result],
        items: Sequence[Item],
        description: str,
        shared: Sequence[Path] = (),
    ) -> Iterator[Result]:
        for result in self.map(work, items, description, shared):
            if isinstance(result, MidribError):
                raise result
            yield result

    def _results(
        self, work: Callable[[Item], Result], items: Sequence[Item], shared: Sequence[Path]
    ) -> Iterator[Result | MidribError]:
        warranted = len(items) // _ITEMS_PER_PROCESS
        workers = min(self.workers or (warranted > 1 and min(cores(), warranted)), len(items))
        if workers <= 1 and not self.scheduler:
            yield from (_attempt(work, item) for item in items)
            return
        opened = _cluster(self.scheduler, shared) if self.scheduler else _processes(workers)
        with opened as (executor, slots):
            pending: deque[Future[Result | MidribError]] = deque()
            for item in items:
                pending.append(executor.submit(_attempt, work, item))
                if len(pending) >= _IN_FLIGHT_PER_WORKER * slots:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()


def ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, with the next few done in threads meanwhile. If `items` fails, those come first."""
    threads = 1 if (thread_limit() or cores()) == 1 else _THREADS
    pending = deque[Future[Result]]()
    remaining, failure = iter(items), None
    executor = ThreadPoolExecutor(threads, _TEAM)
    try:
        while True:
            try:
                pending.append(executor.submit(work, next(remaining)))
            except StopIteration:
                break
            except MidribError as error:
                failure = error
                break
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        executor.shutdown(cancel_futures=True)
    if failure:
        raise failure


def in_a_team() -> bool:
    """Whether this is one of the threads of `ahead`, which keep the cores busy between them."""
    return threading.current_thread().name.startswith(_TEAM)


def _attempt(work: Callable[[Item], Result], item: Item) -> Result | MidribError:
    try:
        return work(item)
    except MidribError as error:
        return error


@contextmanager
def _processes(workers: int) -> Iterator[tuple[Executor, int]]:
    """loky, unlike the standard pool, does not rerun the caller's script in each process."""
    from multiprocessing import Pipe

    from loky import ProcessPoolExecutor

    threads = str(max(1, cores() // workers))
    limits = {THREADS_VARIABLE: threads, "OPENCV_FOR_THREADS_NUM": threads}
    lifeline, held = Pipe(duplex=False)
    executor = ProcessPoolExecutor(
        workers, env=limits, initializer=_follow_parent, initargs=(lifeline,)
    )
    try:
        yield executor, workers
    except BrokenExecutor as error:
        raise ClusterError("a worker died, perhaps out of memory; try fewer --workers") from error
    finally:
        executor.shutdown(kill_workers=True)
        held.close()
        lifeline.close()


def _follow_parent(lifeline: "Connection") -> None:
    """Leave interrupts to it, and end when it does, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str, shared: Sequence[Path]) -> Iterator[tuple[Executor, int]]:
    with needs_extra("cluster"):
        from distributed import Client, KilledWorker
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(f"{address}: no Dask scheduler answers there ({error})") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
        except TimeoutError as error:
            raise ClusterError(f"{address}: the scheduler has no workers") from error
        for path in shared:
            for worker, seen in client.run(os.path.exists, str(path)).items():
                if not seen:
                    raise ClusterError(f"{path}: the worker {worker} cannot see this path")
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except (KilledWorker, CancelledError) as error:
            raise ClusterError(f"{address}: the cluster gave up: {error!r}") from error
