"""Sorted string tables with the rows that have each string: terms, record keys, headings and facets."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import count

import numpy as np

from pressmark.index.packed_strings import PackedStrings
from pressmark.store.array_file import ArrayBuffer, ArrayWriter
from pressmark.util.arrays import Array, argsort_stable, counts_to_offsets


class StringInterner(defaultdict[str, int]):
    """Assigns consecutive IDs to strings on first lookup."""

    def __init__(self, *initial_keys: str) -> None:
        super().__init__(count().__next__)
        self.intern_all(initial_keys)

    def intern_all(self, keys: Iterable[str]) -> Array:
        """Return the ID of each of `keys`."""
        return np.fromiter(map(self.__getitem__, keys), np.uint32)

    def sort_keys(self) -> tuple[list[str], Array]:
        """Return the sorted strings, and for each ID its ordinal among them."""
        keys = sorted(self)
        ordinals = np.empty(len(keys), np.uint32)
        ordinals[self.intern_all(keys)] = np.arange(len(keys))
        return keys, ordinals


def write_string_table(arrays: ArrayWriter, name: str, keys: PackedStrings | Sequence[str]) -> None:
    """Write the sorted `keys` as the table `name`. Code point order is also UTF-8 byte order."""
    packed = keys if isinstance(keys, PackedStrings) else PackedStrings.from_strings(keys)
    arrays.add(f"{name}.text", packed.text)
    arrays.add(f"{name}.bounds", packed.offsets.astype(np.uint32))


def write_adjacency_lists(
    arrays: ArrayWriter, name: str, sources: Array, members: Array, source_count: int
) -> None:
    """Write, for each of `source_count` sources, its `members` (paired by `sources`) in input order."""
    arrays.add(
        f"{name}.starts", counts_to_offsets(np.bincount(sources, minlength=source_count)).astype(np.uint32)
    )
    arrays.add(f"{name}.members", members[argsort_stable(sources)].astype(np.uint32))


class AdjacencyLists:
    """A one-to-many mapping of integers in compressed sparse row form."""

    def __init__(self, arrays: ArrayBuffer, name: str) -> None:
        self.starts, self.members = arrays[f"{name}.starts"], arrays[f"{name}.members"]

    def __getitem__(self, source: int) -> Array:
        return self.get_range(source, source + 1)

    def get_range(self, start: int, stop: int) -> Array:
        """Return the concatenated members of the sources from `start` to `stop`."""
        return self.members[self.starts[start] : self.starts[stop]]

    def list_pairs(self) -> tuple[Array, Array]:
        """Return the source of each member, and the members."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.uint32), np.diff(self.starts)), self.members


class StringTable(ABC):
    """Sorted distinct strings, addressed by ordinal."""

    def __init__(self, arrays: ArrayBuffer, name: str, size: int) -> None:
        self._arrays, self._name, self._ordinals = arrays, name, range(size)

    @abstractmethod
    def get_bytes(self, ordinal: int) -> bytes:
        """Return the string at `ordinal` as UTF-8."""

    @abstractmethod
    def bisect_bytes(self, key: bytes) -> int:
        """Return the number of strings less than the UTF-8 `key`."""

    def read_all(self) -> PackedStrings:
        """Return a copy of all the strings."""
        return PackedStrings.from_strings(map(self.__getitem__, self._ordinals))

    def __len__(self) -> int:
        return len(self._ordinals)

    def __getitem__(self, ordinal: int) -> str:
        return self.get_bytes(ordinal).decode()

    @cached_property
    def rows(self) -> AdjacencyLists:
        """For each ordinal, the rows that have the string."""
        return AdjacencyLists(self._arrays, f"{self._name}.rows")

    @cached_property
    def row_ordinals(self) -> AdjacencyLists:
        """For each row, the ordinals of its strings."""
        return AdjacencyLists(self._arrays, f"{self._name}.of_row")

    def bisect_key(self, key: str) -> int:
        """Return the number of strings less than `key`."""
        return self.bisect_bytes(key.encode(errors="replace"))

    def find_exact(self, key: str) -> range:
        """Return the ordinal of `key` as a range, which is empty if the table lacks it."""
        ordinal = self.bisect_key(key)
        return range(ordinal, ordinal + (ordinal < len(self._ordinals) and self[ordinal] == key))

    def find_prefix(self, prefix: str) -> range:
        """Return the ordinals of the strings that start with `prefix`."""
        return range(self.bisect_key(prefix), self.bisect_key(prefix + "\U0010ffff"))

    def get_rows(self, ordinals: range) -> Array:
        """Return the concatenated rows of the strings at `ordinals`."""
        return self.rows.get_range(ordinals.start, ordinals.stop)


class PlainStringTable(StringTable):
    """An uncompressed table, which kernels and regular expressions can scan."""

    def __init__(self, arrays: ArrayBuffer, name: str) -> None:
        self.text, self.offsets = arrays[f"{name}.text"], arrays[f"{name}.bounds"]
        super().__init__(arrays, name, len(self.offsets) - 1)
        text, offsets = self.text.data, self.offsets.data
        self._read_bytes: Callable[[int], bytes] = lambda ordinal: text[
            offsets[ordinal] : offsets[ordinal + 1]
        ].tobytes()

    def get_bytes(self, ordinal: int) -> bytes:
        return self._read_bytes(ordinal)

    def bisect_bytes(self, key: bytes) -> int:
        return bisect_left(self._ordinals, key, key=self._read_bytes)

    def read_all(self) -> PackedStrings:
        return PackedStrings(self.text.copy(), self.offsets.astype(np.int64))

    def join_lines(self, ordinals: range) -> str:
        """Return the strings at `ordinals`, each followed by a line feed."""
        offsets = self.offsets[ordinals.start : ordinals.stop + 1]
        return (
            np.insert(
                self.text[offsets[0] : offsets[-1]], (offsets[1:] - offsets[0]).astype(np.intp), ord("\n")
            )
            .tobytes()
            .decode()
        )
