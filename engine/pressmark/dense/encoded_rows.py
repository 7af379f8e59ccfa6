"""The mapping between the docs of one view and the rows of its vector files."""

import numpy as np

from pressmark.dense.vector_store import EncodingInfo, VectorFileReader
from pressmark.index.kernels import bitsets
from pressmark.index.reader import IndexReader
from pressmark.util.arrays import Array, counts_to_offsets, find_run_offsets

_DIGEST_BATCH_SIZE = 262_144


def _map_rows_to_docs(reader: IndexReader, parts: list[VectorFileReader]) -> list[Array]:
    """Return by part and row the doc that has the row's digest, or -1."""
    digests = np.concatenate([segment.digests[segment.live_docs] for segment in reader.segments])
    doc_ids = bitsets.to_doc_ids(reader.snapshot.live_docs)[digests.argsort()]
    digests.sort()
    by_part = [np.empty(part.entry.rows, np.int32) for part in parts]
    for part, row_doc_ids in zip(parts, by_part, strict=True):
        records = part.map_column("records")
        for start in range(0, len(records), _DIGEST_BATCH_SIZE):
            order = start + records[start : start + _DIGEST_BATCH_SIZE].argsort()
            offset = digests.searchsorted(records[order]).clip(max=len(digests) - 1)
            row_doc_ids[order] = np.where(digests[offset] == records[order], doc_ids[offset], -1)
    return by_part


class EncodedRows:
    """Its rows are those of the view's records, part after part. No other row of a part is ever used.

    So what it finds depends neither on hidden records nor on how the vectors are divided among files.
    """

    def __init__(self, reader: IndexReader, encoding: EncodingInfo, parts: list[VectorFileReader]) -> None:
        self._reader, self.encoding, self._parts = reader, encoding, parts
        row_doc_ids = _map_rows_to_docs(reader, parts)
        self._part_rows = [np.flatnonzero(doc_ids >= 0).astype(np.int32) for doc_ids in row_doc_ids]
        """By part, where its rows lie in it."""
        self._part_starts = counts_to_offsets(np.array(list(map(len, self._part_rows))))
        self._row_doc_ids = np.concatenate([doc_ids[doc_ids >= 0] for doc_ids in row_doc_ids])
        del row_doc_ids
        starts = find_run_offsets(self._row_doc_ids).astype(np.int32)
        self._first_rows, self._row_counts = np.zeros((2, reader.snapshot.bitmap_word_count * 64), np.int32)
        encoded = self._row_doc_ids[starts[:-1]]
        self._first_rows[encoded], self._row_counts[encoded] = starts[:-1], np.diff(starts)
        self.encoded_count = int(np.count_nonzero(self._row_counts))

    def is_encoded(self, doc_ids: Array) -> Array:
        """Return for each of `doc_ids` whether it has vectors."""
        return self._row_counts[doc_ids] > 0

    def read_passages(self, doc_id: int, indexes: Array | None = None) -> Array:
        """Return the rows of the passages `indexes` of the encoded doc `doc_id`, by default all."""
        indexes = np.arange(self._row_counts[doc_id]) if indexes is None else indexes
        return self._read_vectors(self._first_rows[doc_id] + indexes)

    def _read_vectors(self, rows: Array) -> Array:
        by_part = np.split(rows, rows.searchsorted(self._part_starts[1:-1]))
        blocks = [
            part.read_vectors(indexes[part_rows - start])
            for part, indexes, start, part_rows in zip(
                self._parts, self._part_rows, self._part_starts, by_part, strict=False
            )
            if len(part_rows)
        ]
        return np.concatenate(blocks) if blocks else self.encoding.create_empty_rows(0)
