"""Run long kernels, which release the GIL, on all the processor's cores."""

import os
from collections.abc import Callable, Iterable
lazy from concurrent.futures import ThreadPoolExecutor

from pressmark.util.cancellation import check_cancelled


def map_in_threads[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Return `function` of each of `items`. A cancelled search waits only for the running calls."""
    executor, results = ThreadPoolExecutor(os.process_cpu_count()), []
    try:
        for result in executor.map(function, items):
            check_cancelled()
            results.append(result)
    finally:
        executor.shutdown(cancel_futures=True)
    return results
