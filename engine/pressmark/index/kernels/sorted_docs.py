"""Sets of doc IDs as ascending `int32` arrays. `pressmark.index.kernels.bitsets` has the same for bitmaps."""

from typing import Any

import numpy as np
from numpy import int64, uint64

from pressmark.index.kernels.jit import checked_kernel, inner_kernel, unchecked_kernel
from pressmark.util.arrays import Array

_STEPS_PER_BISECTION = 8
_EXHAUSTED = 1 << 32


@inner_kernel
def bisect_docs(docs: Array, doc: Any, start: Any) -> Any:
    """Return the first index from `start`, at most `len(docs)`, whose doc is at least `doc`."""
    count = len(docs) - start + 1
    while count > 1:
        half = count >> 1
        start += half & int64(docs[uint64(start + half - 1)]) - doc >> 63
        count -= half
    return start


@inner_kernel
def _has_doc(members: Array, doc: Any) -> Any:
    index = bisect_docs(members, int64(doc), int64(0))
    return index < len(members) and members[index] == doc


@unchecked_kernel
def contains_docs(members: Array, docs: Array) -> Array:
    """Return for each of `docs`, in any order, whether it is among `members`."""
    is_member = np.empty(len(docs), np.bool_)
    for index, doc in enumerate(docs):
        is_member[index] = _has_doc(members, doc)
    return is_member


@unchecked_kernel
def filter_docs(members: Array, docs: Array, is_member: bool) -> Array:
    """Return those of the ascending `docs` for which being among `members` equals `is_member`."""
    kept, count, index, member_index = np.empty(len(docs), np.int32), 0, 0, 0
    if len(members) < _STEPS_PER_BISECTION * len(docs):
        while index < len(docs) and member_index < len(members):
            doc, member = docs[uint64(index)], members[uint64(member_index)]
            kept[uint64(count)] = doc
            count += doc == member if is_member else doc < member
            index, member_index = index + (doc <= member), member_index + (member <= doc)
    for doc in docs[index:]:
        kept[uint64(count)] = doc
        count += _has_doc(members[member_index:], doc) == is_member
    return kept[:count]


@unchecked_kernel
def merge_docs(first: Array, second: Array) -> Array:
    """Return the union of `first` and `second`."""
    merged, count, first_index, second_index = np.empty(len(first) + len(second), np.int32), 0, 0, 0
    while first_index < len(first) or second_index < len(second):
        left = first[uint64(first_index)] if first_index < len(first) else _EXHAUSTED
        right = second[uint64(second_index)] if second_index < len(second) else _EXHAUSTED
        merged[uint64(count)], count = min(left, right), count + 1
        first_index, second_index = first_index + (left <= right), second_index + (right <= left)
    return merged[:count]


@checked_kernel
def remove_repeats(docs: Array) -> Array:
    """Return the distinct values of the non-empty, sorted `docs`, which it overwrites."""
    last = 0
    for doc in docs:
        last += doc != docs[last]
        docs[last] = doc
    return docs[: last + 1]
