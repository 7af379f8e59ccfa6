"""MaxScore (Turtle and Flood, 1995): find the docs that may be among the best, without the ranker's formula.

A clause is a term or a boost. It has a bitmap of its docs, and a gain: the most that it adds to a score. A
term also has a table of its score at each of `FREQUENCY_GRID`, which bounds the score in between.
A term's block maxima, the grid interval of its highest frequency in each bitmap word, lower its gain there.

Each window of the bitmaps is first reduced, 64 docs at a time, to the docs whose gains reach the threshold.
Their frequencies are then read term by term, and a doc is dropped once its upper bound falls short.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint64

from pressmark.index.kernels.array_addresses import cast_to_pointer
from pressmark.index.kernels.bitsets import ALL_ONES, ONE, get_trailing_zero_mask
from pressmark.index.kernels.frequency_grid import find_interval
from pressmark.index.kernels.jit import inner_kernel, popcount, unchecked_kernel
from pressmark.index.kernels.postings import (
    FIELD_COUNT,
    BatchState,
    create_batch_state,
    get_batch_size,
    load_batch,
)
from pressmark.index.kernels.term_frequencies import (
    FrequencyReader,
    add_group_frequencies,
    create_frequency_reader,
)
from pressmark.index.kernels.top_k import find_kth_largest
from pressmark.util.arrays import Array

DOC, LOWER_BOUND, UPPER_BOUND = range(3)
"""The rows of a matrix of candidates."""

_WINDOW_WORDS = 256
_MAX_SPARSE_WORDS = 16
"""A window with this few nonzero words is tested faster word by word."""
_FIRST_BATCH_SIZE = 256
_ZERO = uint64(0)
_PLANE_COUNT = 5
_LEVEL_COUNT = 1 << _PLANE_COUNT


class _Clauses(NamedTuple):
    """The terms, followed by the boosts, in one segment."""

    bitmap_addresses: Array
    maxima_addresses: Array
    """For the terms only, like `tables`. It is 0 for a term without block maxima."""
    tables: Array
    gains: Array
    base_word: int
    """The index of the segment's first word in the bitmaps and the block maxima."""


class _Pending(NamedTuple):
    """The docs whose frequencies are to be read, with the bounds on their scores, and scratch space."""

    docs: Array
    lowers: Array
    uppers: Array
    word_indexes: Array
    varying: Array
    """The clauses whose gain differs among the docs of a window."""
    clause_words: Array
    clause_gains: Array


@inner_kernel
def _get_bitmap(clauses: _Clauses, clause: Any, first_word: Any) -> Any:
    """Return a pointer to the bitmap of `clause` at the segment's word `first_word`."""
    offset = 8 * (clauses.base_word + int64(first_word))
    return cast_to_pointer(clauses.bitmap_addresses[uint64(clause)] + offset, np.uint64)


@inner_kernel
def _get_maxima(clauses: _Clauses, term: Any, first_word: Any) -> Any:
    """Return a pointer to the block maximum of `term` at the segment's word `first_word`."""
    offset = 2 * (clauses.base_word + int64(first_word))
    return cast_to_pointer(clauses.maxima_addresses[uint64(term)] + offset, np.uint16)


@inner_kernel
def _has_maxima(clauses: _Clauses, clause: Any) -> Any:
    return clause < len(clauses.tables) and clauses.maxima_addresses[uint64(clause)] != 0


@inner_kernel
def _get_term_gain(clauses: _Clauses, term: Any, interval: Any) -> Any:
    """Return the most that `term` adds to a score at any frequency up to the end of the grid's `interval`."""
    return max(clauses.tables[uint64(term), uint64(interval) + ONE], 0.0)


@inner_kernel
def _get_word_gain(clauses: _Clauses, clause: Any, word_index: Any) -> Any:
    """Return the most that `clause` adds to the score of a doc in the segment's word `word_index`."""
    if _has_maxima(clauses, clause):
        return _get_term_gain(clauses, clause, _get_maxima(clauses, clause, word_index)[0])
    return clauses.gains[uint64(clause)]


@inner_kernel
def _find_window_gains(clauses: _Clauses, window: Array, first_word: Any, gains: Array) -> None:
    """Set `gains` to the most that each clause adds to any doc of `window`, which starts at `first_word`."""
    for clause in range(len(gains)):
        gains[clause] = clauses.gains[clause] * _overlaps(
            window, _get_bitmap(clauses, clause, first_word), _ZERO
        )
        if gains[clause] and _has_maxima(clauses, clause):
            maxima, interval = _get_maxima(clauses, clause, first_word), np.uint16(0)
            for index in range(len(window)):
                interval = max(interval, maxima[index])
            gains[clause] = _get_term_gain(clauses, clause, interval)


@inner_kernel
def _overlaps(window: Array, bitmap: Any, flip: Any) -> Any:
    """Return whether `window` has a bit in common with the start of `bitmap ^ flip`."""
    for start in range(0, len(window), 32):
        common = uint64(0)
        for index in range(uint64(start), uint64(min(start + 32, len(window)))):
            common |= window[index] & (bitmap[index] ^ flip)
        if common:
            return True
    return False


@inner_kernel
def _add_level(planes: Array, word_count: Any, bitmap: Any, flip: Any, level: Any) -> None:
    """Add `level` to the bit-sliced sums of the docs in `bitmap ^ flip`. The last plane marks overflows."""
    for index in range(word_count):
        word, carry = bitmap[index] ^ flip, uint64(0)
        for digit in range(_PLANE_COUNT):
            old, new = planes[digit * _WINDOW_WORDS + index], word & uint64(-(level >> digit & 1))
            planes[digit * _WINDOW_WORDS + index] = old ^ new ^ carry
            carry = old & new | carry & (old ^ new)
        planes[_PLANE_COUNT * _WINDOW_WORDS + index] |= carry | word & uint64(-(level >> _PLANE_COUNT))


@inner_kernel
def _prune_window(
    clauses: _Clauses, window: Array, first_word: Any, gains: Array, threshold: Any, planes: Array
) -> None:
    """Clear in `window` docs whose sum of `gains` is below the positive `threshold`.

    Gains are rounded to levels. Those of the clauses that a doc has are summed, or those of the clauses that
    it lacks, whichever has the lower limit and so the finer levels.
    """
    slack = -threshold
    for gain in gains:
        slack += max(gain, 0.0)
    if slack <= 0:
        for index in range(len(window)):
            window[index] = 0
        return
    sums_missing = slack < threshold
    flip, has_sums = ALL_ONES if sums_missing else uint64(0), False
    for clause in range(len(gains)):
        bitmap = _get_bitmap(clauses, clause, first_word)
        fraction = min(gains[clause] / min(slack, threshold), 2.0)
        level = (
            int(fraction * (_LEVEL_COUNT - 0.001)) if sums_missing else int(np.ceil(fraction * _LEVEL_COUNT))
        )
        if sums_missing and level >= _LEVEL_COUNT:
            for index in range(len(window)):
                window[index] &= bitmap[index]
        elif level > 0:
            for index in range(0 if has_sums else len(planes)):
                planes[index] = 0
            _add_level(planes, len(window), bitmap, flip, min(level, _LEVEL_COUNT))
            has_sums = True
    for index in range(len(window) if has_sums else 0):
        window[index] &= planes[_PLANE_COUNT * _WINDOW_WORDS + index] ^ flip


@inner_kernel
def _find_varying_clauses(
    clauses: _Clauses, window: Array, first_word: Any, is_sparse: Any, varying: Array
) -> tuple[Any, Any, Any, Any]:
    """Fill `varying` with the clauses whose gain differs within `window`, or with all if it `is_sparse`.

    Return how many are terms, how many there are, and the other terms' and the other boosts' total gain.
    """
    term_count, count, term_gain, boost_gain = 0, 0, 0.0, 0.0
    for clause in range(len(clauses.gains)):
        bitmap, is_term = _get_bitmap(clauses, clause, first_word), clause < len(clauses.tables)
        if not (is_sparse or _overlaps(window, bitmap, _ZERO)):
            continue
        if is_sparse or _has_maxima(clauses, clause) or _overlaps(window, bitmap, ALL_ONES):
            varying[count], count, term_count = clause, count + 1, term_count + is_term
        elif is_term:
            term_gain += clauses.gains[clause]
        else:
            boost_gain += clauses.gains[clause]
    return term_count, count, term_gain, boost_gain


@inner_kernel
def _list_window_docs(
    clauses: _Clauses, window: Array, first_word: Any, threshold: Any, pending: _Pending, count: Any
) -> Any:
    """Add to the `count` pending docs those of `window` whose gains reach `threshold`. Return the new count.

    Their lower bound is the sum of their boosts.
    """
    docs, lowers, uppers, word_indexes, varying, clause_words, clause_gains = pending
    word_count = uint64(0)
    for index in range(len(window)):
        word_indexes[word_count] = index
        word_count += uint64(window[index] != 0)
    term_count, varying_count, term_gain, boost_gain = _find_varying_clauses(
        clauses, window, first_word, word_count <= _MAX_SPARSE_WORDS, varying
    )
    for index in word_indexes[:word_count]:
        word, word_index, bound = window[index], uint64(first_word + index), term_gain + boost_gain
        for slot in range(varying_count):
            clause_words[slot] = _get_bitmap(clauses, varying[slot], word_index)[0]
            clause_gains[slot] = gain = _get_word_gain(clauses, varying[slot], word_index)
            bound += max(gain, 0.0) * int64(clause_words[slot] & word != 0)
        while word and bound >= threshold:
            bit, gains, boosts = uint64(popcount(get_trailing_zero_mask(word))), term_gain, boost_gain
            for slot in range(uint64(term_count)):
                gains += clause_gains[slot] * int64(clause_words[slot] >> bit & ONE)
            for slot in range(uint64(term_count), uint64(varying_count)):
                boosts += clause_gains[slot] * int64(clause_words[slot] >> bit & ONE)
            last = uint64(count)
            docs[last], lowers[last], uppers[last] = uint64(64) * word_index + bit, boosts, boosts + gains
            count += int64(boosts + gains >= threshold)
            word &= word - ONE
    return count


@inner_kernel
def _keep_reaching(docs: Array, lowers: Array, uppers: Array, threshold: Any) -> Any:
    """Move to the front the `docs` whose upper bound reaches `threshold`, and return their number."""
    count = uint64(0)
    for slot in range(len(docs)):
        if uppers[slot] >= threshold:
            docs[count], lowers[count], uppers[count] = docs[slot], lowers[slot], uppers[slot]
            count += ONE
    return int64(count)


@inner_kernel
def _prune_batch(
    reader: FrequencyReader,
    state: BatchState,
    clauses: _Clauses,
    term_order: Array,
    threshold: Any,
    docs: Array,
    lowers: Array,
    uppers: Array,
    frequencies: Array,
) -> Any:
    """Tighten the bounds of `docs` term by term, keep those that reach `threshold`, and return their number.

    `frequencies` is scratch space, and all zeros.
    """
    count: Any = _keep_reaching(docs, lowers, uppers, threshold)
    loaded_count = 0
    for term in term_order:
        if not count:
            break
        batch, table = docs[:count], clauses.tables[term]
        if count != loaded_count:
            load_batch(state, batch, reader.length_codes.shape[1])
        for group in range(term * FIELD_COUNT, (term + 1) * FIELD_COUNT):
            add_group_frequencies(reader, state, group, batch, frequencies, None)
        kept = uint64(0)
        for slot in range(count):
            doc, interval, frequencies[slot] = batch[slot], find_interval(frequencies[slot]), 0.0
            left, right = table[interval], table[interval + ONE]
            gain = _get_word_gain(clauses, term, doc >> 6) if interval else 0.0
            upper = uppers[slot] + (left if left > right else right) - gain
            docs[kept], lowers[kept], uppers[kept] = (
                doc,
                lowers[slot] + (left if left < right else right),
                upper,
            )
            kept += uint64(upper >= threshold)
        count, loaded_count = int64(kept), count
    return count


@unchecked_kernel
def _filter_candidates(candidates: Array, count: int, threshold: float, new_count: Any) -> tuple[Array, int]:
    """Return a new matrix of those of `count` candidates that reach `threshold`, and their number.

    It has room for `new_count` more and a further quarter, which keeps the total cost of these calls linear.
    """
    kept_count = 0
    for column in range(count):
        kept_count += candidates[UPPER_BOUND, column] >= threshold
    kept, kept_count = np.empty((3, (kept_count + new_count) * 5 // 4)), 0
    for column in range(count):
        if candidates[UPPER_BOUND, column] >= threshold:
            for row in range(3):
                kept[row, kept_count] = candidates[row, column]
            kept_count += 1
    return kept, kept_count


@unchecked_kernel
def _raise_threshold(lowers: Array, ranks: Array, margins: Array, threshold: float) -> float:
    """Return the greatest of `threshold` and each `ranks[i]`-th largest of `lowers` less `margins[i]`."""
    for index, rank in enumerate(ranks):
        if rank <= len(lowers):
            threshold = max(threshold, find_kth_largest(lowers, rank) - margins[index])
    return threshold


@unchecked_kernel
def collect_candidates(
    postings: Array,
    lists: Array,
    group_starts: Array,
    count_addresses: Array,
    length_codes: Array,
    tf_weights: Array,
    freq_weights: Array,
    bitmap_addresses: Array,
    maxima_addresses: Array,
    tables: Array,
    gains: Array,
    term_order: Array,
    doc_base: int,
    matches: Array,
    ranks: Array,
    margins: Array,
    threshold: float,
    earlier: Array,
) -> tuple[Array, float]:
    """Add `matches`, the bitmap of the segment at `doc_base`, to the matrix of candidates `earlier`.

    The first arguments are those of `FrequencyReader` and of `_Clauses`. Return a matrix of candidates, and
    the `threshold` that they all reach, as raised by `ranks` and `margins` (see `_raise_threshold`).
    """
    word_count = len(matches)
    clauses = _Clauses(bitmap_addresses, maxima_addresses, tables, gains, doc_base // 64)
    max_batch_size = min(get_batch_size(len(lists)), 64 * word_count)
    batch_size = min(max(_FIRST_BATCH_SIZE, 2 * len(lists)), max_batch_size)
    state = create_batch_state(word_count, len(lists), max_batch_size)
    reader = create_frequency_reader(
        postings, lists, group_starts, count_addresses, length_codes, tf_weights, freq_weights, max_batch_size
    )
    capacity = max_batch_size + 64 * _WINDOW_WORDS
    docs, lowers, uppers = np.empty(capacity, np.int32), np.empty(capacity), np.empty(capacity)
    word_indexes, varying = np.empty(_WINDOW_WORDS, np.uint32), np.empty(len(gains), int64)
    pending = _Pending(
        docs, lowers, uppers, word_indexes, varying, np.empty(len(gains), uint64), np.empty(len(gains))
    )
    frequencies, window_gains = np.zeros(max_batch_size), np.empty(len(gains))
    buffer, planes = np.empty(_WINDOW_WORDS, uint64), np.empty((_PLANE_COUNT + 1) * _WINDOW_WORDS, uint64)
    candidates, candidate_count, pending_count = earlier, earlier.shape[1], int64(0)
    for first_word in range(0, word_count, _WINDOW_WORDS):
        window, occupied_count = buffer[: min(_WINDOW_WORDS, word_count - first_word)], 0
        for index in range(len(window)):
            window[index] = matches[uint64(first_word + index)]
            occupied_count += window[index] != 0
        if threshold > 0 and occupied_count > _MAX_SPARSE_WORDS:
            _find_window_gains(clauses, window, first_word, window_gains)
            _prune_window(clauses, window, first_word, window_gains, threshold, planes)
        if occupied_count:
            pending_count = _list_window_docs(clauses, window, first_word, threshold, pending, pending_count)
        if pending_count < batch_size and first_word + _WINDOW_WORDS < word_count:
            continue
        first = 0
        while first < pending_count:
            stop = min(first + batch_size + batch_size // 2, first + max_batch_size, int(pending_count))
            count = _prune_batch(
                reader,
                state,
                clauses,
                term_order,
                threshold,
                docs[first:stop],
                lowers[first:],
                uppers[first:],
                frequencies,
            )
            is_full = candidate_count + count > candidates.shape[1]
            if is_full:
                candidates, candidate_count = _filter_candidates(
                    candidates, candidate_count, threshold, count
                )
            for slot in range(first, first + count):
                candidates[DOC, candidate_count] = doc_base + docs[slot]
                candidates[LOWER_BOUND, candidate_count] = lowers[slot]
                candidates[UPPER_BOUND, candidate_count] = uppers[slot]
                candidate_count += 1
            if is_full:
                threshold = _raise_threshold(
                    candidates[LOWER_BOUND][:candidate_count], ranks, margins, threshold
                )
            first, batch_size = stop, min(4 * batch_size, max_batch_size)
        pending_count = int64(0)
    threshold = _raise_threshold(candidates[LOWER_BOUND][:candidate_count], ranks, margins, threshold)
    candidates, candidate_count = _filter_candidates(candidates, candidate_count, threshold, int64(0))
    return candidates[:, :candidate_count].copy(), threshold
