"""Reading and matching token positions. `docs` arguments are always ascending."""

from typing import Any

import numpy as np
from numpy import int64

from pressmark.index.kernels.jit import inner_kernel, unchecked_kernel
from pressmark.index.kernels.packed_ints import VALUES_PER_BLOCK, read_value
from pressmark.index.kernels.postings import (
    create_batch_state,
    get_batch_size,
    get_field,
    intersect_batch,
    load_batch,
    locate_occurrences,
)
from pressmark.index.kernels.postings_layout import MAX_FREQ, POSITIONS_OFFSET, TOTAL_FREQ
from pressmark.util.arrays import Array

FIELD_SHIFT, DOC_SHIFT = 25, 28
"""A packed position holds a doc, a field and a token position. A spare bit keeps fields far apart."""
POSITION_MASK = (1 << FIELD_SHIFT) - 1
LAST_MASK_BIT = 63
"""A position mask has a bit for each lower position. This one, its sign, stands for all the others."""


@inner_kernel
def _pack_positions(
    postings: Array, lists: Array, list_index: Any, batch: Array, hits: Array, hit_count: Any, packed: Array
) -> Any:
    """Write to `packed` the positions of `hits` in `lists[list_index]`, and return their number."""
    offset, field, size = int64(lists[list_index, POSITIONS_OFFSET]), get_field(lists, list_index), 0
    for hit in range(hit_count):
        start, stop = locate_occurrences(postings, lists, list_index, int64(hits[1, hit]))
        if size + stop - start > len(packed):
            raise IndexError("a postings list has more positions than its table row states")
        prefix = int64(batch[hits[0, hit]]) << DOC_SHIFT | field << FIELD_SHIFT
        for occurrence in range(offset + start, offset + stop):
            packed[np.uint64(size)] = prefix | read_value(postings, occurrence) & POSITION_MASK
            size += 1
    return size


@inner_kernel
def _mask_positions(
    postings: Array, lists: Array, list_index: Any, hits: Array, hit_count: Any, masks: Array
) -> None:
    """Add to `masks`, by index in the batch, the positions of `hits` in `lists[list_index]`."""
    offset = int64(lists[list_index, POSITIONS_OFFSET])
    for hit in range(hit_count):
        start, stop = locate_occurrences(postings, lists, list_index, int64(hits[1, hit]))
        for occurrence in range(offset + start, offset + min(stop, start + LAST_MASK_BIT + 1)):
            masks[hits[0, hit]] |= 1 << min(read_value(postings, occurrence), LAST_MASK_BIT)


@unchecked_kernel
def read_positions(
    postings: Array, doc_count: int, lists: Array, field_mask: int, docs: Array, as_masks: bool
) -> Array:
    """Return the positions in `docs` of the `lists` whose field is in `field_mask`.

    They are unsorted packed positions, or with `as_masks` a position mask for each doc.
    """
    batch_size = max(min(get_batch_size(len(lists)), len(docs)), 1)
    state = create_batch_state((doc_count + 63) // 64, len(lists), batch_size)
    size = len(docs) if as_masks else 0
    result = np.zeros(size, int64)
    for start in range(0, len(docs), batch_size):
        batch = docs[start : start + batch_size]
        load_batch(state, batch, doc_count)
        for index in range(len(lists)):
            if not field_mask >> get_field(lists, index) & 1:
                continue
            hit_count = intersect_batch(state, batch, postings, lists, index, True)
            if as_masks:
                _mask_positions(postings, lists, index, state.hits, hit_count, result[start:])
                continue
            max_count = min(hit_count * int64(lists[index, MAX_FREQ]), int64(lists[index, TOTAL_FREQ]))
            capacity = size + min(max_count, VALUES_PER_BLOCK * len(postings))
            if capacity > len(result):
                previous, result = result, np.empty(capacity + size + len(docs), int64)
                for slot in range(size):
                    result[slot] = previous[slot]
            size += _pack_positions(postings, lists, index, batch, state.hits, hit_count, result[size:])
    return result[:size]


@unchecked_kernel
def match_at_distance(starts: Array, others: Array, distance: int) -> Array:
    """Return the sorted `starts` that have one of the sorted `others` exactly `distance` positions later."""
    matches, size, start_index, other_index = np.empty(len(starts), np.int64), 0, 0, 0
    while start_index < len(starts) and other_index < len(others):
        gap = others[other_index] - starts[start_index] - distance
        matches[size] = starts[start_index]
        size += gap == 0
        start_index += gap >= 0
        other_index += gap < 0
    return matches[:size]


@unchecked_kernel
def match_within_distance(starts: Array, length: int, others: Array, distance: int) -> tuple[Array, Array]:
    """Return the `starts` of spans of `length` that one of `others` follows within `distance` positions.

    The second result is the first such position for each. Both inputs are sorted.
    """
    matches, following = np.empty(len(starts), np.int64), np.empty(len(starts), np.int64)
    size, start_index, other_index = 0, 0, 0
    while start_index < len(starts) and other_index < len(others):
        gap = others[other_index] - starts[start_index] - length
        matches[size], following[size] = starts[start_index], others[other_index]
        size += 0 <= gap <= distance
        start_index += gap >= 0
        other_index += gap < 0
    return matches[:size], following[:size]
