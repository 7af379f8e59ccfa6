"""Compression of numeric arrays: a byte shuffle, as in Blosc and HDF5, and then Zstandard.

The shuffle stores the first byte of every row, then the second, and so on. The high bytes of small or
clustered integers are then long runs.
"""

from collections.abc import Iterator

import numpy as np
import zstandard

from pressmark.util.arrays import Array

_ROWS_PER_CHUNK = 1 << 17
_MAX_COLUMNS = 16


def is_ascending(array: Array) -> bool:
    """Return whether `array` is a vector of multi-byte integers that never decrease."""
    is_integer_vector = array.ndim == 1 and array.dtype.kind in "iu" and array.itemsize > 1
    return is_integer_vector and bool((array[1:] >= array[:-1]).all())


def _split_into_chunks(array: Array) -> Iterator[Array]:
    """Yield views of the contiguous `array` as byte matrices, with a row per item or per table row."""
    column_count = array.shape[1] if array.ndim == 2 and array.shape[1] <= _MAX_COLUMNS else 1
    rows = array.reshape(-1, column_count).view(np.uint8)
    for start in range(0, len(rows), _ROWS_PER_CHUNK):
        yield rows[start : start + _ROWS_PER_CHUNK]


def compress_array(array: Array, *, is_delta: bool) -> Iterator[bytes]:
    """Yield the parts of one Zstandard frame of `array`, or with `is_delta` of its differences."""
    if is_delta:
        array = np.diff(array, prepend=array.dtype.type(0))
    compressor = zstandard.ZstdCompressor(level=1).compressobj()
    for chunk in _split_into_chunks(np.ascontiguousarray(array)):
        for column in chunk.T:
            # Each Zstandard block has its own entropy code.
            yield compressor.compress(column.tobytes()) + compressor.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
    yield compressor.flush()


def decompress_array(frame: memoryview, dtype: str, shape: tuple[int, ...], *, is_delta: bool) -> Array:
    """Return the read-only array in a `frame` from `compress_array`. Raise `ValueError` if it is invalid."""
    array = np.empty(shape, dtype)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{dtype} is not a numeric dtype")
    reader = zstandard.ZstdDecompressor().stream_reader(frame)
    for chunk in _split_into_chunks(array):
        for column in chunk.T:
            column[:] = np.frombuffer(reader.read(len(column)), np.uint8, len(column))
    if is_delta:
        np.cumsum(array, out=array)
    array.flags.writeable = False
    return array
