"""NumPy helpers for ragged arrays, which are stored flat with an array of offsets."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def to_smallest_dtype(values: Array) -> Array:
    """Return the non-negative integers `values` in the smallest dtype that holds them."""
    return values.astype(np.min_scalar_type(int(values.max(initial=0))))


def argsort_stable(values: Array) -> Array:
    """Return the stable order of the 32-bit non-negative `values`, several times faster than NumPy's own."""
    packed = values.astype(np.uint64) << np.uint64(32) | np.arange(len(values), dtype=np.uint32)
    packed.sort()
    return packed.astype(np.uint32)


def counts_to_offsets(counts: Array) -> Array:
    """Return the start offset of each of consecutive ranges of `counts` items, followed by the total."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def concatenate_ranges(starts: Array, counts: Array) -> Array:
    """Return the concatenation of `range(start, start + count)` over `starts` and `counts`."""
    offsets = counts_to_offsets(counts)
    indexes: Array = np.repeat(starts - offsets[:-1], counts) + np.arange(offsets[-1])
    return indexes


def gather_ranges(offsets: Array, selected: Array) -> Array:
    """Return the concatenation of `range(offsets[i], offsets[i + 1])` for each `i` in `selected`."""
    starts = offsets[selected].astype(np.int64, copy=False)
    return concatenate_ranges(starts, offsets[selected + 1] - starts)


def find_run_offsets(values: Array) -> Array:
    """Return the start of each run of equal `values`, followed by their length."""
    changes = np.ones(len(values) + 1, np.bool_)
    np.not_equal(values[1:], values[:-1], out=changes[1:-1])
    return np.flatnonzero(changes)
