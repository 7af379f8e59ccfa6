"""Integers bit-packed in blocks, with constant-time access by index (frame-of-reference coding).

A block stores 128 values as offsets from their minimum, in as many bits as the largest offset needs. One
`uint64` array holds the blocks and, growing backwards from its end, a header for each:

    bits 36-63: the minimum    bits 5-35: the block's address, in units of 128 bits    bits 0-4: the width

For sorted values, the headers' minimums are also the skip data.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import int64, uint64

from pressmark.index.kernels.jit import checked_kernel, inner_kernel, load_unaligned
from pressmark.util.arrays import Array, counts_to_offsets

VALUES_PER_BLOCK = 128
VALUE_BITS = 28
_ADDRESS_SHIFT, _MINIMUM_SHIFT = 5, 64 - VALUE_BITS
_WIDTH_MASK, _ADDRESS_MASK = (1 << _ADDRESS_SHIFT) - 1, (1 << _MINIMUM_SHIFT - _ADDRESS_SHIFT) - 1


@checked_kernel
def _pack_blocks(blocks: Array, widths: Array, words: Array) -> None:
    """Write each row of `blocks` to `words`, in `widths[row]` bits per value."""
    word_count = 0
    for row in range(len(blocks)):
        word, used_bits, width = uint64(0), 0, widths[row]
        for value in blocks[row]:
            word |= uint64(value) << used_bits
            used_bits += width
            if used_bits >= 64:
                words[word_count] = word
                word_count += 1
                used_bits -= 64
                word = uint64(value) >> width - used_bits


class PackedEncoder:
    """Builds the array piece by piece. Plain words may lie between its blocks."""

    def __init__(self) -> None:
        self._chunks: list[Array] = []
        self._headers = [np.zeros(0, uint64)]
        self._word_count = self._value_count = 0

    def add_words(self, words: Array) -> int:
        """Append the `uint64` array `words` as it is, and return its offset in words."""
        offset = self._word_count
        self._chunks += words, np.zeros(len(words) % 2, uint64)
        self._word_count += len(words) + len(words) % 2
        return offset

    def add_values(self, values: Array) -> int:
        """Append `values`, which are less than `2**VALUE_BITS`, and return the index of the first."""
        padding = np.repeat(values[-1:], -len(values) % VALUES_PER_BLOCK)
        blocks = np.concatenate((values, padding), dtype=np.uint32, casting="unsafe")
        blocks = blocks.reshape(-1, VALUES_PER_BLOCK)
        minimums = blocks.min(axis=1)
        blocks -= minimums[:, None]
        widths = np.frexp(blocks.max(axis=1))[1].astype(int64)
        addresses = counts_to_offsets(widths)
        _pack_blocks(blocks, widths, words := np.empty(2 * addresses[-1], uint64))
        addresses += self.add_words(words) // 2
        headers = minimums.astype(int64) << _MINIMUM_SHIFT | addresses[:-1] << _ADDRESS_SHIFT | widths
        self._headers.append(headers.view(uint64))
        self._value_count += blocks.size
        return self._value_count - blocks.size

    def flush_chunks(self) -> list[Array]:
        """Return the parts of the array that have been appended since the last call."""
        chunks, self._chunks = self._chunks, []
        return chunks

    def finish_chunks(self) -> Iterator[Array]:
        """Yield the remaining parts of the array."""
        yield from self.flush_chunks()
        yield from (headers[::-1] for headers in reversed(self._headers))


@inner_kernel
def _locate_value(words: Array, index: Any) -> tuple[Any, Any, Any]:
    """Return the block minimum, bit address and width of the value at `index`."""
    last = uint64(len(words) - 1)
    header = words[last - min(uint64(index) // uint64(VALUES_PER_BLOCK), last)]
    width, address = int64(header) & _WIDTH_MASK, int64(header) >> _ADDRESS_SHIFT & _ADDRESS_MASK
    return int64(header >> _MINIMUM_SHIFT), 128 * address + (index & VALUES_PER_BLOCK - 1) * width, width


@inner_kernel
def _read_bits(words: Array, bit: Any, width: Any) -> Any:
    """Return `width` bits of `words` from the address `bit`, which is clamped in case it is corrupt."""
    return _read_bits_unchecked(words, min(bit, 64 * (len(words) - 1)), width)


@inner_kernel
def read_value(words: Array, index: Any) -> Any:
    """Return the value at `index` of the non-empty `words`."""
    minimum, bit, width = _locate_value(words, index)
    return minimum + _read_bits(words, bit, width)


@checked_kernel
def take_values(words: Array, indexes: Array) -> Array:
    """Return the values at `indexes` of the non-empty `words`."""
    values = np.empty(len(indexes), np.uint32)
    for slot in range(len(indexes)):
        values[slot] = read_value(words, indexes[slot])
    return values


@inner_kernel
def locate_range(words: Array, start: Any, stop: Any) -> tuple[Any, Any, Any, Any]:
    """Return `_locate_value` of `start`, and the number of values up to `stop` or the end of its block."""
    minimum, bit, width = _locate_value(words, start)
    count = min(stop - start, VALUES_PER_BLOCK - (start & VALUES_PER_BLOCK - 1))
    if bit + count * width > 64 * (len(words) - 1):
        raise IndexError("a packed block extends beyond its array")
    return minimum, bit, width, count


@inner_kernel
def _read_bits_unchecked(words: Array, bit: Any, width: Any) -> Any:
    return int64(load_unaligned(words, bit >> 3) >> (bit & 7)) & (1 << width) - 1


@inner_kernel
def unpack_block(words: Array, start: Any, stop: Any, values: Array) -> Any:
    """Decode into `values` from index `start` up to `stop` or the end of its block, and return how many.

    `words` is not empty, and `values` has room for them.
    """
    minimum, bit, width, count = locate_range(words, start, stop)
    for index in range(count):
        values[index] = minimum + _read_bits_unchecked(words, bit, width)
        bit += width
    return count


@inner_kernel
def unpack_values(words: Array, start: Any, stop: Any, values: Array) -> None:
    """Decode into `values` from index `start` up to `stop`. `words` is not empty."""
    index = start
    while index < stop:
        index += unpack_block(words, index, stop, values[index - start :])


@inner_kernel
def set_value_bits(words: Array, start: Any, stop: Any, bitmap: Array) -> None:
    """Set in `bitmap` the bit of each value from index `start` to `stop`, or raise `IndexError`.

    Decoding is nearly free here, since it overlaps the latency of the writes.
    """
    while start < stop:
        minimum, bit, width, count = locate_range(words, start, stop)
        for _ in range(count):
            value = uint64(minimum + _read_bits_unchecked(words, bit, width))
            if value >> 6 >= uint64(len(bitmap)):
                raise IndexError("a packed value exceeds the bitmap")
            bitmap[value >> 6] |= uint64(1) << (value & uint64(63))
            bit += width
        start += count


@inner_kernel
def gallop_to_value(words: Array, target: Any, low: Any, stop: Any) -> Any:
    """Return the first index from `low` to `stop` whose value is at least `target`, by exponential search."""
    step = 1
    while low + step <= stop and read_value(words, low + step - 1) < target:
        low += step
        step *= 4
    high = min(low + step - 1, stop)
    while low < high:
        middle = (low + high) >> 1
        if read_value(words, middle) < target:
            low = middle + 1
        else:
            high = middle
    return low


@inner_kernel
def skip_blocks(words: Array, target: Any, start: Any, stop: Any) -> Any:
    """Return `start`, or the start of a later block, such that the values before it are less than `target`.

    The values up to `stop` ascend strictly. Only headers are read.
    """
    following = (start | VALUES_PER_BLOCK - 1) + 1
    # The last block's minimum may belong to the values after `stop`.
    while following + VALUES_PER_BLOCK <= stop and _locate_value(words, following)[0] <= target:
        start, following = following, following + VALUES_PER_BLOCK
    return start


@inner_kernel
def read_in_range(words: Array, value_range: Any, index: Any) -> Any:
    """Return the value at `index` of `value_range`, which comes from `locate_range`."""
    minimum, bit, width, _ = value_range
    return minimum + _read_bits_unchecked(words, bit + index * width, width)


@inner_kernel
def bisect_range(words: Array, value_range: Any, target: Any) -> Any:
    """Return the index in the ascending `value_range` of the first value of at least `target`, or the last.

    The search has no branch that depends on the values.
    """
    index, count = 0, value_range[3]
    while count > 1:
        half = count >> 1
        index += half & read_in_range(words, value_range, index + half - 1) - target >> 63
        count -= half
    return index
