"""Sets of doc IDs as arrays of 64-bit words, and bit-sliced integer sums over such sets."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pressmark.index.kernels.jit import checked_kernel, inner_kernel, popcount, unchecked_kernel
from pressmark.util.arrays import Array

ONE, ALL_ONES = np.uint64(1), np.uint64(0xFFFF_FFFF_FFFF_FFFF)
_BLOCK_SIZE, _BITMAPS_PER_CALL = 256, 8
_SCAN_BLOCK_SIZE = 32


@inner_kernel
def get_bit_mask(doc: Any) -> Any:
    """Return the mask of `doc` within its bitmap word."""
    return ONE << np.uint64(doc & 63)


@inner_kernel
def get_trailing_zero_mask(word: Any) -> Any:
    """Return the mask of the bits below the lowest set bit of `word`."""
    return ~word & (word - ONE)


@inner_kernel
def _count_block_bits(bitmap: Array, start: Any) -> Any:
    """Return the number of set bits in the `_SCAN_BLOCK_SIZE` words from `start`, or as many as there are."""
    cardinality = 0
    for index in range(np.uint64(start), np.uint64(min(start + _SCAN_BLOCK_SIZE, len(bitmap)))):
        cardinality += popcount(bitmap[index])
    return cardinality


def pack_flags(flags: Array) -> Array:
    """Return the bitmap of the Boolean array `flags`, which has 64 items for each word."""
    return np.packbits(flags, bitorder="little").view(np.uint64)


@unchecked_kernel
def count_bits(bitmap: Array) -> int:
    """Return the number of set bits in `bitmap`."""
    cardinality = 0
    for index in range(len(bitmap)):
        cardinality += popcount(bitmap[index])
    return cardinality


@unchecked_kernel
def intersect_and_count(first: Array, second: Array) -> tuple[Array, int]:
    """Return the intersection of two bitmaps, and its number of set bits."""
    common, cardinality = np.empty(min(len(first), len(second)), np.uint64), 0
    for index in range(len(common)):
        common[index] = word = first[index] & second[index]
        cardinality += popcount(word)
    return common, cardinality


@unchecked_kernel
def to_doc_ids(bitmap: Array) -> Array:
    """Return the docs of `bitmap` in ascending order."""
    block_counts = np.empty((len(bitmap) + _SCAN_BLOCK_SIZE - 1) // _SCAN_BLOCK_SIZE, np.int64)
    for block in range(len(block_counts)):
        block_counts[block] = _count_block_bits(bitmap, block * _SCAN_BLOCK_SIZE)
    docs, doc_count = np.empty(block_counts.sum(), np.int32), 0
    for block, count in enumerate(block_counts):
        index, stop = block * _SCAN_BLOCK_SIZE, doc_count + count
        while doc_count < stop:
            word = bitmap[np.uint64(index)]
            while word:
                docs[np.uint64(doc_count)] = index * 64 + popcount(get_trailing_zero_mask(word))
                doc_count += 1
                word &= word - ONE
            index += 1
    return docs


@checked_kernel
def set_bits(bitmap: Array, docs: Array) -> None:
    """Set the bits of `docs` in `bitmap`, in place."""
    for doc in docs:
        bitmap[doc >> 6] |= get_bit_mask(doc)


@checked_kernel
def contains_docs(bitmap: Array, docs: Array) -> Array:
    """Return, for each of `docs`, whether its bit is set in `bitmap`."""
    is_member = np.empty(len(docs), np.bool_)
    for index, doc in enumerate(docs):
        is_member[index] = bitmap[doc >> 6] & get_bit_mask(doc) != 0
    return is_member


@unchecked_kernel
def filter_docs(bitmap: Array, docs: Array, is_member: bool) -> Array:
    """Return those of `docs` whose bit in `bitmap` equals `is_member`, in their order."""
    kept, count, flip = np.empty(len(docs), np.int32), np.uint64(0), np.uint64(not is_member)
    for index in range(len(docs)):
        kept[count] = docs[index]
        doc = np.uint64(docs[index])
        if doc >> 6 >= np.uint64(len(bitmap)):
            raise IndexError("a doc ID exceeds the bitmap")
        count += bitmap[np.uint64(doc >> 6)] >> np.uint64(doc & 63) & ONE ^ flip
    return kept[: np.int64(count)]


@unchecked_kernel
def subtract_bits(bitmap: Array, excluded: Array) -> Array:
    """Return a new bitmap of the docs in `bitmap` that are not in `excluded`, which is as long."""
    remaining = np.empty(min(len(bitmap), len(excluded)), np.uint64)
    for index in range(len(remaining)):
        remaining[index] = bitmap[index] & ~excluded[index]
    return remaining


@checked_kernel
def take_first_members(bitmap: Array, doc_order: Array, limit: int) -> Array:
    """Return the first `limit` docs of `doc_order` that are in `bitmap`."""
    docs, doc_count = np.empty(limit, np.int32), 0
    for doc in doc_order:
        if doc_count == limit:
            break
        if bitmap[doc >> 6] & get_bit_mask(doc):
            docs[doc_count] = doc
            doc_count += 1
    return docs[:doc_count]


@unchecked_kernel
def _add_bit_sliced(bit_slices: Array, bitmaps: tuple[Array, ...], weights: Array) -> None:
    """Add `weights[i]` to the sum of each doc in `bitmaps[i]`, with a ripple-carry adder over words."""
    carries, word_count = np.empty(_BLOCK_SIZE, np.uint64), bit_slices.shape[1]
    for start in range(0, word_count, _BLOCK_SIZE):
        first, size = np.uint64(start), np.uint64(min(_BLOCK_SIZE, word_count - start))
        for row, weight in enumerate(weights):
            addend, carry_mask = bitmaps[row], ~ALL_ONES
            for digit in range(len(bit_slices)):
                if not weight & (2 << digit) - 1:
                    continue
                mask = ALL_ONES if weight >> digit & 1 else ~ALL_ONES
                for index in range(size):
                    old, new = bit_slices[digit, first + index], addend[first + index] & mask
                    carry = carries[index] & carry_mask
                    bit_slices[digit, first + index] = old ^ new ^ carry
                    carries[index] = old & new | carry & (old ^ new)
                carry_mask = ALL_ONES


def add_to_bit_slices(bit_slices: Array, bitmaps: Sequence[Array], weights: Array) -> None:
    """Add `weights[i]` to the bit-sliced sum of each doc in `bitmaps[i]`, in place."""
    for start in range(0, len(bitmaps), _BITMAPS_PER_CALL):
        # Numba compiles one specialization per tuple length, so pad to a fixed length.
        padded = (*bitmaps[start : start + _BITMAPS_PER_CALL], *[bitmaps[0]] * _BITMAPS_PER_CALL)[
            :_BITMAPS_PER_CALL
        ]
        _add_bit_sliced(bit_slices, padded, weights[start : start + _BITMAPS_PER_CALL])


def sum_bit_sliced(bitmaps: Sequence[Array], weights: Array, bit_count: int) -> Array:
    """Return each doc's sum of the `weights` of the `bitmaps` that contain it.

    The result is a bit-sliced index (O'Neil and Quass, 1997): `bit_count` bitmaps, least significant first.
    """
    bit_slices = np.zeros((bit_count, len(bitmaps[0])), np.uint64)
    add_to_bit_slices(bit_slices, bitmaps, weights)
    return bit_slices


@unchecked_kernel
def select_at_least(bit_slices: Array, min_sum: int, candidates: Array) -> Array:
    """Return the bitmap of the `candidates` whose bit-sliced sum is at least `min_sum`."""
    if min_sum >> len(bit_slices) > 0:
        return np.zeros_like(candidates)
    selected = candidates.copy()
    for digit in range(len(bit_slices) if min_sum > 0 else 0):
        bit_slice = bit_slices[digit]
        if min_sum >> digit & 1:
            for index in range(len(selected)):
                selected[index] &= bit_slice[index]
        elif min_sum & (1 << digit) - 1:
            for index in range(len(selected)):
                selected[index] |= bit_slice[index] & candidates[index]
    return selected


@unchecked_kernel
def find_kth_largest_sum(bit_slices: Array, k: int, candidates: Array) -> int:
    """Return the largest bit-sliced sum that at least `k` of the `candidates` reach."""
    threshold, above_count = 0, 0
    tied = candidates.copy()
    for digit in range(len(bit_slices) - 1, -1, -1):
        bit_slice, set_count = bit_slices[digit], 0
        for index in range(len(tied)):
            set_count += popcount(tied[index] & bit_slice[index])
        is_reached = above_count + set_count >= k
        threshold |= is_reached << digit
        above_count += 0 if is_reached else set_count
        flip = ~ALL_ONES if is_reached else ALL_ONES
        for index in range(len(tied)):
            tied[index] &= bit_slice[index] ^ flip
    return threshold
