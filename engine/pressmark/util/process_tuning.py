"""Process-wide optimisations, which only a program that owns its process may apply."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MMAP_THRESHOLD_BYTES = 30_000_000
_GC_THRESHOLD = 200_000


def tune_process() -> None:
    """Speed up searches by making the allocator retain freed memory. Call it once, from an entry point."""
    # Freeing a block of this size raises glibc's dynamic mmap threshold. Below the default threshold, each
    # search's bitmaps are unmapped and faulted in again, which takes longer than filling them.
    bytes(_MMAP_THRESHOLD_BYTES)


@contextmanager
def tune_batch_process() -> Iterator[None]:
    """Apply `tune_process`, and collect garbage rarely, in a process that exits after the block."""
    tune_process()
    # Most of a short job is importing Numba, whose objects are never garbage.
    gc.set_threshold(_GC_THRESHOLD)
    try:
        yield
    finally:
        gc.freeze()  # The collection at exit then has nothing to traverse.
