"""A string table in compressed blocks, for titles, which are long and nearly all distinct."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property, lru_cache, partial
from itertools import batched, chain

import numpy as np
import zstandard

from pressmark.i18n import tr
from pressmark.index.packed_strings import PackedStrings
from pressmark.index.string_table import StringTable
from pressmark.store.array_file import ArrayBuffer, ArrayWriter
from pressmark.util.arrays import Array, counts_to_offsets
from pressmark.util.checksums import create_damage_error
from pressmark.util.threads import map_in_threads
lazy from pressmark.index.kernels.term_lookup import find_table_bounds

_BLOCK_SIZE = 128
_BLOCK_CACHE_SIZE = 64
_BLOCKS_PER_BATCH = 512


def _join_lines(keys: PackedStrings) -> bytes:
    return np.insert(keys.text, keys.offsets[1:-1], ord("\n")).tobytes()


def write_compressed_string_table(arrays: ArrayWriter, name: str, keys: PackedStrings) -> None:
    """Write the sorted `keys`, which contain no line feed. A final block indexes the blocks' first keys."""
    compress = zstandard.ZstdCompressor().compress
    starts = np.arange(0, len(keys), _BLOCK_SIZE)
    blocks = (keys.get_range(start, start + _BLOCK_SIZE) for start in starts.tolist())
    frames = [compress(_join_lines(block)) for block in chain(blocks, [keys.take(starts)])]
    arrays.add_chunks(
        f"{name}.blocks", np.dtype(np.uint8), (np.frombuffer(frame, np.uint8) for frame in frames)
    )
    arrays.add(f"{name}.blocks.bounds", counts_to_offsets(np.fromiter(map(len, frames), np.int64)))


def _decompress_blocks(arrays: ArrayBuffer, name: str, block_indexes: Iterable[int]) -> bytearray:
    """Return the keys in the blocks `block_indexes` of the table `name`, each followed by a line feed."""
    frames, offsets = arrays[f"{name}.blocks"].data, arrays[f"{name}.blocks.bounds"].data
    decompress, lines = zstandard.ZstdDecompressor().decompress, bytearray()
    try:
        for index in block_indexes:
            lines += decompress(frames[offsets[index] : offsets[index + 1]])
            lines += b"\n"
    except (zstandard.ZstdError, MemoryError) as error:
        raise create_damage_error(arrays.path, tr(t"has no valid section “{name}”")) from error
    return lines


def _read_block(arrays: ArrayBuffer, name: str, block_index: int) -> list[bytes]:
    """Return the keys in one block of the table `name`."""
    return bytes(_decompress_blocks(arrays, name, [block_index])).split(b"\n")[:-1]


def _find_bounds(keys: PackedStrings, target: PackedStrings) -> tuple[Array, Array]:
    return find_table_bounds(keys.text, keys.offsets, target.text, target.offsets)


class CompressedStringTable(StringTable):
    """Reads the table `name`, caching recently used blocks."""

    def __init__(self, arrays: ArrayBuffer, name: str) -> None:
        super().__init__(arrays, name, len(arrays[f"{name}.rows.starts"]) - 1)
        self._block_count = (len(self) + _BLOCK_SIZE - 1) // _BLOCK_SIZE
        self._get_block = lru_cache(_BLOCK_CACHE_SIZE)(partial(_read_block, arrays, name))

    @cached_property
    def _first_keys(self) -> list[bytes]:
        return _read_block(self._arrays, self._name, self._block_count) if len(self) else []

    def _read_blocks(self, block_indexes: Iterable[int]) -> PackedStrings:
        """Return the keys of the blocks `block_indexes`."""
        lines = _decompress_blocks(self._arrays, self._name, block_indexes)
        line_ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n"))
        offsets = np.append(0, line_ends - np.arange(len(line_ends)))
        return PackedStrings(np.frombuffer(lines.replace(b"\n", b""), np.uint8), offsets)

    def read_all(self) -> PackedStrings:
        batches = batched(range(self._block_count), _BLOCKS_PER_BATCH, strict=False)
        return PackedStrings.concatenate([self._read_blocks(()), *map(self._read_blocks, batches)])

    def find_bounds(self, keys: PackedStrings) -> tuple[Array, Array]:
        """Return the lower and upper bounds of the sorted `keys`, reading only the blocks that have them."""
        bounds = np.zeros((2, len(keys)), np.int64)
        block_indexes = np.maximum(_find_bounds(keys, self._read_blocks([self._block_count]))[1] - 1, 0)

        def locate_batch(start: int) -> None:
            stop = start + _BLOCKS_PER_BATCH
            read_indexes, positions = np.unique(block_indexes[start:stop], return_inverse=True)
            bounds[:, start:stop] = _find_bounds(keys.get_range(start, stop), self._read_blocks(read_indexes))
            bounds[:, start:stop] += (read_indexes[positions] - positions) * _BLOCK_SIZE

        map_in_threads(locate_batch, range(0, len(keys), _BLOCKS_PER_BATCH) if len(self) else ())
        return bounds[0], bounds[1]

    def get_bytes(self, ordinal: int) -> bytes:
        return self._get_block(ordinal // _BLOCK_SIZE)[ordinal % _BLOCK_SIZE]

    def bisect_bytes(self, key: bytes) -> int:
        block_index = bisect_right(self._first_keys, key) - 1
        return (
            block_index * _BLOCK_SIZE + bisect_left(self._get_block(block_index), key)
            if block_index >= 0
            else 0
        )
