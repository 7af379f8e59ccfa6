"""Union, difference and intersection of postings lists (see `pressmark.index.kernels.postings_layout`).

Indexes in inner loops are cast to `uint64`, which avoids Numba's check for negative indexes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint64

from pressmark.index.kernels.bitsets import ALL_ONES, ONE, get_bit_mask, get_trailing_zero_mask
from pressmark.index.kernels.jit import inner_kernel, popcount, unchecked_kernel
from pressmark.index.kernels.packed_ints import (
    VALUES_PER_BLOCK,
    bisect_range,
    locate_range,
    read_in_range,
    read_value,
    set_value_bits,
    skip_blocks,
    unpack_block,
)
from pressmark.index.kernels.postings_layout import (
    DOC_FREQ,
    DOCS_OFFSET,
    FIELD,
    FREQS_OFFSET,
    MAX_FREQ,
    MIN_BITMAP_DENSITY,
    POSITIONS_OFFSET,
    RANK_BITS,
    TABLE_WIDTH,
    TOTAL_FREQ,
    WORDS_PER_RANK,
)
from pressmark.index.kernels.sorted_docs import bisect_docs
from pressmark.records.fields import TEXT_FIELDS
from pressmark.util.arrays import Array

FIELD_COUNT = len(TEXT_FIELDS)
_MIN_BATCH_SIZE, _BATCH_DOCS_PER_LIST = 4096, 32
_POSTINGS_PER_BISECTION = 16
_MAX_SEARCHED_BATCH_SIZE = 256
"""Bisecting a batch of up to this many docs costs less than clearing a bitmap for it."""


@inner_kernel
def is_bitmap(size: Any, word_count: Any) -> Any:
    """Return whether a list of `size` docs is stored as a bitmap of `word_count` words."""
    return size >= MIN_BITMAP_DENSITY * word_count


@inner_kernel
def locate_docs(postings: Array, lists: Array, list_index: Any, word_count: Any) -> tuple[Any, Any]:
    """Return the offset and number of the docs of `lists[list_index]`, or raise `IndexError`."""
    offset, size = int64(lists[list_index, DOCS_OFFSET]), int64(lists[list_index, DOC_FREQ])
    if is_bitmap(size, word_count):
        last_word = offset + word_count + (word_count - 1) // WORDS_PER_RANK
    else:
        last_word = (offset + size) // VALUES_PER_BLOCK
    if last_word >= len(postings):
        raise IndexError("a postings list extends beyond the postings array")
    return offset, size


@inner_kernel
def get_field(lists: Array, list_index: Any) -> Any:
    """Return the field of `lists[list_index]`, or raise `IndexError`."""
    if lists.shape[1] != TABLE_WIDTH or lists[list_index, FIELD] >= FIELD_COUNT:
        raise IndexError("a postings list has no valid field")
    return int64(lists[list_index, FIELD])


@inner_kernel
def locate_occurrences(postings: Array, lists: Array, list_index: Any, row: Any) -> tuple[Any, Any]:
    """Return the start and stop, among all the occurrences in `lists[list_index]`, of those in `row`."""
    if lists[list_index, MAX_FREQ] <= 1:
        return int64(row), int64(row) + 1
    index = int64(lists[list_index, FREQS_OFFSET]) + int64(row)
    return read_value(postings, index), read_value(postings, index + 1)


@inner_kernel
def locate_positions(postings: Array, lists: Array, list_index: Any, row: Any) -> tuple[Any, Any]:
    """Return the start and stop of the packed positions in `row` of a list, or raise `IndexError`."""
    start, stop = locate_occurrences(postings, lists, list_index, row)
    if not 0 <= start < stop <= lists[list_index, TOTAL_FREQ]:
        raise IndexError("a postings list has more positions than its table row states")
    offset = int64(lists[list_index, POSITIONS_OFFSET])
    return offset + start, offset + stop


@unchecked_kernel
def count_postings(lists: Array, field_mask: int) -> int:
    """Return the total length of the `lists` whose field is in `field_mask`."""
    posting_count = 0
    for list_index in range(len(lists)):
        posting_count += (field_mask >> get_field(lists, list_index) & 1) * lists[list_index, DOC_FREQ]
    return posting_count


@unchecked_kernel
def merge_lists(
    postings: Array, lists: Array, field_mask: int, is_member: bool, bitmap: Array, repeats: Array
) -> None:
    """Set to `is_member` the bits of `bitmap` for the docs of the `lists` whose field is in `field_mask`.

    If `repeats` is as long as `bitmap`, add to it the docs with more than one occurrence.
    """
    word_count, docs = len(bitmap), np.empty(VALUES_PER_BLOCK, np.uint32)
    has_repeats, flip = len(repeats) == word_count, uint64(0) if is_member else ALL_ONES
    for list_index in range(len(lists)):
        if not field_mask >> get_field(lists, list_index) & 1:
            continue
        offset, size = locate_docs(postings, lists, list_index, word_count)
        repeat_mask = ALL_ONES if lists[list_index, MAX_FREQ] > 1 else uint64(0)
        if is_bitmap(size, word_count):
            for index in range(word_count if has_repeats else 0):
                repeats[index] |= postings[uint64(offset + index)] & (bitmap[index] | repeat_mask)
            for index in range(word_count):
                bitmap[index] = (bitmap[index] ^ flip | postings[uint64(offset + index)]) ^ flip
            continue
        stop = offset + size
        if is_member and not has_repeats:
            set_value_bits(postings, offset, stop, bitmap)
            continue
        while offset < stop:
            count = unpack_block(postings, offset, stop, docs)
            offset += count
            for index in range(count):
                word_index, mask = uint64(docs[index] >> 6), get_bit_mask(docs[index])
                if word_index >= uint64(word_count):
                    raise IndexError("a doc ID exceeds the segment's doc count")
                if has_repeats:
                    repeats[word_index] |= mask & (bitmap[word_index] | repeat_mask)
                bitmap[word_index] = bitmap[word_index] | mask if is_member else bitmap[word_index] & ~mask


@inner_kernel
def get_batch_size(list_count: Any) -> Any:
    """Return how many docs to intersect at a time: few enough for the cache, and more than the lists."""
    return max(_MIN_BATCH_SIZE, _BATCH_DOCS_PER_LIST * list_count)


class BatchState(NamedTuple):
    """A batch of ascending docs as a bitmap, with scratch space for intersecting it with postings lists."""

    bits: Array
    slots: Array
    """For each word of `bits`, the index in the batch of its first doc. If empty, `bits` is not filled."""
    occupied: Array
    """The number of nonzero words of `bits`, followed by their indexes."""
    cursors: Array
    """For each list that is no bitmap, a row that no later batch precedes."""
    hits: Array
    """The batch indexes (row 0) and list rows (row 1) of the docs in the last intersection."""
    queue: Array
    """The queue of (word index, remaining bits) of `_intersect_dense_batch`."""
    unpacked: Array
    """The last block that was decoded."""


@unchecked_kernel
def create_batch_state(word_count: int, list_count: int, batch_size: int) -> BatchState:
    """Return an empty state for intersecting up to `batch_size` docs at a time with `list_count` lists."""
    max_occupied, has_bits = min(batch_size, word_count) + 2, batch_size > _MAX_SEARCHED_BATCH_SIZE
    occupied = np.empty(max_occupied, np.uint32)
    occupied[0] = 0
    return BatchState(
        np.zeros(word_count, uint64) if has_bits else np.empty(word_count, uint64),
        np.empty(word_count if has_bits else 0, np.uint32),
        occupied,
        np.zeros(list_count, np.uint32),
        np.empty((2, batch_size + VALUES_PER_BLOCK + 1), np.uint32),
        np.empty((max_occupied, 2), uint64),
        np.empty(VALUES_PER_BLOCK, np.uint32),
    )


@inner_kernel
def load_batch(state: BatchState, batch: Array, doc_count: Any) -> None:
    """Replace the batch in `state`. Raise `IndexError` unless `batch` ascends from 0 to below `doc_count`."""
    bits, slots, occupied = state.bits, state.slots, state.occupied
    for index in range(int64(occupied[0])):
        bits[occupied[index + 1]] = 0
    word_count, previous_doc, word, first_slot = uint64(0), -1, uint64(0), 0
    for slot in range(len(batch)):
        doc = int64(batch[slot])
        if doc < max(previous_doc, 0) or doc >= doc_count:
            raise IndexError("a doc ID is out of order or exceeds the segment's doc count")
        word_index, is_new = uint64(doc >> 6), doc >> 6 != previous_doc >> 6
        word = word & uint64(is_new) - ONE | get_bit_mask(doc)
        first_slot = slot if is_new else first_slot
        if len(slots):
            word_count += uint64(is_new)
            bits[word_index], slots[word_index], occupied[word_count] = word, first_slot, word_index
        previous_doc = int(doc)
    occupied[0] = word_count


@inner_kernel
def get_bitmap_rank(postings: Array, offset: Any, word_count: Any, word_index: Any, lower_mask: Any) -> Any:
    """Return how many bits of the bitmap at `offset` precede word `word_index` or are in its `lower_mask`."""
    first, index = uint64(offset), uint64(word_index)
    entry = postings[first + uint64(word_count) + index // uint64(WORDS_PER_RANK)]
    pair = (index & uint64(WORDS_PER_RANK - 1)) >> ONE
    rank = int64(entry >> RANK_BITS * WORDS_PER_RANK // 2) + (
        int64(entry >> RANK_BITS * int64(pair)) & (1 << RANK_BITS) - 1
    )
    previous_word = postings[first + (index & ~ONE)] & uint64(0) - (index & ONE)
    return rank + popcount(previous_word) + popcount(postings[first + index] & lower_mask)


@inner_kernel
def _intersect_dense_batch(state: BatchState, postings: Array, offset: Any, needs_rows: Any) -> Any:
    """Intersect a dense batch with the bitmap at `offset`, and return the hit count.

    Each pass takes one bit from every common word, since a loop over one word's bits is mispredicted.
    """
    bits, slots, occupied, _, hits, queue, _ = state
    hit_count, queue_length = uint64(0), uint64(0)
    for position in range(int64(occupied[0])):
        word_index = uint64(occupied[position + 1])
        common = bits[word_index] & postings[uint64(offset) + word_index]
        queue[queue_length, 0], queue[queue_length, 1] = word_index, common
        queue_length += uint64(common != 0)
    while queue_length:
        size, queue_length = queue_length, uint64(0)
        for index in range(size):
            word_index, common = queue[index, 0], queue[index, 1]
            lower_mask = get_trailing_zero_mask(common)
            hits[0, hit_count] = slots[word_index] + popcount(bits[word_index] & lower_mask)
            if needs_rows:
                hits[1, hit_count] = get_bitmap_rank(postings, offset, len(bits), word_index, lower_mask)
            hit_count += ONE
            common &= common - ONE
            queue[queue_length, 0], queue[queue_length, 1] = word_index, common
            queue_length += uint64(common != 0)
    return int64(hit_count)


@inner_kernel
def _intersect_bitmap(state: BatchState, batch: Array, postings: Array, offset: Any, needs_rows: Any) -> Any:
    """Intersect `batch` with the bitmap at `offset`, and return the hit count."""
    if len(state.slots) and len(batch) > 4 * int64(state.occupied[0]):
        return _intersect_dense_batch(state, postings, offset, needs_rows)
    hits, hit_count = state.hits, uint64(0)
    for slot in range(len(batch)):
        hits[0, hit_count] = slot
        hit_count += postings[uint64(offset + (batch[slot] >> 6))] >> uint64(batch[slot] & 63) & ONE
    for hit in range(hit_count if needs_rows else uint64(0)):
        doc = int64(batch[hits[0, hit]])
        lower_mask = get_bit_mask(doc) - ONE
        hits[1, hit] = get_bitmap_rank(postings, offset, len(state.bits), uint64(doc >> 6), lower_mask)
    return int64(hit_count)


@inner_kernel
def _search_batch(
    hits: Array, batch: Array, postings: Array, block: Any, first_row: Any, hit_count: Any
) -> Any:
    """Add to `hit_count` hits the docs of `block` that are in `batch`, and return the new number."""
    for index in range(block[3]):
        doc = read_in_range(postings, block, index)
        slot = min(bisect_docs(batch, doc, int64(0)), len(batch) - 1)
        hits[0, uint64(hit_count)], hits[1, uint64(hit_count)] = slot, first_row + index
        hit_count += batch[uint64(slot)] == doc
    return hit_count


@inner_kernel
def _scan_block(
    state: BatchState, postings: Array, offset: Any, start: Any, stop: Any, hit_count: Any
) -> Any:
    """Add to `hit_count` hits the loaded docs from index `start` up to `stop` or the end of its block.

    Return the new number of hits. The list's first value is at `offset`.
    """
    bits, slots, _, _, hits, _, docs = state
    last_word, new_count = uint64(len(bits) - 1), uint64(hit_count)
    for index in range(unpack_block(postings, start, stop, docs)):
        doc = docs[index]
        hits[0, new_count], hits[1, new_count] = doc, start - offset + index
        new_count += bits[min(uint64(doc >> 6), last_word)] >> uint64(doc & 63) & ONE
    for hit in range(uint64(hit_count), new_count):
        doc = hits[0, hit]
        word_index = min(uint64(doc >> 6), last_word)
        hits[0, hit] = slots[word_index] + popcount(bits[word_index] & get_bit_mask(doc) - ONE)
    return int64(new_count)


@inner_kernel
def _intersect_blocks(
    state: BatchState, batch: Array, postings: Array, list_index: Any, offset: Any, size: Any
) -> Any:
    """Intersect `batch` with the `size` packed docs at `offset`, and return the hit count.

    A block is skipped, bisected or scanned, according to how many docs of `batch` lie in its range. Index
    sorting clusters the matches, so that number varies widely within a list.
    """
    hits, hit_count, slot = state.hits, int64(0), int64(0)
    start, stop = offset + int64(state.cursors[list_index]), offset + size
    while slot < len(batch) and start < stop:
        start = skip_blocks(postings, batch[uint64(slot)], start, stop)
        state.cursors[list_index], block = start - offset, locate_range(postings, start, stop)
        if read_in_range(postings, block, 0) > batch[len(batch) - 1]:
            break
        last_doc = read_in_range(postings, block, block[3] - 1)
        far_slot = slot + (block[3] // _POSTINGS_PER_BISECTION if len(state.slots) else block[3])
        if far_slot < len(batch) and batch[uint64(far_slot)] <= last_doc:
            if len(state.slots):
                hit_count = _scan_block(state, postings, offset, start, stop, hit_count)
            else:
                hit_count = _search_batch(hits, batch, postings, block, start - offset, hit_count)
            is_last = start + block[3] >= stop
            slot = int64(len(batch)) if is_last else bisect_docs(batch, last_doc + 1, far_slot)
        while slot < len(batch) and batch[uint64(slot)] <= last_doc:
            index = bisect_range(postings, block, batch[uint64(slot)])
            hits[0, uint64(hit_count)], hits[1, uint64(hit_count)] = slot, start - offset + index
            hit_count += read_in_range(postings, block, index) == batch[uint64(slot)]
            slot += 1
        if hit_count > len(batch):
            raise IndexError("a postings list repeats a doc ID")
        start += block[3]
    return hit_count


@inner_kernel
def intersect_batch(
    state: BatchState, batch: Array, postings: Array, lists: Array, list_index: Any, needs_rows: Any
) -> Any:
    """Intersect the loaded `batch` with `lists[list_index]` into `state.hits`, and return the hit count.

    The list rows in `hits` are valid only with `needs_rows`.
    """
    offset, size = locate_docs(postings, lists, list_index, len(state.bits))
    if is_bitmap(size, len(state.bits)):
        return _intersect_bitmap(state, batch, postings, offset, needs_rows)
    return _intersect_blocks(state, batch, postings, list_index, offset, size)
