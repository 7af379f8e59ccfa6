"""Index a few records as a segment in memory. Nothing reaches the disk, since the records may be private."""

from collections.abc import Callable, Iterable, Sequence
from io import BytesIO

import numpy as np

from pressmark.index.segment_reader import SegmentReader
from pressmark.index.writing.inverter import Inverter
from pressmark.index.writing.key_column_writer import write_hash_column, write_key_column
from pressmark.index.writing.postings_codec import write_postings
from pressmark.index.writing.runs import RunReader, write_run_analysis, write_run_keys
from pressmark.index.writing.segment_writer import IndexWriter
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import Record
from pressmark.store.array_file import ArrayBuffer, ArrayWriter
from pressmark.store.manifest import SegmentEntry
from pressmark.util.arrays import Array


class _MemoryRun(RunReader):
    """A run of `row_count` rows in the array file `content`."""

    def __init__(self, content: bytes, row_count: int) -> None:
        self._arrays = ArrayBuffer(content)
        self.sections, self.kept = self._arrays.sections, np.ones(row_count, np.bool_)

    def read_slice(self, name: str, start: int, stop: int) -> Array:
        return self._arrays[name].reshape(-1)[start:stop].copy()


class _MemoryStoredFields:
    """`StoredFields` over a sequence of records."""

    def __init__(self, records: Sequence[Record], read_original: Callable[[Record], bytes]) -> None:
        self._records, self._read_original = records, read_original

    def read_records(self, stored_doc_ids: Iterable[int]) -> list[Record]:
        return [self._records[stored_doc_id] for stored_doc_id in stored_doc_ids]

    def read_stored(self, stored_doc_id: int) -> StoredRecord:
        record = self._records[stored_doc_id]
        return StoredRecord(record, self._read_original(record))

    def read_original(self, stored_doc_id: int) -> bytes:
        return self._read_original(self._records[stored_doc_id])


def build_memory_segment(
    records: Sequence[Record], doc_base: int, inverter: Inverter, read_original: Callable[[Record], bytes]
) -> SegmentReader:
    """Return a segment of the non-empty `records`. Its digests are zero.

    Key columns are indexed on first use, and `read_original` is called only by `read_stored`.
    """
    run_stream, index_stream = BytesIO(), BytesIO()
    with ArrayWriter(run_stream) as writer:
        write_run_analysis(writer, records, [0] * len(records), inverter)
    runs = [_MemoryRun(run_stream.getvalue(), len(records))]
    with ArrayWriter(index_stream) as writer:
        index = IndexWriter(writer, runs)
        index.write_field_statistics()
        write_hash_column(writer, runs, index.docs, "titles")
        write_postings(writer, runs, index.docs, index.doc_count, lambda _: None)

    def load_key_column(name: str) -> ArrayBuffer:
        keys_stream, column_stream = BytesIO(), BytesIO()
        with ArrayWriter(keys_stream) as writer:
            write_run_keys(writer, name, records)
        with ArrayWriter(column_stream) as writer:
            write_key_column(writer, [_MemoryRun(keys_stream.getvalue(), len(records))], index.docs, name)
        return ArrayBuffer(column_stream.getvalue())

    entry = SegmentEntry("memory", "everyone", len(records), len(records), {})
    arrays, stored_fields = ArrayBuffer(index_stream.getvalue()), _MemoryStoredFields(records, read_original)
    return SegmentReader(entry, arrays, stored_fields, doc_base, load_key_column=load_key_column)
