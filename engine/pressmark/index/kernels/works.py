"""Grouping docs into works, and counting each work once."""

import numpy as np

from pressmark.index.kernels.bitsets import get_bit_mask
from pressmark.index.kernels.jit import checked_kernel
from pressmark.index.work_hashes import (
    HASH_SHIFT,
    IDENTIFIER,
    MAX_COPIES,
    REFERENCE,
    ROLE_MASK,
    ROLE_SHIFT,
)
from pressmark.util.arrays import Array


@checked_kernel
def merge_entries(
    entries: Array, docs: Array, other_entries: Array, other_docs: Array
) -> tuple[Array, Array]:
    """Return two ascending arrays of entries as one, with the doc of each entry."""
    count = len(entries) + len(other_entries)
    merged_entries, merged_docs, index, other_index = (
        np.empty(count, np.int64),
        np.empty(count, np.int32),
        0,
        0,
    )
    while index < len(entries) and other_index < len(other_entries):
        is_other = other_entries[other_index] < entries[index]
        merged_entries[index + other_index] = min(entries[index], other_entries[other_index])
        merged_docs[index + other_index] = other_docs[other_index] if is_other else docs[index]
        index, other_index = index + (not is_other), other_index + is_other
    for rest in range(index, len(entries)):
        merged_entries[rest + other_index], merged_docs[rest + other_index] = entries[rest], docs[rest]
    for rest in range(other_index, len(other_entries)):
        merged_entries[index + rest], merged_docs[index + rest] = other_entries[rest], other_docs[rest]
    return merged_entries, merged_docs


@checked_kernel
def _find_root(parents: Array, doc: int) -> int:
    """Return the root of `doc` in the disjoint-set forest `parents`, halving its path."""
    while parents[doc] != doc:
        parents[doc] = parents[parents[doc]]
        doc = parents[doc]
    return doc


@checked_kernel
def find_components(entries: Array, docs: Array, doc_count: int) -> tuple[Array, Array]:
    """Return by doc the lowest doc of its work, and by that doc the work's number of copies.

    `entries` are the ascending values of `compute_work_hashes`, and `docs` their docs.
    """
    parents, copy_counts = np.arange(doc_count, dtype=np.int32), np.zeros(doc_count, np.int32)
    start = 0
    for last in range(len(entries)):
        if entries[last] & MAX_COPIES:
            copy_counts[docs[last]] = entries[last] & MAX_COPIES
        if last + 1 < len(entries) and entries[last + 1] >> HASH_SHIFT == entries[last] >> HASH_SHIFT:
            continue
        first_role, last_role = (
            entries[start] >> ROLE_SHIFT & ROLE_MASK,
            entries[last] >> ROLE_SHIFT & ROLE_MASK,
        )
        # Neither identifiers alone nor references alone join anything.
        if first_role < IDENTIFIER or (first_role == IDENTIFIER and last_role == REFERENCE):
            for index in range(start, last):
                first, second = _find_root(parents, docs[index]), _find_root(parents, docs[last])
                parents[max(first, second)] = min(first, second)
        start = last + 1
    for doc in range(doc_count):
        if parents[doc] != doc:
            parents[doc] = parents[parents[doc]]
            copy_counts[parents[doc]] += copy_counts[doc]
    return parents, copy_counts


@checked_kernel
def list_shared_works(work_ids: Array) -> tuple[Array, Array]:
    """Return the docs of the works that have several, ordered by work, and the work id of each."""
    cursors = np.zeros(len(work_ids), np.int32)
    for work_id in work_ids:
        cursors[work_id] += 1
    total = 0
    for work_id, count in enumerate(cursors):
        cursors[work_id] = total if count > 1 else -1
        total += int(count) if count > 1 else 0
    docs, doc_work_ids = np.empty(total, np.int32), np.empty(total, np.int32)
    for doc, work_id in enumerate(work_ids):
        if cursors[work_id] >= 0:
            docs[cursors[work_id]], doc_work_ids[cursors[work_id]] = doc, work_id
            cursors[work_id] += 1
    return docs, doc_work_ids


@checked_kernel
def filter_members(bitmap: Array, docs: Array, work_ids: Array) -> tuple[Array, Array, int]:
    """Return those of `docs` that are in `bitmap`, their `work_ids`, and how many of those are distinct."""
    kept_docs, kept_work_ids, count = np.empty(len(docs), np.int32), np.empty(len(docs), np.int32), 0
    for index, doc in enumerate(docs):
        kept_docs[count], kept_work_ids[count] = doc, work_ids[index]
        count += bitmap[doc >> 6] & get_bit_mask(doc) != 0
    work_count = min(count, 1)
    for index in range(1, count):
        work_count += kept_work_ids[index] != kept_work_ids[index - 1]
    return kept_docs[:count], kept_work_ids[:count], work_count


@checked_kernel
def count_repeated_values(
    rows: Array, work_ids: Array, value_starts: Array, values: Array, value_count: int
) -> Array:
    """Return by value how many of `rows` have it after an earlier row of the same work.

    `work_ids` are those of `rows`, with equal ones side by side. `value_starts` delimits each row's `values`.
    """
    last_work_ids, counts = np.full(value_count, -1, np.int32), np.zeros(value_count, np.int32)
    for index, row in enumerate(rows):
        for offset in range(value_starts[row], value_starts[row + 1]):
            counts[values[offset]] += last_work_ids[values[offset]] == work_ids[index]
            last_work_ids[values[offset]] = work_ids[index]
    return counts
