"""Run tasks in worker processes, keeping the results in order and only a few of them in memory."""

import gc
import os
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Protocol

lazy import loky

from pressmark.errors import CatalogueError
from pressmark.i18n import Localization, get_localization, set_localization
from pressmark.util.process_tuning import tune_process

type Task[Result] = Callable[[], Result]
type TaskSubmitter[Result] = Callable[[Task[Result]], Task[Result]]
"""Submits a task, and returns a function that waits for its result."""
type TaskRunner[Result] = Callable[[Iterable[Task[Result]]], Iterator[Result]]
"""Runs tasks concurrently, and yields their results in the tasks' order."""

MIN_PARALLEL_RECORDS = 12_000
"""Fewer records are processed in less time than worker processes take to start."""
_MAX_WORKERS = 4
_IDLE_TIMEOUT_SECONDS = 20


class _HasFulltext(Protocol):
    """What `batch_records` reads of a record: its pages of full text."""

    @property
    def fulltext(self) -> Sized: ...


def batch_records[Item](
    items: Iterable[Item], batch_size: int, get_record: Callable[[Item], _HasFulltext]
) -> Iterator[list[Item]]:
    """Yield `items` in lists of about `batch_size` records. A page of full text counts as one more record."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += 1 + len(get_record(item).fulltext)
        if size >= batch_size:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _initialize_worker(preload_module: str, localization: Localization) -> None:
    """Prepare a new worker process, with the parent's `localization`, and import `preload_module` in it."""
    if sys.stderr is None:
        # pythonw.exe has no standard streams, and loky's next step, `faulthandler.enable()`, needs one.
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
    set_localization(localization)
    tune_process()
    import_module(preload_module)
    # Analysis allocates millions of tuples and no cycles, and frees them after each batch.
    gc.set_threshold(2_000_000)


@contextmanager
def open_process_pool(worker_count: int, preload_module: str) -> Iterator[TaskSubmitter[Any]]:
    """Yield a submitter for a pool of `worker_count` processes, which import `preload_module` at once.

    With no workers, or one core, a task runs in this process when its result is requested. Raises
    CatalogueError if a worker dies.
    """
    if not worker_count or (os.cpu_count() or 1) == 1:
        yield lambda task: task
        return
    # Loky replaces a worker that has grown by 300 MB, which loses nothing.
    warnings.filterwarnings("ignore", "A worker was restarted", module="loky")
    # Unlike multiprocessing, loky does not run the caller's script again in each worker.
    # The timeout ends the workers of a parent process that was killed.
    pool = loky.ProcessPoolExecutor(
        worker_count,
        timeout=_IDLE_TIMEOUT_SECONDS,
        initializer=_initialize_worker,
        initargs=(preload_module, get_localization()),
    )
    pool.submit(int)
    try:
        yield lambda task: pool.submit(task).result
    except BrokenExecutor as error:
        raise CatalogueError(t"A worker process was stopped, perhaps for want of memory.") from error
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def open_task_runner(parallel: bool, preload_module: str) -> Iterator[TaskRunner[Any]]:
    """Yield a runner with a worker per core, up to four, or with none unless `parallel` is true."""
    worker_count = min(os.cpu_count() or 1, _MAX_WORKERS) if parallel else 0
    with open_process_pool(worker_count, preload_module) as submit_task:

        def run_tasks[Result](tasks: Iterable[Task[Result]]) -> Iterator[Result]:
            pending: deque[Task[Result]] = deque()
            for task in tasks:
                pending.append(submit_task(task))
                if len(pending) > 2 * worker_count:
                    yield pending.popleft()()
            while pending:
                yield pending.popleft()()

        yield run_tasks


@contextmanager
def map_ahead[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Iterator[Result]]:
    """Yield `map(function, items)`, whose next result a thread computes while the current one is in use."""
    if len(items) < 2:
        yield map(function, items)
        return
    with ThreadPoolExecutor(1) as executor:
        yield executor.map(function, items, buffersize=1)


@contextmanager
def run_in_background(tasks: Iterable[Task[object]], *, parallel: bool = True) -> Iterator[None]:
    """Run `tasks` in order in one thread during the block, then wait for them and raise the first error.

    An exception in the block cancels the tasks that have not started. Unless `parallel` is true, they run
    in this thread after the block.
    """
    if not parallel:
        yield
        for task in tasks:
            task()
        return
    executor = ThreadPoolExecutor(1)
    try:
        futures = list(map(executor.submit, tasks))
        yield
        for future in futures:
            future.result()
    finally:
        executor.shutdown(cancel_futures=True)
