"""Read whole postings lists in order, which is several times faster than intersecting them with most docs.

Each kernel adds to an array by doc. The long lists advance together, a tile of docs at a time, so that the
part of the array that is being written fits the processor's cache. Each short list is read through at once.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint64

from pressmark.index.kernels.array_addresses import prefetch_item
from pressmark.index.kernels.bitsets import ONE, get_bit_mask, get_trailing_zero_mask
from pressmark.index.kernels.frequency_grid import find_interval
from pressmark.index.kernels.jit import inner_kernel, popcount, unchecked_kernel
from pressmark.index.kernels.packed_ints import VALUES_PER_BLOCK, read_value, unpack_block, unpack_values
from pressmark.index.kernels.positions import LAST_MASK_BIT
from pressmark.index.kernels.postings import count_postings, get_field, is_bitmap, locate_docs
from pressmark.index.kernels.postings_layout import FREQS_OFFSET, MAX_FREQ, POSITIONS_OFFSET
from pressmark.index.kernels.term_frequencies import weigh_frequency
from pressmark.util.arrays import Array

_DOCS_PER_TILE, _WORDS_PER_BITMAP_TILE = 1 << 16, 128
_MIN_TILED_LIST_SIZE = 8192
_LANE_BITS, _LANE_ONES = 16, uint64(0x0001_0001_0001_0001)
_BITS_PER_STEP = 8
_PREFETCH_DISTANCE = 32
_FLOAT32_EPSILON = 2.0**-23
_LIST, _FIRST_ROW, _SIZE, _TILE_STOP = range(4)


class _Scan(NamedTuple):
    """The state of a scan of some lists, with the block of consecutive postings that was read last."""

    postings: Array
    lists: Array
    doc_count: int
    next_rows: Array
    next_docs: Array
    """By list, a doc that its unread postings do not precede."""
    state: Array
    """The block's list, first row and number of postings, and the end of the current tile."""
    docs: Array
    offsets: Array
    """Those of each doc's first occurrence in the list, and of the next. Only if `MAX_FREQ` exceeds 1."""


@unchecked_kernel
def _create_scan(postings: Array, lists: Array, doc_count: int) -> _Scan:
    """Return a scan of `lists`, in a segment of `doc_count` docs, that has read nothing yet."""
    capacity = VALUES_PER_BLOCK + 64 + _BITS_PER_STEP
    cursors, block = np.zeros((2, len(lists)), np.uint32), np.empty((2, capacity), np.uint32)
    return _Scan(postings, lists, doc_count, cursors[0], cursors[1], np.zeros(4, int64), block[0], block[1])


@inner_kernel
def _unpack_bitmap(postings: Array, offset: Any, word_index: Any, word_count: Any, docs: Array) -> Any:
    """Decode about a block of `docs` from `word_index` of the bitmap at `offset`, and return how many."""
    count = 0
    while count < VALUES_PER_BLOCK and word_index < word_count:
        word = postings[uint64(offset + word_index)]
        index, count = count, count + popcount(word)
        while word:
            # A fixed number of steps is mispredicted less often.
            for _ in range(_BITS_PER_STEP):
                docs[uint64(index)] = 64 * word_index + popcount(get_trailing_zero_mask(word))
                word, index = word & word - ONE, index + 1
        word_index += 1
    return count


@inner_kernel
def _read_block(scan: _Scan) -> Any:
    """Read the next block into `scan`, and return whether there is one."""
    postings, lists, doc_count, next_rows, next_docs, state, docs, offsets = scan
    list_index, tile_stop, word_count, count = state[_LIST], state[_TILE_STOP], (doc_count + 63) // 64, 0
    while not count:
        while list_index < len(lists) and next_docs[uint64(list_index)] >= tile_stop:
            list_index += 1
        if list_index == len(lists):
            if tile_stop == doc_count:
                return False
            list_index, tile_stop = 0, min(tile_stop + _DOCS_PER_TILE, doc_count)
            continue
        offset, size = locate_docs(postings, lists, list_index, word_count)
        row = int64(next_rows[list_index])
        if is_bitmap(size, word_count):
            first_word = (int64(next_docs[list_index]) + 63) // 64
            count = _unpack_bitmap(postings, offset, first_word, word_count, docs)
        else:
            count = unpack_block(postings, offset + row, offset + size, docs)
        next_rows[list_index] = row + count
        if not count or row + count >= size:
            next_docs[list_index] = doc_count
        elif size >= _MIN_TILED_LIST_SIZE or is_bitmap(size, word_count):
            next_docs[list_index] = docs[count - 1] + 1
    state[_LIST], state[_FIRST_ROW], state[_SIZE], state[_TILE_STOP] = list_index, row, count, tile_stop
    if lists[list_index, MAX_FREQ] > 1:
        first = int64(lists[list_index, FREQS_OFFSET]) + row
        unpack_values(postings, first, first + count + 1, offsets)
    max_doc = np.uint32(0)
    for index in range(count):
        max_doc = max(max_doc, docs[index])
    if max_doc >= doc_count:
        raise IndexError("a doc ID exceeds the segment's doc count")
    return True


@inner_kernel
def _get_frequency(scan: _Scan, is_repeated: Any, index: Any) -> Any:
    """Return the frequency in the doc at `index` of the block."""
    return int64(scan.offsets[index + 1] - scan.offsets[index]) if is_repeated else 1


@unchecked_kernel
def list_docs(postings: Array, lists: Array, field_mask: int, doc_count: int) -> Array:
    """Return the docs of the `lists` whose field is in `field_mask`, unsorted and perhaps repeated."""
    scan, docs, size = (
        _create_scan(postings, lists, doc_count),
        np.empty(count_postings(lists, field_mask), np.int32),
        0,
    )
    for list_index in range(len(lists)):
        scan.next_docs[list_index] = 0 if field_mask >> get_field(lists, list_index) & 1 else doc_count
    while _read_block(scan):
        for index in range(min(scan.state[_SIZE], len(docs) - size)):
            docs[size], size = scan.docs[index], size + 1
    return docs[:size]


@unchecked_kernel
def _count_in_bitmaps(postings: Array, offsets: Array, counts: Array) -> None:
    """Add to `counts` how many of the bitmaps at `offsets` have each doc. A word sums four docs at a time."""
    word_count, sums = len(counts) // 64, np.empty((_LANE_BITS, _WORDS_PER_BITMAP_TILE), uint64)
    for start in range(0, word_count if len(offsets) else 0, _WORDS_PER_BITMAP_TILE):
        size = min(_WORDS_PER_BITMAP_TILE, word_count - start)
        sums[:] = 0
        for offset in offsets:
            for bit in range(_LANE_BITS):
                for index in range(size):
                    sums[bit, index] += postings[uint64(offset + start + index)] >> bit & _LANE_ONES
        for index in range(size):
            for shift in range(0, 64, _LANE_BITS):
                for bit in range(_LANE_BITS):
                    counts[uint64(64 * (start + index) + shift + bit)] += sums[bit, index] >> shift


@unchecked_kernel
def count_occurrences(postings: Array, lists: Array, counts: Array) -> None:
    """Add each doc's frequency in `lists` to the `uint16` array `counts`, which has 64 per bitmap word."""
    scan, word_count = _create_scan(postings, lists, len(counts)), len(counts) // 64
    bitmap_offsets, bitmap_count = np.empty(len(lists), int64), 0
    for list_index in range(len(lists)):
        offset, size = locate_docs(postings, lists, list_index, word_count)
        if is_bitmap(size, word_count) and lists[list_index, MAX_FREQ] <= 1:
            bitmap_offsets[bitmap_count], scan.next_docs[list_index] = offset, len(counts)
            bitmap_count += 1
    _count_in_bitmaps(postings, bitmap_offsets[:bitmap_count], counts)
    # Half as much of the cache is needed for the low bytes, which seldom carry.
    low_bytes = np.zeros(len(counts), np.uint8)
    while _read_block(scan):
        is_repeated = lists[scan.state[_LIST], MAX_FREQ] > 1
        for index in range(scan.state[_SIZE]):
            doc = scan.docs[index]
            low_bytes[doc] = total = low_bytes[doc] + _get_frequency(scan, is_repeated, index)
            if total >> 8:
                counts[doc] += total & -256
    for index in range(len(counts)):
        counts[index] += low_bytes[index]


@unchecked_kernel
def add_position_masks(postings: Array, lists: Array, masks: Array) -> None:
    """Add the positions in `lists` to `masks`, which has a position mask for each doc of the segment."""
    scan = _create_scan(postings, lists, len(masks))
    docs, offsets = scan.docs, scan.offsets
    while _read_block(scan):
        list_index, row, count = scan.state[_LIST], scan.state[_FIRST_ROW], scan.state[_SIZE]
        first = int64(lists[list_index, POSITIONS_OFFSET])
        if lists[list_index, MAX_FREQ] <= 1:
            unpack_values(postings, first + row, first + row + count, offsets)
            for index in range(count):
                masks[docs[index]] |= 1 << min(offsets[index], LAST_MASK_BIT)
            continue
        for index in range(count):
            start, stop = first + offsets[index], first + offsets[index + 1]
            for occurrence in range(start, min(stop, start + LAST_MASK_BIT + 1)):
                masks[docs[index]] |= 1 << min(read_value(postings, occurrence), LAST_MASK_BIT)


@unchecked_kernel
def sum_weighted_frequencies(
    postings: Array,
    lists: Array,
    length_codes: Array,
    tf_weights: Array,
    freq_weights: Array,
    bitmap: Array,
) -> Array:
    """Return for each doc of `bitmap` its weighted frequency in `lists`, or a little more.

    The weights are those of `weigh_frequency`. A sum is too high where `freq_weights` grow less than
    linearly, since each list is weighted apart, and after a doc of `lists` that is not in `bitmap`.
    """
    ranks, doc_freq = np.zeros(len(bitmap) + 1, np.uint32), 0
    for word_index in range(len(bitmap)):
        doc_freq += popcount(bitmap[word_index])
        ranks[word_index + 1] = doc_freq
    scan = _create_scan(postings, lists, min(length_codes.shape[1], 64 * len(bitmap)))
    docs, weights, sums = scan.docs, np.empty(len(scan.docs), np.float32), np.zeros(doc_freq + 1, np.float32)
    while _read_block(scan):
        field, is_repeated = get_field(lists, scan.state[_LIST]), lists[scan.state[_LIST], MAX_FREQ] > 1
        field_codes, field_weights = length_codes[field], tf_weights[field]
        # In a loop of their own, more of the cache misses for the lengths overlap.
        for index in range(scan.state[_SIZE]):
            freq = _get_frequency(scan, is_repeated, index)
            weights[index] = weigh_frequency(field_codes, field_weights, freq_weights, docs[index], freq)
        for index in range(scan.state[_SIZE]):
            doc_word, lower_mask = uint64(docs[index] >> 6), get_bit_mask(docs[index]) - ONE
            sums[uint64(ranks[doc_word] + popcount(bitmap[doc_word] & lower_mask))] += weights[index]
    rounding_factor = np.float32(1 + (len(lists) + 2) * _FLOAT32_EPSILON)
    for index in range(doc_freq):
        sums[index] *= rounding_factor
    return sums[:doc_freq]


@unchecked_kernel
def find_block_maxima(bitmap: Array, frequencies: Array, maxima: Array) -> None:
    """Set `maxima` to the grid interval of the highest of `frequencies` in each word of `bitmap`."""
    # Floats that are not negative have the order of their bits, whose maximum vectorizes.
    bits, start = frequencies.view(np.int32), 0
    for word_index in range(min(len(bitmap), len(maxima))):
        highest, stop = np.int32(0), min(start + popcount(bitmap[word_index]), len(bits))
        for rank in range(uint64(start), uint64(stop)):
            highest = max(highest, bits[rank])
        maxima[word_index], start = find_interval(np.int32(highest).view(np.float32)), stop


@unchecked_kernel
def add_score_bounds(docs: Array, frequencies: Array, table: Array, bounds: Array) -> None:
    """Add to `bounds` for the ascending `docs` the maximum of the monotonic `table` up to its frequency."""
    if len(docs) and (docs[-1] >= len(bounds) or len(docs) != len(frequencies)):
        raise IndexError("bounds or frequencies is too short")
    for rank in range(len(docs)):
        prefetch_item(bounds, docs[min(rank + _PREFETCH_DISTANCE, len(docs) - 1)])
        bounds[uint64(docs[rank])] += max(table[find_interval(frequencies[rank]) + ONE], 0.0)
