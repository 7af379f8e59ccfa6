"""The approximate nearest-neighbour index: a scan of binary-quantized vectors with a 4-bit query.

It only proposes rows, whose scores always come from the stored vectors. It is not trained on the records, so
a row's estimate depends on no other row and a hidden record leaves no trace.
"""

from collections.abc import Iterable, Sequence
from typing import Final

import numpy as np

from pressmark.index.kernels.jit import popcount, unchecked_kernel
from pressmark.util.arrays import Array

_QUERY_BITS: Final = 4
_MAX_QUERY_CODE: Final = 2**_QUERY_BITS - 1
_BLOCK_ROWS: Final = 256
"""The codes of a block are stored word by word, so that the loop over its rows vectorizes."""


def binarize_vectors(vectors: Array, centre: Sequence[float]) -> Array:
    """Return a packed bit per dimension of `vectors`: whether it exceeds the model's `centre`."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32))
    return np.packbits(vectors > norms[:, None] * np.array(centre, np.float32), axis=1, bitorder="little")


def _pack_words(codes: Array) -> Array:
    """Return the rows of bytes `codes` as rows of 64-bit words, padded with zeros."""
    return np.pad(codes, ((0, 0), (0, -codes.shape[1] % 8))).view(np.uint64)


@unchecked_kernel
def _compute_distances(blocks: Array, query_planes: Array) -> Array:
    """Return by row the sum of its Hamming distances to the query's bit planes, each times its bit's value.

    That falls as the dot product of the row's signs and the quantized query rises (Gao and Long, 2024).
    """
    distances = np.zeros((len(blocks), _BLOCK_ROWS), np.int32)
    for block in range(len(blocks)):
        for word in range(blocks.shape[1]):
            codes, sums = blocks[block, word], distances[block]
            plane0, plane1, plane2, plane3 = query_planes[:, word]
            for row in range(_BLOCK_ROWS):
                code = codes[row]
                low = popcount(code ^ plane0) + 2 * popcount(code ^ plane1)
                sums[row] += low + 4 * popcount(code ^ plane2) + 8 * popcount(code ^ plane3)
    return distances.reshape(-1)


@unchecked_kernel
def _select_nearest(distances: Array, allowed: Array, count: int, max_distance: int) -> Array:
    """Return the `allowed` rows that are nearer than the `count`-th nearest of them, ascending."""
    histogram = np.zeros(max_distance + 1, np.int64)
    for row in range(len(allowed)):
        histogram[distances[row]] += allowed[row]
    threshold = np.count_nonzero(histogram.cumsum() < count)
    return np.array([row for row in range(len(allowed)) if distances[row] < threshold and allowed[row]])


class AnnIndex:
    """An in-memory index of `row_count` rows: the concatenated `code_chunks` from `binarize_vectors`."""

    def __init__(self, code_chunks: Iterable[Array], row_count: int, centre: Sequence[float]) -> None:
        # The component common to all of a model's vectors is noise in a query.
        self._common_component, self._row_count = np.array(centre) * np.dot(centre, centre), row_count
        block_count, word_count = -(-row_count // _BLOCK_ROWS), -(-len(centre) // 64)
        self._blocks, start = np.zeros((block_count, word_count, _BLOCK_ROWS), np.uint64), 0
        for codes in code_chunks:
            blocks, rows = np.divmod(np.arange(start, start + len(codes)), _BLOCK_ROWS)
            self._blocks[blocks, :, rows] = _pack_words(codes)
            start += len(codes)

    def search(self, query: Array, allowed: Array | None, count: int) -> Array:
        """Return fewer than `count` of the `allowed` rows nearest to `query`, ascending.

        All rows that tie for the last rank are dropped, so the result does not depend on row order.
        """
        centred = query / max(np.linalg.norm(query), 1) - self._common_component
        codes = np.rint((centred / (np.abs(centred).max() or 1) + 1) * _MAX_QUERY_CODE / 2).astype(np.int64)
        planes = np.packbits(codes >> np.arange(_QUERY_BITS)[:, None] & 1, axis=1, bitorder="little")
        distances = _compute_distances(self._blocks, _pack_words(planes))
        allowed = np.ones(self._row_count, np.bool_) if allowed is None else allowed
        return _select_nearest(distances, allowed, count, 64 * self._blocks.shape[1] * _MAX_QUERY_CODE)
