"""Sets of doc ids in either of two forms, as in Roaring bitmaps: few as an array, and many as a bitmap.

An operation on a bitmap reads all of it, which costs more than most searches spend on their few matches.
No function changes its arguments, and a result may be one of them.
"""

from collections.abc import Iterable

import numpy as np

from pressmark.index.kernels import bitsets, sorted_docs
from pressmark.util.arrays import Array

type DocSet = Array
"""Distinct ascending `int32` doc ids, or a bitmap of `uint64` words."""

NO_DOCS = np.empty(0, np.int32)

_WORD_BYTES = 8
_MIN_WORDS_PER_LISTED_DOC = 4


def is_bitmap(docs: DocSet) -> bool:
    """Return whether `docs` has the form of a bitmap."""
    return docs.itemsize == _WORD_BYTES


def count_docs(docs: DocSet) -> int:
    """Return the number of docs in `docs`."""
    return bitsets.count_bits(docs) if is_bitmap(docs) else len(docs)


def sort_distinct(doc_ids: Array) -> DocSet:
    """Return the set of `doc_ids`, which may repeat and be in any order."""
    if not len(doc_ids):
        return NO_DOCS
    ascending = doc_ids.astype(np.int32)
    ascending.sort()
    return sorted_docs.remove_repeats(ascending)


def to_doc_ids(docs: DocSet) -> Array:
    """Return `docs` as ascending doc ids."""
    return bitsets.to_doc_ids(docs) if is_bitmap(docs) else docs


def to_bitmap(docs: DocSet, word_count: int) -> Array:
    """Return `docs` as a bitmap of `word_count` words."""
    if is_bitmap(docs):
        return docs
    bitsets.set_bits(bitmap := np.zeros(word_count, np.uint64), docs)
    return bitmap


def contains_docs(docs: DocSet, doc_ids: Array) -> Array:
    """Return for each of `doc_ids`, in any order, whether it is in `docs`."""
    contains = bitsets.contains_docs if is_bitmap(docs) else sorted_docs.contains_docs
    return contains(docs, doc_ids)


def _filter_doc_ids(doc_ids: Array, docs: DocSet, *, is_member: bool) -> Array:
    """Return those of the ascending `doc_ids` for which being in `docs` equals `is_member`."""
    filter_docs = bitsets.filter_docs if is_bitmap(docs) else sorted_docs.filter_docs
    return filter_docs(docs, doc_ids, is_member)


def _compact_bitmap(bitmap: Array, doc_count: int) -> DocSet:
    """Return `bitmap`, which has `doc_count` docs, in the form that suits that number."""
    if _MIN_WORDS_PER_LISTED_DOC * doc_count > len(bitmap):
        return bitmap
    return bitsets.to_doc_ids(bitmap) if doc_count else NO_DOCS


def intersect_docs(first: DocSet, second: DocSet) -> DocSet:
    """Return the docs that are in both sets."""
    if is_bitmap(first):
        if is_bitmap(second):
            return _compact_bitmap(*bitsets.intersect_and_count(first, second))
        first, second = second, first
    if not (len(first) and len(second)):
        return NO_DOCS
    return _filter_doc_ids(first, second, is_member=True)


def subtract_docs(docs: DocSet, excluded: DocSet) -> DocSet:
    """Return those of `docs` that are not in `excluded`."""
    if not (len(docs) and len(excluded)):
        return docs
    if is_bitmap(docs):
        return bitsets.subtract_bits(docs, to_bitmap(excluded, len(docs)))
    return _filter_doc_ids(docs, excluded, is_member=False)


def unite_docs(doc_sets: Iterable[DocSet], word_count: int) -> DocSet:
    """Return the docs that are in any of `doc_sets`, whose bitmaps have `word_count` words."""
    union, is_shared = NO_DOCS, True
    for docs in filter(len, doc_sets):
        if not len(union):
            union = docs
        elif is_bitmap(docs) and is_bitmap(union):
            union, is_shared = np.bitwise_or(union, docs, out=None if is_shared else union), False
        elif is_bitmap(docs) or is_bitmap(union):
            if is_bitmap(docs):
                union, docs = docs, union
            union, is_shared = union.copy() if is_shared else union, False
            bitsets.set_bits(union, docs)
        elif _MIN_WORDS_PER_LISTED_DOC * (len(union) + len(docs)) > word_count:
            union, is_shared = to_bitmap(np.concatenate((union, docs)), word_count), False
        else:
            union = sorted_docs.merge_docs(union, docs)
    return union
