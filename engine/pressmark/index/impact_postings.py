"""Postings of integer term ids with precomputed impacts, for learned sparse retrieval.

They are ordinary postings lists without positions, in which an impact is the term's frequency.
"""

import numpy as np

from pressmark.index.constants import FIELD_COUNT
from pressmark.index.kernels.bitsets import to_doc_ids
from pressmark.index.kernels.packed_ints import VALUE_BITS, PackedEncoder
from pressmark.index.kernels.postings import merge_lists
from pressmark.index.kernels.term_frequencies import accumulate_frequencies
from pressmark.index.writing.postings_codec import encode_frequencies, get_bitmap_word_count
from pressmark.store.array_file import ArrayBuffer, ArrayWriter
from pressmark.util.arrays import Array, counts_to_offsets, find_run_offsets
from pressmark.util.cancellation import check_cancelled

MAX_IMPACT = 255
MAX_IMPACT_DOCS = 2**VALUE_BITS // MAX_IMPACT
"""With more docs, a list's cumulative impacts might not fit a packed integer."""
_ALL_FIELDS = -1
_NO_REPEATS = np.empty(0, np.uint64)
_ONE_GROUP = np.array([0, 1]), np.zeros(1, np.intp), np.zeros(1, np.int64)
"""The `group_starts`, `count_addresses` and `targets` of a single list."""


def write_impact_postings(
    writer: ArrayWriter, term_ids: Array, docs: Array, impacts: Array, doc_count: int
) -> None:
    """Write postings that are sorted by term and then doc. Each impact is from 1 to `MAX_IMPACT`."""
    list_starts, encoder = find_run_offsets(term_ids), PackedEncoder()
    writer.add("terms", term_ids[list_starts[:-1]])
    if len(term_ids):
        word_count = get_bitmap_word_count(doc_count)
        writer.add(
            "lists", encode_frequencies(docs, list_starts, counts_to_offsets(impacts), word_count, encoder)
        )
        writer.add_chunks("postings", np.dtype(np.uint64), encoder.finish_chunks())


def compute_impact_scores(arrays: ArrayBuffer, doc_count: int, term_ids: Array, weights: Array) -> Array:
    """Return by doc the dot product of its impacts for the distinct `term_ids` with their `weights`."""
    _, list_indexes, term_indexes = np.intersect1d(arrays["terms"], term_ids, True, return_indices=True)
    scores = np.zeros(doc_count)
    # Impacts are not normalized by length. Read-only, like a segment's, so that the kernel is compiled once.
    length_codes = np.zeros((FIELD_COUNT, doc_count), np.uint16)
    length_codes.flags.writeable = False
    for list_index, weight in zip(list_indexes.tolist(), weights[term_indexes].tolist(), strict=True):
        check_cancelled()
        postings, lists = arrays["postings"], arrays["lists"][list_index : list_index + 1]
        bitmap = np.zeros(get_bitmap_word_count(doc_count), np.uint64)
        merge_lists(postings, lists, _ALL_FIELDS, True, bitmap, _NO_REPEATS)
        docs, tf_weights = to_doc_ids(bitmap), np.full((FIELD_COUNT, 1), float(weight))
        products, masks = np.zeros((1, len(docs))), np.zeros((1, len(docs)), np.uint16)
        accumulate_frequencies(
            postings, lists, *_ONE_GROUP, docs, length_codes, tf_weights, products, masks, 0
        )
        scores[docs] += products[0]
    return scores
