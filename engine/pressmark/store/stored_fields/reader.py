"""Reading a segment's records from Whoosh stored fields, independently of its index."""

import struct
import threading
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import msgspec
import numpy as np
import zstandard

from pressmark.i18n import tr
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import Record
from pressmark.store.array_file import ArrayFile
from pressmark.store.record_codec import RecordDecompressor, StoredEntry, to_public_record
from pressmark.util.checksums import FileChecksum, create_damage_error
from pressmark.util.files import RandomAccessFile
lazy from pressmark.store.stored_fields.column import open_column_reader

RECORDS_FILE, ORIGINALS_FILE, DICTIONARY_FILE = (
    "MAIN_store.record.col",
    "MAIN_store.original.col",
    "dictionary.bin",
)
_DECODE_ERRORS = (
    zstandard.ZstdError,
    msgspec.DecodeError,
    struct.error,
    LookupError,
    ValueError,
    TypeError,
    MemoryError,
)


class StoredFields(Protocol):
    """A segment's records, addressed by stored doc ID: the order in which they were written."""

    def read_records(self, stored_doc_ids: Iterable[int]) -> list[Record]:
        """Return the records with `stored_doc_ids`, in that order."""

    def read_stored(self, stored_doc_id: int) -> StoredRecord:
        """Return one record with its original bytes."""

    def read_original(self, stored_doc_id: int) -> bytes:
        """Return the original bytes of `read_stored`, without decoding the record."""


class StoredFieldsReader:
    """The unredacted `StoredFields` in a segment's directory. Corrupt data raises `DamagedCatalogueError`."""

    def __init__(self, directory: Path, checksums: Mapping[str, FileChecksum], count: int) -> None:
        self._directory, self.count = directory, count
        self._files = {
            name: RandomAccessFile(directory / name, checksums[name])
            for name in (RECORDS_FILE, ORIGINALS_FILE)
        }
        self._dictionary = ArrayFile(directory / DICTIONARY_FILE, checksums[DICTIONARY_FILE])
        self._thread_state = threading.local()

    def _open_column(self, name: str) -> Any:
        """Return the reader of the column file `name`, after validating its offsets."""
        column = open_column_reader(self._files[name], self.count)
        # Each record has a checksum, but a corrupt offset could point to another valid record.
        offsets, lengths = np.asarray(column._offsets), np.asarray(column._lengths)
        if not column.had_stored_offsets or offsets[0] or (np.diff(offsets) != lengths[:-1]).any():
            raise create_damage_error(self._directory / name, tr(t"has a changed table of records"))
        return column

    @cached_property
    def _records(self) -> Any:
        return self._open_column(RECORDS_FILE)

    @cached_property
    def _originals(self) -> Any:
        return self._open_column(ORIGINALS_FILE)

    def _get_decompressor(self) -> RecordDecompressor:
        """Return the calling thread's decompressor."""
        if not hasattr(self._thread_state, "decompressor"):
            self._thread_state.decompressor = RecordDecompressor(self._dictionary["dictionary"].tobytes())
        decompressor: RecordDecompressor = self._thread_state.decompressor
        return decompressor

    def read_records(self, stored_doc_ids: Iterable[int]) -> list[Record]:
        try:
            decode, column = self._get_decompressor().decode_record, self._records
            return [decode(column[stored_doc_id]) for stored_doc_id in stored_doc_ids]
        except _DECODE_ERRORS as error:
            raise create_damage_error(
                self._directory / RECORDS_FILE, tr(t"holds a record that cannot be read")
            ) from error

    def read_stored(self, stored_doc_id: int) -> StoredRecord:
        return self.read_entry(stored_doc_id).to_unredacted()

    def read_original(self, stored_doc_id: int) -> bytes:
        return self.read_originals(stored_doc_id)[0]

    def read_entry(self, stored_doc_id: int) -> StoredEntry:
        """Return one record with all its originals."""
        return StoredEntry(self.read_records([stored_doc_id])[0], *self.read_originals(stored_doc_id))

    def read_originals(self, stored_doc_id: int) -> tuple[bytes, bytes | None]:
        """Return a record's original, and its public original if its entry is shared."""
        try:
            return self._get_decompressor().decode_originals(self._originals[stored_doc_id])
        except _DECODE_ERRORS as error:
            raise create_damage_error(
                self._directory / ORIGINALS_FILE, tr(t"holds a record that cannot be read")
            ) from error


class PublicStoredFields:
    """The `StoredFields` of the public view, which lack the private part of each shared entry."""

    def __init__(self, reader: StoredFieldsReader) -> None:
        self._reader = reader

    def read_records(self, stored_doc_ids: Iterable[int]) -> list[Record]:
        return list(map(to_public_record, self._reader.read_records(stored_doc_ids)))

    def read_stored(self, stored_doc_id: int) -> StoredRecord:
        return self._reader.read_entry(stored_doc_id).to_public()

    def read_original(self, stored_doc_id: int) -> bytes:
        original, public_original = self._reader.read_originals(stored_doc_id)
        return original if public_original is None else public_original
