"""Top-k selection."""

import numpy as np

from pressmark.index.kernels.jit import checked_kernel, unchecked_kernel
from pressmark.util.arrays import Array

_MAX_HEAP_SIZE, _BUCKET_COUNT = 32, 1024
_MIN_SPREAD = 2.0**-1000


@unchecked_kernel
def _select_bucket(values: Array, k: int) -> tuple[Array, int]:
    """Return the `values` in a narrow range that has the `k`-th largest, and its rank among them."""
    low, high = np.inf, -np.inf
    for value in values:
        low, high = value if value < low else low, value if value > high else high
    if not _MIN_SPREAD < high - low < np.inf:
        return (values[:1], 1) if high == low else (values, k)
    scale, counts = (_BUCKET_COUNT - 1) / (high - low), np.zeros(_BUCKET_COUNT, np.uint32)
    buckets = np.empty(len(values), np.uint16)
    for index, value in enumerate(values):
        buckets[index] = np.int64((high - value) * scale) & _BUCKET_COUNT - 1
        counts[buckets[index]] += 1
    bucket = 0
    while bucket < _BUCKET_COUNT - 1 and counts[bucket] < k:
        k, bucket = k - int(counts[bucket]), bucket + 1
    selected, count = np.empty(counts[bucket] + 1), 0
    for index, value in enumerate(values):
        selected[np.uint64(count)] = value
        count += buckets[index] == bucket
    return selected[:count], k


@unchecked_kernel
def find_kth_largest(values: Array, k: int) -> float:
    """Return the `k`-th largest of `values`, by a histogram and a heap. NumPy's partition is slow on ties."""
    if k > _MAX_HEAP_SIZE:
        values, k = _select_bucket(values, k)
    heap = np.full(2 * k + 2, np.inf)
    heap[1 : k + 1] = -np.inf
    for value in values:
        if value > heap[1]:
            node = 1
            while True:
                child = 2 * node + (heap[2 * node + 1] < heap[2 * node])
                if child > k or heap[child] >= value:
                    break
                heap[node], node = heap[child], child
            heap[node] = value
    return float(heap[1])


@checked_kernel
def select_top_k(values: Array, docs: Array, tie_ranks: Array, k: int) -> Array:
    """Return the ascending indexes of the `k` largest `values`.

    Ties go to the lowest `tie_ranks[docs[i]]`.
    """
    threshold = find_kth_largest(values, k)
    indexes, tied_ranks = np.empty(len(values) + 1, np.int64), np.empty(len(values))
    candidate_count, tie_count = 0, 0
    for index, value in enumerate(values):
        indexes[candidate_count] = index
        candidate_count += value >= threshold
    for index in indexes[:candidate_count]:
        if values[index] == threshold:
            tied_ranks[tie_count] = -np.float64(tie_ranks[docs[index]])
            tie_count += 1
    if candidate_count == k:
        return indexes[:candidate_count]
    max_rank, kept_count = -find_kth_largest(tied_ranks[:tie_count], k - candidate_count + tie_count), 0
    for index in indexes[:candidate_count]:
        indexes[kept_count] = index
        kept_count += values[index] > threshold or tie_ranks[docs[index]] <= max_rank
    return indexes[:kept_count]
