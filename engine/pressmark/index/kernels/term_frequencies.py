"""Weighted term frequencies from postings lists. `docs` arguments are always ascending.

A group is the lists of one term in one field, and has the index `term * FIELD_COUNT + field`. Occurrences are
counted per group, and only then weighted, so a sum does not depend on how the lists were read.

A field mask says where a doc has a term. Its low `FIELD_COUNT` bits are the fields with any form of the term,
and its high bits those with the unstemmed form.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint16, uint64

from pressmark.index.kernels.array_addresses import cast_to_pointer, prefetch_item
from pressmark.index.kernels.jit import checked_kernel, inner_kernel, unchecked_kernel
from pressmark.index.kernels.postings import (
    FIELD_COUNT,
    BatchState,
    create_batch_state,
    get_batch_size,
    get_field,
    intersect_batch,
    load_batch,
    locate_occurrences,
)
from pressmark.index.kernels.postings_layout import IS_EXACT_FORM, MAX_FREQ, TABLE_WIDTH
from pressmark.util.arrays import Array

_EXACT_FORM_SHIFT = 31
"""The bit of a count that is set if it includes the unstemmed form."""


@checked_kernel
def sort_into_groups(lists: Array, list_counts: Array, field_masks: Array) -> tuple[Array, Array]:
    """Return the `lists` of some terms sorted by group, and the start of each group followed by the end.

    Each term has `list_counts[term]` consecutive lists. Those outside `field_masks[term]` are left out.
    """
    grouped, starts = np.empty_like(lists), np.zeros(len(list_counts) * FIELD_COUNT + 1, int64)
    first, size = 0, 0
    for term, list_count in enumerate(list_counts):
        for field in range(FIELD_COUNT):
            for row in range(first, first + list_count * (field_masks[term] >> field & 1)):
                if get_field(lists, row) == field:
                    for column in range(TABLE_WIDTH):
                        grouped[size, column] = lists[row, column]
                    size += 1
            starts[term * FIELD_COUNT + field + 1] = size
        first += list_count
    return grouped[:size], starts


class FrequencyReader(NamedTuple):
    """The groups of some terms in one segment, and how to weight them, with scratch space."""

    postings: Array
    lists: Array
    group_starts: Array
    count_addresses: Array
    """By group, 0 or the address of a `uint16` frequency for each doc, which replaces its lists."""
    length_codes: Array
    """By field and doc, a column of `tf_weights`."""
    tf_weights: Array
    """By field and length code, the weight of one occurrence."""
    freq_weights: Array
    """By frequency in one field, the number that replaces it. Higher frequencies count as they are."""
    counts: Array
    """Zeros, except while the occurrences of a group are being counted."""
    counted_slots: Array


@unchecked_kernel
def create_frequency_reader(
    postings: Array,
    lists: Array,
    group_starts: Array,
    count_addresses: Array,
    length_codes: Array,
    tf_weights: Array,
    freq_weights: Array,
    batch_size: int,
) -> FrequencyReader:
    """Return a reader for up to `batch_size` docs at a time."""
    if min(len(length_codes), len(tf_weights)) < FIELD_COUNT or not tf_weights.shape[1]:
        raise IndexError("the field lengths are incomplete")
    counts, slots = np.zeros(batch_size, np.uint32), np.empty(batch_size + 1, np.uint32)
    return FrequencyReader(
        postings, lists, group_starts, count_addresses, length_codes, tf_weights, freq_weights, counts, slots
    )


@inner_kernel
def _count_by_intersection(reader: FrequencyReader, state: BatchState, group: Any, batch: Array) -> Any:
    """Count the occurrences of `group` by index in `batch`. Return the length of `counted_slots`."""
    postings, lists, counts, slots = reader.postings, reader.lists, reader.counts, reader.counted_slots
    codes, hits, slot_count = reader.length_codes[group % FIELD_COUNT], state.hits, uint64(0)
    for list_index in range(reader.group_starts[group], reader.group_starts[group + 1]):
        is_repeated = lists[list_index, MAX_FREQ] > 1
        exact_form_bit = int64(lists[list_index, IS_EXACT_FORM]) << _EXACT_FORM_SHIFT
        for hit in range(intersect_batch(state, batch, postings, lists, list_index, is_repeated)):
            slot, freq = hits[0, hit], 1
            if is_repeated:
                start, stop = locate_occurrences(postings, lists, list_index, int64(hits[1, hit]))
                freq = stop - start
            prefetch_item(codes, batch[slot])
            slots[slot_count] = slot
            slot_count = min(slot_count + uint64(counts[slot] == 0), uint64(len(batch)))
            counts[slot] = counts[slot] + freq | exact_form_bit
    return int64(slot_count)


@inner_kernel
def weigh_frequency(length_codes: Array, tf_weights: Array, freq_weights: Array, doc: Any, freq: Any) -> Any:
    """Return the weight of `freq` occurrences in `doc`, given one field's rows of a `FrequencyReader`."""
    code = min(uint64(length_codes[uint64(doc)]), uint64(len(tf_weights) - 1))
    factor = freq_weights[uint64(freq)] if uint64(freq) < uint64(len(freq_weights)) else np.float64(freq)
    return factor * tf_weights[code]


@inner_kernel
def _make_field_mask(field: Any, is_exact_form: Any) -> Any:
    """Return the field mask of one occurrence in `field`."""
    return (1 | int64(is_exact_form) << FIELD_COUNT) << field


@inner_kernel
def add_group_frequencies(
    reader: FrequencyReader,
    state: BatchState,
    group: Any,
    batch: Array,
    sums: Array,
    field_masks: Array | None,
) -> None:
    """Add to `sums[i]` the weighted frequency of `group` in `batch[i]`. `batch` is loaded in `state`.

    The group's field is added to `field_masks[i]`, unless the group has counts in place of lists.
    """
    field = group % FIELD_COUNT
    codes, tf_weights, freq_weights = (
        reader.length_codes[field],
        reader.tf_weights[field],
        reader.freq_weights,
    )
    if reader.count_addresses[group]:
        doc_counts = cast_to_pointer(reader.count_addresses[group], np.uint16)
        for slot in range(len(batch)):
            doc = uint64(batch[slot])
            sums[slot] += weigh_frequency(codes, tf_weights, freq_weights, doc, doc_counts[doc])
    elif reader.group_starts[group] < reader.group_starts[group + 1]:
        for index in range(_count_by_intersection(reader, state, group, batch)):
            counted = reader.counted_slots[index]
            doc, count = uint64(batch[counted]), int64(reader.counts[counted])
            freq = count & (1 << _EXACT_FORM_SHIFT) - 1
            sums[counted] += weigh_frequency(codes, tf_weights, freq_weights, doc, freq)
            if field_masks is not None:
                field_masks[counted] |= _make_field_mask(field, count >> _EXACT_FORM_SHIFT)
            reader.counts[counted] = 0


@unchecked_kernel
def accumulate_frequencies(
    postings: Array,
    lists: Array,
    group_starts: Array,
    count_addresses: Array,
    targets: Array,
    docs: Array,
    length_codes: Array,
    tf_weights: Array,
    sums: Array,
    field_masks: Array,
    first_column: int,
) -> None:
    """Add `tf × tf_weights[field, length code]` to `sums[targets[group], first_column + i]` for `docs[i]`.

    `field_masks` has a row for each term, and the same columns. A group whose target is negative is skipped.
    The other arguments are those of `FrequencyReader`.
    """
    column_count = min(sums.shape[1], field_masks.shape[1])
    if first_column + len(docs) > column_count or len(targets) > FIELD_COUNT * len(field_masks):
        raise IndexError("sums or field_masks is too small")
    doc_count, batch_size = length_codes.shape[1], max(min(get_batch_size(len(lists)), len(docs)), 1)
    state = create_batch_state((doc_count + 63) // 64, len(lists), batch_size)
    reader = create_frequency_reader(
        postings, lists, group_starts, count_addresses, length_codes, tf_weights, np.empty(0), batch_size
    )
    for start in range(0, len(docs), batch_size):
        batch = docs[start : start + batch_size]
        load_batch(state, batch, doc_count)
        for group, target in enumerate(targets):
            if 0 <= target < len(sums):
                column, masks = first_column + start, field_masks[group // FIELD_COUNT]
                add_group_frequencies(reader, state, group, batch, sums[target][column:], masks[column:])


@unchecked_kernel
def read_field_masks(postings: Array, doc_count: int, lists: Array, field_mask: int, docs: Array) -> Array:
    """Return the field mask of each of `docs` for one term's `lists`, within the fields of `field_mask`."""
    state, masks = (
        create_batch_state((doc_count + 63) // 64, len(lists), len(docs)),
        np.zeros(len(docs), uint16),
    )
    load_batch(state, docs, doc_count)
    for list_index in range(len(lists)):
        field = get_field(lists, list_index)
        if field_mask >> field & 1:
            mask = _make_field_mask(field, lists[list_index, IS_EXACT_FORM])
            for hit in range(intersect_batch(state, docs, postings, lists, list_index, False)):
                masks[state.hits[0, hit]] |= mask
    return masks


@unchecked_kernel
def find_occurrences(
    postings: Array, doc_count: int, lists: Array, field_mask: int, docs: Array
) -> list[Any]:
    """Return the list index, field, index in `docs` and frequency of the postings within `field_mask`."""
    state = create_batch_state((doc_count + 63) // 64, len(lists), len(docs))
    load_batch(state, docs, doc_count)
    occurrences = []
    for list_index in range(len(lists)):
        field = get_field(lists, list_index)
        if field_mask >> field & 1:
            for hit in range(intersect_batch(state, docs, postings, lists, list_index, True)):
                start, stop = locate_occurrences(postings, lists, list_index, int64(state.hits[1, hit]))
                occurrences.append((list_index, field, int64(state.hits[0, hit]), stop - start))
    return occurrences


@checked_kernel
def add_weighted_lengths(
    length_codes: Array, lengths: Array, weights: Array, docs: Array, sums: Array
) -> None:
    """Add to `sums[i]` the sum over fields of `weights[field]` times the field's length in `docs[i]`."""
    for field, weight in enumerate(weights):
        for slot in range(len(docs) if weight else 0):
            sums[slot] += weight * lengths[length_codes[field, np.uint32(docs[slot])]]
