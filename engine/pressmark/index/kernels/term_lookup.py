"""Binary search in sorted string tables, each passed as its UTF-8 `text` and its `offsets`."""

from collections.abc import Collection
from typing import Any

import numpy as np

from pressmark.index.kernels.jit import checked_kernel, popcount
from pressmark.index.kernels.postings_layout import FIELD, IS_EXACT_FORM, STEMMER
from pressmark.records.fields import TEXT_FIELDS, UNSTEMMED_FIELD
from pressmark.util.arrays import Array

_UNSTEMMED_FIELD_ID = TEXT_FIELDS.index(UNSTEMMED_FIELD)


def encode_null_terminated(keys: Collection[str]) -> bytes:
    """Return `keys` as one buffer of null-terminated UTF-8.

    A null within a key becomes a line feed, which no indexed term contains.
    """
    text = "\0".join([*keys, ""])
    if text.count("\0") > len(keys):
        text = "".join([key.replace("\0", "\n") + "\0" for key in keys])
    return text.encode(errors="replace")


@checked_kernel
def find_equal_range(text: Array, offsets: Array, key: Array, low: Any) -> tuple[Any, Any]:
    """Return the lower and upper bound of `key` in the table, searching from ordinal `low`."""
    high = len(offsets) - 1
    while low < high:
        middle = (low + high) // 2
        start = np.int64(offsets[middle])
        size: Any = np.int64(offsets[middle + 1]) - start
        comparison = size - len(key)
        for index in range(min(size, len(key))):
            if text[start + index] != key[index]:
                comparison = np.int64(text[start + index]) - np.int64(key[index])
                break
        if comparison == 0:
            return middle, middle + 1
        low, high = (middle + 1, high) if comparison < 0 else (low, middle)
    return low, low


@checked_kernel
def find_table_bounds(
    text: Array, offsets: Array, target_text: Array, target_offsets: Array
) -> tuple[Array, Array]:
    """Return the lower and upper bounds in the target table of each key of the first table."""
    lower_bounds, upper_bounds = np.empty(len(offsets) - 1, np.int64), np.empty(len(offsets) - 1, np.int64)
    low = np.int64(0)
    for ordinal in range(len(lower_bounds)):
        low, upper_bounds[ordinal] = find_equal_range(
            target_text, target_offsets, text[offsets[ordinal] : offsets[ordinal + 1]], low
        )
        lower_bounds[ordinal] = low
    return lower_bounds, upper_bounds


@checked_kernel
def _find_equal_ranges(keys: bytes, text: Array, offsets: Array) -> Array:
    """Return a row of (lower bound, upper bound) for each of the null-terminated `keys`."""
    key_bytes, start = np.frombuffer(keys, np.uint8), np.int64(0)
    ends = (key_bytes == 0).nonzero()[0]
    ranges = np.empty((len(ends), 2), np.int64)
    for index, end in enumerate(ends):
        ranges[index, 0], ranges[index, 1] = find_equal_range(
            text, offsets, key_bytes[start:end], np.int64(0)
        )
        start = end + 1
    return ranges


@checked_kernel
def contains_keys(keys: bytes, text: Array, offsets: Array) -> Array:
    """Return, for each of the null-terminated `keys`, whether the table contains it."""
    ranges = _find_equal_ranges(keys, text, offsets)
    is_present: Array = ranges[:, 0] < ranges[:, 1]
    return is_present


@checked_kernel
def find_hash_ranges(hashes: Array, keys: Array) -> Array:
    """Return a row for each of the even `keys` that the sorted `hashes` contain, itself or plus 1.

    A row has the key's index, and the starts in `hashes` of the key, of the key plus 1, and of what follows.
    """
    # The searches have no branches and advance together, so that their cache misses overlap.
    starts, size = np.zeros(len(keys), np.int64), len(hashes) + 1
    while size > 1:
        half = size >> 1
        for index, key in enumerate(keys):
            starts[index] += half * (hashes[starts[index] + half - 1] < key)
        size -= half
    rows, row_count = np.empty((len(keys), 4), np.int64), 0
    for index, key in enumerate(keys):
        stop = starts[index]
        rows[row_count, 0], rows[row_count, 1] = index, stop
        for step in range(2):
            while stop < len(hashes) and hashes[stop] == key + np.uint64(step):
                stop += 1
            rows[row_count, 2 + step] = stop
        row_count += stop > starts[index]
    return rows[:row_count]


@checked_kernel
def compute_signatures(text: Array, offsets: Array, byte_bits: Array) -> Array:
    """Return for each string of the table the union of `byte_bits` over its bytes."""
    signatures = np.zeros(len(offsets) - 1, np.uint64)
    for ordinal in range(len(signatures)):
        for byte in text[offsets[ordinal] : offsets[ordinal + 1]]:
            signatures[ordinal] |= byte_bits[byte]
    return signatures


@checked_kernel
def run_automaton(
    text: Array, offsets: Array, ordinals: Array, transitions: Array, optional_states: int, final_state: int
) -> Array:
    """Return for each of `ordinals` whether a bit-parallel automaton (Shift-And) accepts its string.

    The start state is bit 0. For each byte, `transitions` has the states that it enters from their
    predecessors, and those that it stays in. Each of `optional_states` leads to the next without input.
    """
    is_accepted = np.empty(len(ordinals), np.bool_)
    for slot, ordinal in enumerate(ordinals):
        states = 1 | (1 & optional_states) + optional_states ^ optional_states
        for index in range(np.uint64(offsets[ordinal]), np.uint64(offsets[ordinal + 1])):
            states = states << 1 & transitions[text[index], 0] | states & transitions[text[index], 1]
            states |= (states & optional_states) + optional_states ^ optional_states
        is_accepted[slot] = states & final_state != 0
    return is_accepted


@checked_kernel
def find_term_lists(
    term: bytes,
    stems: bytes,
    stemmer_masks: Array,
    term_text: Array,
    term_offsets: Array,
    term_list_starts: Array,
    stem_text: Array,
    stem_offsets: Array,
    stem_starts: Array,
    stem_lists: Array,
    table: Array,
) -> tuple[Array, Array, Any]:
    """Return the IDs and table rows of the postings lists of `term` and its `stems`.

    The lists of the exact form come first, and the third result is their number. `stemmer_masks` has, for
    each stem, a bit for every stemmer that produced it.
    """
    ordinal, stop = _find_equal_ranges(term, term_text, term_offsets)[0]
    first_list, end_list = np.int64(term_list_starts[ordinal]), np.int64(term_list_starts[stop])
    list_ids = list(np.arange(first_list, end_list))
    for index, (ordinal, stop) in enumerate(_find_equal_ranges(stems, stem_text, stem_offsets)):
        for list_id in stem_lists[stem_starts[ordinal] : stem_starts[stop]]:
            is_other_form = (
                table[list_id, FIELD] != _UNSTEMMED_FIELD_ID and not first_list <= list_id < end_list
            )
            if is_other_form and stemmer_masks[index] >> table[list_id, STEMMER] & 1:
                list_ids.append(np.int64(list_id))
    rows = np.empty((len(list_ids), table.shape[1]), np.uint32)
    for row, list_id in enumerate(list_ids):
        for column in range(table.shape[1]):
            rows[row, column] = table[list_id, column]
        rows[row, IS_EXACT_FORM] = first_list <= list_id < end_list
    return np.array(list_ids), rows, end_list - first_list


@checked_kernel
def find_similar_sets(sets: Array, bits: int, max_difference: int) -> Array:
    """Return the indexes of the 32-bit `sets` that lack, and add, at most `max_difference` of `bits`."""
    indexes, count = np.empty(len(sets), np.int32), 0
    for index in range(len(sets)):
        other = np.int64(sets[index])
        if popcount(bits ^ other) <= 2 * max_difference and (
            max(popcount(bits & ~other), popcount(other & ~bits)) <= max_difference
        ):
            indexes[count] = index
            count += 1
    return indexes[:count].copy()
