"""Counting and filtering by facet group: a contiguous range of docs with equal facet values."""

import numpy as np

from pressmark.index.kernels.bitsets import ALL_ONES, ONE, get_bit_mask, get_trailing_zero_mask
from pressmark.index.kernels.jit import checked_kernel, popcount, unchecked_kernel
from pressmark.index.kernels.sorted_docs import bisect_docs
from pressmark.util.arrays import Array

MAX_YEAR = 2200


@checked_kernel
def set_group_ranges(bitmap: Array, group_starts: Array, is_selected: Array) -> None:
    """Set in `bitmap` the docs of each group with `is_selected`, filling adjacent groups as one range."""
    start, is_inside = 0, False
    for group in range(len(is_selected) + 1):
        if (group < len(is_selected) and is_selected[group]) == is_inside:
            continue
        is_inside = not is_inside
        if is_inside:
            start = group_starts[group]
            continue
        last = group_starts[group] - 1
        head, tail = ~(get_bit_mask(start) - ONE), (get_bit_mask(last) << ONE) - ONE
        if start >> 6 == last >> 6:
            bitmap[start >> 6] |= head & tail
        else:
            bitmap[start >> 6] |= head
            bitmap[(start >> 6) + 1 : last >> 6] = ALL_ONES
            bitmap[last >> 6] |= tail


@unchecked_kernel
def _compute_word_ranks(bitmap: Array) -> Array:
    """Return the number of set bits before each word of `bitmap`, followed by the total."""
    ranks = np.empty(len(bitmap) + 1, np.int32)
    bit_count = 0
    for index in range(len(bitmap)):
        ranks[index] = bit_count
        bit_count += popcount(bitmap[index])
    ranks[-1] = bit_count
    return ranks


@checked_kernel
def find_groups(docs: Array, group_starts: Array) -> Array:
    """Return the group of each of the ascending `docs`."""
    groups, group = np.empty(len(docs), np.int64), np.int64(0)
    for index, doc in enumerate(docs):
        if doc >= group_starts[group + 1]:
            group = bisect_docs(group_starts, np.int64(doc) + 1, group) - 1
        groups[index] = group
    return groups


@checked_kernel
def count_listed_groups(docs: Array, group_starts: Array) -> Array:
    """Return rows of (group, doc count) for the groups of the ascending `docs`."""
    group_counts, row_count = np.empty((len(docs), 2), np.int64), 0
    for group in find_groups(docs, group_starts):
        if not row_count or group_counts[row_count - 1, 0] != group:
            group_counts[row_count, 0], group_counts[row_count, 1] = group, 0
            row_count += 1
        group_counts[row_count - 1, 1] += 1
    return group_counts[:row_count]


@checked_kernel
def count_groups(bitmap: Array, group_starts: Array) -> Array:
    """Return rows of (group, doc count) for the groups that meet `bitmap`."""
    group_counts, row_count = np.empty((len(group_starts), 2), np.int64), 0
    word_ranks, start_rank = _compute_word_ranks(bitmap), 0
    for group in range(len(group_starts) - 1):
        last = group_starts[group + 1] - 1
        end_rank = word_ranks[last >> 6] + popcount(bitmap[last >> 6] & (get_bit_mask(last) << ONE) - ONE)
        group_counts[row_count, 0], group_counts[row_count, 1] = group, end_rank - start_rank
        row_count += end_rank > start_rank
        start_rank = end_rank
    return group_counts[:row_count]


@unchecked_kernel
def _list_nonzero(totals: Array) -> Array:
    """Return rows of (index, value) for the nonzero entries of `totals`."""
    rows, row_count = np.empty((len(totals), 2), np.int64), 0
    for index, count in enumerate(totals):
        rows[row_count, 0], rows[row_count, 1] = index, count
        row_count += count != 0
    return rows[:row_count]


@checked_kernel
def count_facet_values(
    group_counts: Array, value_starts: Array, value_ordinals: Array, value_count: int
) -> Array:
    """Return rows of (facet value ordinal, doc count) from the result of `count_groups`."""
    totals = np.zeros(value_count, np.int64)
    for row in range(len(group_counts)):
        group = group_counts[row, 0]
        for index in range(value_starts[group], value_starts[group + 1]):
            totals[value_ordinals[index]] += group_counts[row, 1]
    return _list_nonzero(totals)


@checked_kernel
def count_year_buckets(
    group_counts: Array, years: Array, bucket_years: int, current_year: int, deltas: Array
) -> Array:
    """Return rows of (bucket, doc count), counting a group in every bucket that its year range overlaps.

    An open range ends at `current_year`. `deltas` holds each bucket's difference from the previous one, and
    accumulates across segments.
    """
    for row in range(len(group_counts)):
        first, last = years[0, group_counts[row, 0]], years[1, group_counts[row, 0]]
        if 0 <= first <= min(last, MAX_YEAR):
            last = last if last <= MAX_YEAR else max(first, current_year)
            deltas[np.uint32(first) // np.uint32(bucket_years)] += group_counts[row, 1]
            deltas[np.uint32(last) // np.uint32(bucket_years) + 1] -= group_counts[row, 1]
    return _list_nonzero(np.cumsum(deltas))


@checked_kernel
def count_ordinals(bitmap: Array, ordinal_starts: Array, ordinals: Array, totals: Array) -> None:
    """Increment `totals[ordinal]` for each ordinal of each doc in `bitmap`."""
    for index, word in enumerate(bitmap):
        while word:
            doc = index * 64 + popcount(get_trailing_zero_mask(word))
            for offset in range(ordinal_starts[doc], ordinal_starts[doc + 1]):
                totals[ordinals[offset]] += 1
            word &= word - ONE
