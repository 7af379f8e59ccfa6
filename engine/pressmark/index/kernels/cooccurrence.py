"""Whether some doc has all of a few terms, or a phrase, by a leapfrog join that stops at the first one."""

from typing import Any, Final

import numpy as np
from numpy import int64, uint64

from pressmark.index.kernels.bitsets import ALL_ONES, ONE, get_bit_mask, get_trailing_zero_mask
from pressmark.index.kernels.jit import inner_kernel, popcount, unchecked_kernel
from pressmark.index.kernels.packed_ints import gallop_to_value, read_value
from pressmark.index.kernels.postings import (
    get_bitmap_rank,
    get_field,
    is_bitmap,
    locate_docs,
    locate_positions,
)
from pressmark.index.kernels.postings_layout import DOC_FREQ
from pressmark.index.kernels.term_lookup import find_equal_range
from pressmark.util.arrays import Array

ABSENT: Final = 0
UNDECIDED: Final = 1
"""A phrase is likely, or the join was abandoned, since intersecting bitmaps is faster than so many steps."""
PRESENT: Final = 2

_MAX_STEPS, _MAX_LISTS = 3_000, 256
_EXHAUSTED = 1 << 31
_TERM, _LIST_ID, _ROW, _DOC = range(4)
"""The columns of a cursor."""


@inner_kernel
def _advance_cursor(postings: Array, table: Array, word_count: Any, cursor: Array, target: Any) -> None:
    """Move `cursor` to the first doc of its list from `target` on, which is below `64 * word_count`."""
    offset, size = locate_docs(postings, table, cursor[_LIST_ID], word_count)
    cursor[_DOC] = _EXHAUSTED
    if not is_bitmap(size, word_count):
        cursor[_ROW] = gallop_to_value(postings, target, offset + cursor[_ROW], offset + size) - offset
        if cursor[_ROW] < size:
            cursor[_DOC] = read_value(postings, offset + cursor[_ROW])
        return
    mask = ALL_ONES << uint64(target & 63)
    for index in range(target >> 6, word_count):
        word = postings[uint64(offset + index)] & mask
        if word:
            cursor[_DOC] = 64 * index + popcount(get_trailing_zero_mask(word))
            return
        mask = ALL_ONES


@inner_kernel
def _open_cursors(table: Array, list_ranges: Array, field_mask: Any, cursors: Array) -> Any:
    """Fill `cursors` with each term's lists in `field_mask`, from the rarest term on, cyclically.

    Return their number, which is 0 if some term has none. Those beyond `len(cursors)` are only counted.
    """
    rarest, min_size = 0, int64(_EXHAUSTED)
    for term in range(len(list_ranges)):
        size = int64(0)
        for list_id in range(list_ranges[term, 0], list_ranges[term, 1]):
            size += int64(table[list_id, DOC_FREQ]) * (field_mask >> get_field(table, list_id) & 1)
        if size < min_size:
            rarest, min_size = term, size
    count = 0
    for step in range(len(list_ranges) if min_size else 0):
        term = (rarest + step) % len(list_ranges)
        for list_id in range(list_ranges[term, 0], list_ranges[term, 1]):
            if field_mask >> get_field(table, list_id) & 1:
                cursor = cursors[min(count, len(cursors) - 1)]
                cursor[_TERM], cursor[_LIST_ID], cursor[_ROW], cursor[_DOC] = term, list_id, 0, -1
                count += 1
    return count


@inner_kernel
def _locate_cursor_positions(
    postings: Array, table: Array, word_count: Any, cursor: Array
) -> tuple[Any, Any]:
    """Return the start and stop of the packed positions in the doc that `cursor` is at."""
    offset, size = locate_docs(postings, table, cursor[_LIST_ID], word_count)
    doc, row = cursor[_DOC], cursor[_ROW]
    if is_bitmap(size, word_count):
        row = get_bitmap_rank(postings, offset, word_count, uint64(doc >> 6), get_bit_mask(doc) - ONE)
    return locate_positions(postings, table, cursor[_LIST_ID], row)


@inner_kernel
def _has_phrase(postings: Array, table: Array, word_count: Any, cursors: Array, doc: Any) -> Any:
    """Return whether `doc` may have the terms of `cursors` in a row. Positions are compared modulo 64."""
    starts, term_starts = ALL_ONES, uint64(0)
    for index in range(len(cursors)):
        cursor = cursors[index]
        if cursor[_DOC] < doc:
            _advance_cursor(postings, table, word_count, cursor, doc)
        if cursor[_DOC] == doc:
            start, stop = _locate_cursor_positions(postings, table, word_count, cursor)
            for occurrence in range(start, stop):
                term_starts |= get_bit_mask(read_value(postings, occurrence) - cursor[_TERM])
        if index + 1 == len(cursors) or cursors[index + 1, _TERM] != cursor[_TERM]:
            starts, term_starts = starts & term_starts, uint64(0)
    return starts != 0


@inner_kernel
def _join_cursors(postings: Array, table: Array, live_docs: Array, cursors: Array, is_phrase: Any) -> Any:
    """Return whether a doc of the bitmap `live_docs` is in one of the `cursors` of every term."""
    target, step_count = int64(0), 0
    while target < 64 * len(live_docs):
        if step_count > _MAX_STEPS:
            return UNDECIDED
        term_doc, candidate = int64(_EXHAUSTED), target
        for index in range(len(cursors)):
            cursor = cursors[index]
            if cursor[_DOC] < candidate and term_doc != candidate:
                _advance_cursor(postings, table, len(live_docs), cursor, candidate)
                step_count += 1
            if cursor[_DOC] >= candidate:
                term_doc = min(term_doc, cursor[_DOC])
            if index + 1 < len(cursors) and cursors[index + 1, _TERM] == cursor[_TERM]:
                continue
            # The rarest term proposes a doc, and each of the others must have it.
            if term_doc >= 64 * len(live_docs) or (
                term_doc > candidate and cursor[_TERM] != cursors[0, _TERM]
            ):
                target = term_doc
                break
            candidate, term_doc = term_doc, int64(_EXHAUSTED)
        else:
            if live_docs[candidate >> 6] & get_bit_mask(candidate):
                if not is_phrase:
                    return PRESENT
                if _has_phrase(postings, table, len(live_docs), cursors, candidate):
                    return UNDECIDED
            target = candidate + 1
        step_count += 1
    return ABSENT


@unchecked_kernel
def probe_term_groups(
    keys: bytes,
    field_masks: bytes,
    are_phrases: bool,
    term_text: Array,
    term_offsets: Array,
    list_starts: Array,
    table: Array,
    postings: Array,
    live_docs: Array,
    outcomes: Array,
) -> None:
    """Raise each group's entry in `outcomes` to whether a live doc has all its terms, unstemmed.

    The terms must all be within the fields of one of `field_masks`. `keys` has the null-terminated terms,
    with an empty one after each group. With `are_phrases`, a group's terms must also be adjacent and in
    order, which is at best undecided.
    """
    key_bytes, cursors = np.frombuffer(keys, np.uint8), np.empty((_MAX_LISTS, 4), int64)
    list_ranges = np.empty((len(keys) // 2 + 1, 2), int64)
    group, start, term_count, is_indexed = 0, 0, 0, True
    for end in range(len(keys)):
        if key_bytes[end]:
            continue
        if end > start and is_indexed:
            ordinal, stop = find_equal_range(term_text, term_offsets, key_bytes[start:end], int64(0))
            if stop >= len(list_starts) or list_starts[stop] > len(table):
                raise IndexError("a term's lists extend beyond the list table")
            list_ranges[term_count, 0], list_ranges[term_count, 1] = list_starts[ordinal], list_starts[stop]
            term_count, is_indexed = term_count + 1, ordinal < stop
        elif end == start and group < len(outcomes):
            for index in range(len(field_masks) if is_indexed else 0):
                if outcomes[group] >= (UNDECIDED if are_phrases else PRESENT):
                    break
                count = _open_cursors(table, list_ranges[:term_count], int64(field_masks[index]), cursors)
                if count > _MAX_LISTS:
                    outcomes[group] = UNDECIDED
                elif count:
                    outcome = _join_cursors(postings, table, live_docs, cursors[:count], are_phrases)
                    outcomes[group] = max(outcomes[group], outcome)
            group, term_count, is_indexed = group + 1, 0, True
        start = end + 1
