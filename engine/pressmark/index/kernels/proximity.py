"""The closest occurrences of pairs of terms in some docs.

Fields are read from the heaviest down, each only in the docs that have both terms there and can still gain.
"""

from typing import Any

import numpy as np

from pressmark.index.kernels.jit import inner_kernel, unchecked_kernel
from pressmark.index.kernels.packed_ints import read_value
from pressmark.index.kernels.postings import (
    FIELD_COUNT,
    BatchState,
    create_batch_state,
    intersect_batch,
    load_batch,
    locate_positions,
)
from pressmark.util.arrays import Array

_LIST, _ROW, _NEXT = range(3)
"""The columns of a posting. Those of one group in one doc form a linked list, which ends with -1."""


@inner_kernel
def _weigh_closest(postings: Array, lists: Array, first: Array, second: Array, weights: Array) -> Any:
    """Return the largest `weights[window + distance]` from a position of `first` to one of `second`."""
    first_start, first_stop = locate_positions(postings, lists, first[_LIST], first[_ROW])
    start, stop = locate_positions(postings, lists, second[_LIST], second[_ROW])
    window, best = len(weights) // 2, 0.0
    for first_index in range(first_start, first_stop):
        lowest = read_value(postings, first_index) - window
        for index in range(start, stop):
            column = read_value(postings, index) - lowest
            if column >= len(weights):
                break
            if column < 0:
                start = index + 1
            else:
                best = max(best, weights[column])
    return best


@inner_kernel
def _weigh_doc(postings: Array, lists: Array, nodes: Array, first: Any, seconds: Any, weights: Array) -> Any:
    """Return the largest `_weigh_closest` between the linked lists of `nodes` from `first` and `seconds`."""
    best = 0.0
    while first >= 0:
        second = seconds
        while second >= 0:
            best = max(best, _weigh_closest(postings, lists, nodes[first], nodes[second], weights))
            second = nodes[second, _NEXT]
        first = nodes[first, _NEXT]
    return best


@inner_kernel
def _link_postings(
    state: BatchState,
    batch: Array,
    postings: Array,
    lists: Array,
    group: Array,
    heads: Array,
    nodes: Array,
    count: Any,
) -> Any:
    """Append to `count` nodes the postings of `batch` in the lists from `group[0]` up to `group[1]`.

    Set `heads` to each doc's linked list, and return the new count. Nodes that do not fit are only counted.
    """
    for slot in range(len(batch)):
        heads[slot] = -1
    for index in range(group[0], group[1]):
        state.cursors[index] = 0
        for hit in range(intersect_batch(state, batch, postings, lists, index, True)):
            node, slot = nodes[min(count, len(nodes) - 1)], state.hits[0, hit]
            node[_LIST], node[_ROW], node[_NEXT], heads[slot] = index, state.hits[1, hit], heads[slot], count
            count += 1
    return count


@unchecked_kernel
def score_closest_pairs(
    postings: Array,
    doc_count: int,
    lists: Array,
    group_starts: Array,
    field_masks: Array,
    pairs: Array,
    docs: Array,
    weights: Array,
    field_order: Array,
) -> Array:
    """Return by pair and doc the largest `weights[field, window + distance]` between the pair's terms.

    `lists`, `group_starts` and `field_masks` are as in `pressmark.index.kernels.term_frequencies`. `pairs`
    has rows of two terms. `docs` ascend, and are few enough to be one batch. `field_order` has every field.
    """
    if len(weights) != FIELD_COUNT or field_masks.shape[1] != len(docs):
        raise IndexError("the weights or the field masks are incomplete")
    state = create_batch_state((doc_count + 63) // 64, len(lists), len(docs))
    buffers, nodes = np.empty((4, len(docs) + 1), np.int32), np.empty((4 * len(docs) + 1, 3), np.int32)
    batch, columns, firsts, seconds = buffers[0], buffers[1], buffers[2], buffers[3]
    scores = np.zeros((len(pairs), len(docs)))
    for field in field_order:
        max_weight = 0.0
        for column in range(weights.shape[1]):
            max_weight = max(max_weight, weights[field, column])
        for pair in range(len(pairs)):
            first, second, size = pairs[pair, 0], pairs[pair, 1], 0
            for column in range(len(docs)):
                batch[size], columns[size] = docs[column], column
                is_shared = (field_masks[first, column] & field_masks[second, column]) >> field & 1
                size += is_shared & (scores[pair, column] < max_weight)
            while size:
                load_batch(state, batch[:size], doc_count)
                count = np.int64(0)
                for term, heads in ((first, firsts), (second, seconds)):
                    group = group_starts[term * FIELD_COUNT + field :]
                    count = _link_postings(state, batch[:size], postings, lists, group, heads, nodes, count)
                if count <= len(nodes):
                    break
                nodes = np.empty((count, 3), np.int32)
            for slot in range(size):
                weight = _weigh_doc(postings, lists, nodes, firsts[slot], seconds[slot], weights[field])
                scores[pair, columns[slot]] = max(scores[pair, columns[slot]], weight)
    return scores
