"""Many strings in two arrays, which kernels split, intern and sort without creating Python objects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from secrets import randbits

import numpy as np

from pressmark.util.arrays import Array, counts_to_offsets
lazy from pressmark.index.kernels import strings as kernels


@dataclass(frozen=True, slots=True)
class PackedStrings:
    """A sequence of strings. String `i` is the UTF-8 `text[offsets[i]:offsets[i + 1]]`."""

    text: Array
    offsets: Array
    """Of type int64, from 0 to the size of `text`. Both are writable, as the kernels' signatures are."""

    @classmethod
    def from_strings(cls, strings: Iterable[str]) -> PackedStrings:
        """Return `strings` packed. Raises UnicodeEncodeError for a lone surrogate."""
        return cls.from_bytes(list(map(str.encode, strings)))

    @classmethod
    def from_bytes(cls, encoded: Sequence[bytes]) -> PackedStrings:
        """Return the UTF-8 strings `encoded` packed."""
        sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return cls(np.frombuffer(bytearray().join(encoded), np.uint8), counts_to_offsets(sizes))

    @classmethod
    def concatenate(cls, parts: Sequence[PackedStrings]) -> PackedStrings:
        """Return the strings of all the `parts`, of which there is at least one."""
        sizes = np.concatenate([np.diff(part.offsets) for part in parts])
        return cls(np.concatenate([part.text for part in parts]), counts_to_offsets(sizes))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def to_list(self) -> list[str]:
        """Return the strings, decoded."""
        text = self.text.tobytes()
        return [text[start:stop].decode() for start, stop in pairwise(self.offsets.tolist())]

    def get_range(self, start: int, stop: int) -> PackedStrings:
        """Return a view of the strings from `start` to `stop`."""
        offsets = self.offsets[start : stop + 1]
        return PackedStrings(self.text[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, indexes: Array) -> PackedStrings:
        """Return a copy of the strings at `indexes`."""
        starts = self.offsets[indexes]
        offsets = counts_to_offsets(self.offsets[1:][indexes] - starts)
        text = np.empty(offsets[-1], np.uint8)
        kernels.copy_strings(self.text, starts, offsets, text)
        return PackedStrings(text, offsets)

    def sort_indexes(self, indexes: Array) -> Array:
        """Return `indexes` in the order of their strings. UTF-8 byte order is also code point order."""
        order, count = indexes.astype(np.int32), len(indexes)
        scratch, stack = np.empty((2, count), np.int32), np.empty((count + 1, 3), np.int64)
        kernels.sort_strings(self.text, self.offsets, order, scratch, stack, np.zeros(257, np.int64))
        return order

    def split(self, is_separator: Array) -> tuple[Array, Array, Array]:
        """Split each string at the bytes for which `is_separator` is true.

        Returns the starts and stops of the non-empty parts in `text`, and the offsets of each string's parts.
        """
        starts, stops = np.empty((2, (len(self.text) + len(self)) // 2 + 1), np.int64)
        part_offsets = np.zeros(len(self) + 1, np.int64)
        kernels.split_strings(self.text, self.offsets, is_separator, starts, stops, part_offsets)
        return starts[: part_offsets[-1]], stops[: part_offsets[-1]], part_offsets


class StringPool:
    """Assigns consecutive IDs to distinct strings, in the order in which they first occur."""

    def __init__(self) -> None:
        self._size, self._table = 0, np.zeros(1, np.uint64)
        self._text, self._offsets = np.empty(0, np.uint8), np.zeros(1, np.int64)
        # A random seed keeps a crafted file from causing hash collisions.
        self._seed = randbits(63)

    def __len__(self) -> int:
        return self._size

    def get_strings(self, first_id: int = 0) -> PackedStrings:
        """Return a view of the strings from `first_id` on."""
        return PackedStrings(self._text, self._offsets).get_range(first_id, self._size)

    def intern(self, strings: PackedStrings) -> Array:
        """Return the ID of each of `strings`."""
        return self.intern_ranges(strings.text, strings.offsets[:-1], strings.offsets[1:])

    def intern_ranges(self, text: Array, starts: Array, stops: Array) -> Array:
        """Return the ID of each of the disjoint ranges of `text` from `starts` to `stops`."""
        self._reserve(len(starts), len(text))
        ids = np.empty(len(starts), np.int32)
        self._size = kernels.intern_strings(
            text, starts, stops, self._table, self._seed, self._text, self._offsets, self._size, ids
        )
        return ids

    def _reserve(self, string_count: int, byte_count: int) -> None:
        """Make room for `string_count` new strings with `byte_count` bytes in all."""
        used_bytes = self._offsets.item(self._size)
        if used_bytes + byte_count > len(self._text):
            text, self._text = self._text, np.empty(2 * (used_bytes + byte_count), np.uint8)
            self._text[:used_bytes] = text[:used_bytes]
        if self._size + string_count >= len(self._offsets):
            existing, capacity = self.get_strings(), 1 << (self._size + string_count).bit_length()
            self._size, self._table = 0, np.zeros(2 * capacity, np.uint64)
            self._offsets = np.zeros(capacity, np.int64)
            self.intern(existing)


def merge_strings(parts: Iterable[PackedStrings]) -> tuple[PackedStrings, list[Array]]:
    """Return the sorted distinct strings of `parts`, and for each part the ordinals of its strings."""
    pool = StringPool()
    ids_by_part = list(map(pool.intern, parts))
    strings = pool.get_strings()
    del pool
    order, ordinals = strings.sort_indexes(np.arange(len(strings))), np.empty(len(strings), np.uint32)
    ordinals[order] = np.arange(len(strings))
    return strings.take(order), [ordinals[ids] for ids in ids_by_part]
