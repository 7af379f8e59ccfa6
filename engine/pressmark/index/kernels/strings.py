"""Kernels over byte strings. String `i` of a call is `text[starts[i]:stops[i]]`."""

from typing import Final

import numpy as np

from pressmark.index.kernels.jit import unchecked_kernel
from pressmark.util.arrays import Array

_HASH_MULTIPLIER: Final = np.uint64(0x9E3779B97F4A7C15)
_ID_MASK: Final = np.uint64(0xFFFFFFFF)
_MAX_INSERTION_SORT_SIZE: Final = 16


@unchecked_kernel
def split_strings(
    text: Array, offsets: Array, is_separator: Array, starts: Array, stops: Array, part_offsets: Array
) -> None:
    """Split the strings between `offsets` at the bytes for which `is_separator` is true.

    Fills `starts` and `stops` with the non-empty parts, and `part_offsets[1:]` with their running count.
    """
    count = 0
    for index in range(len(offsets) - 1):
        start = offsets[index]
        for offset in range(start, offsets[index + 1]):
            # Branch-free: an empty or unfinished part is overwritten by the next one.
            starts[count], stops[count] = start, offset
            is_boundary = is_separator[text[offset]]
            count += is_boundary & (start < offset)
            start = offset + 1 if is_boundary else start
        starts[count], stops[count] = start, offsets[index + 1]
        count += start < offsets[index + 1]
        part_offsets[index + 1] = count


@unchecked_kernel
def intern_strings(
    text: Array,
    starts: Array,
    stops: Array,
    table: Array,
    seed: int,
    pool_text: Array,
    pool_offsets: Array,
    pool_size: int,
    ids: Array,
) -> int:
    """Fill `ids` with each string's index in the pool, appending new strings. Return the pool's new size.

    `table` is a hash table with linear probing, whose size is a power of two. An entry has the high half of
    a hash above the string's index plus one. The table and the pool must have room for all the strings.
    """
    mask = np.uint64(len(table) - 1)
    for index in range(len(starts)):
        start, length = starts[index], stops[index] - starts[index]
        digest = np.uint64(seed)
        for offset in range(start, start + length):
            digest = (digest ^ digest >> np.uint64(32) ^ text[offset]) * _HASH_MULTIPLIER
        slot = digest >> np.uint64(32) & mask
        while True:
            if not table[slot]:
                pool_start = pool_offsets[pool_size]
                for offset in range(length):
                    pool_text[pool_start + offset] = text[start + offset]
                ids[index] = pool_size
                pool_size += 1
                pool_offsets[pool_size] = pool_start + length
                table[slot] = digest & ~_ID_MASK | np.uint64(pool_size)
                break
            if table[slot] ^ digest <= _ID_MASK:
                ids[index] = candidate = np.int64(table[slot] & _ID_MASK) - 1
                pool_start, offset = pool_offsets[candidate], 0
                if pool_offsets[candidate + 1] - pool_start == length:
                    while offset < length and pool_text[pool_start + offset] == text[start + offset]:
                        offset += 1
                    if offset == length:
                        break
            slot = slot + np.uint64(1) & mask
    return pool_size


@unchecked_kernel
def copy_strings(text: Array, starts: Array, offsets: Array, output: Array) -> None:
    """Copy the string at each of `starts` to its range of `output`, which `offsets` gives."""
    for index in range(len(starts)):
        source, target = text[starts[index] :], output[offsets[index] : offsets[index + 1]]
        for offset in range(len(target)):
            target[offset] = source[offset]


@unchecked_kernel
def _sort_by_insertion(text: Array, offsets: Array, ids: Array, depth: int) -> None:
    """Sort `ids`, whose strings share their first `depth` bytes."""
    for index in range(1, len(ids)):
        string_id, target = ids[index], index
        while target:
            left, left_stop = offsets[ids[target - 1]] + depth, offsets[ids[target - 1] + 1]
            right, right_stop = offsets[string_id] + depth, offsets[string_id + 1]
            while left < left_stop and right < right_stop and text[left] == text[right]:
                left, right = left + 1, right + 1
            if left == left_stop or (right < right_stop and text[left] < text[right]):
                break
            ids[target] = ids[target - 1]
            target -= 1
        ids[target] = string_id


@unchecked_kernel
def sort_strings(
    text: Array, offsets: Array, ids: Array, scratch: Array, stack: Array, counts: Array
) -> None:
    """Sort `ids` by the strings between `offsets`, with a most-significant-digit radix sort.

    `scratch` has two rows as long as `ids`, `stack` a row of three for each ID, and `counts` 257 zeros.
    """
    digits, sorted_ids = scratch[0], scratch[1]
    stack[0, 0], stack[0, 1], stack[0, 2], stack_size = 0, len(ids), 0, 1
    while stack_size:
        stack_size -= 1
        start, stop, depth = stack[stack_size, 0], stack[stack_size, 1], stack[stack_size, 2]
        if stop - start <= _MAX_INSERTION_SORT_SIZE:
            _sort_by_insertion(text, offsets, ids[start:stop], depth)
            continue
        min_digit, max_digit = 256, 0
        for index in range(start, stop):
            # The digit 0 is the end of a string.
            offset = offsets[ids[index]] + depth
            digits[index] = digit = text[offset] + 1 if offset < offsets[ids[index] + 1] else 0
            counts[digit] += 1
            min_digit, max_digit = min(min_digit, digit), max(max_digit, digit)
        bucket_start = start
        for digit in range(min_digit, max_digit + 1):
            bucket_stop = bucket_start + counts[digit]
            if digit and counts[digit] > 1:
                stack[stack_size, 0], stack[stack_size, 1] = bucket_start, bucket_stop
                stack[stack_size, 2] = depth + 1
                stack_size += 1
            counts[digit], bucket_start = bucket_start, bucket_stop
        if min_digit < max_digit:
            for index in range(start, stop):
                sorted_ids[counts[digits[index]]] = ids[index]
                counts[digits[index]] += 1
            for index in range(start, stop):
                ids[index] = sorted_ids[index]
        for digit in range(min_digit, max_digit + 1):
            counts[digit] = 0
