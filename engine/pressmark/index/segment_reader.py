"""Typed access to one immutable segment. Opening it maps its files; each array is read on first use."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np

from pressmark.errors import DamagedCatalogueError
from pressmark.index.compressed_string_table import CompressedStringTable
from pressmark.index.doc_values import PACKED_COLUMN
from pressmark.index.segment_columns import FacetGroups, FieldLengths, HashIndex, RecordKeys
from pressmark.index.string_table import PlainStringTable, StringTable
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import Record
from pressmark.store.array_file import ArrayBuffer, ArrayFile
from pressmark.store.manifest import SEGMENTS, SegmentEntry
from pressmark.store.stored_fields.reader import StoredFields, StoredFieldsReader
from pressmark.util.arrays import Array
lazy from pressmark.index.term_dictionary import TermDictionary

INDEX_FILE = "index.bin"
_LARGEST_ARRAYS = (
    "postings",
    "lists",
    "lengths.codes",
    "titles.hashes",
    "titles.docs",
    "works.hashes",
    "works.docs",
    f"{PACKED_COLUMN}.blocks",
)


def _read_live_stored_docs(stored_count: int, deletions: ArrayBuffer | None) -> Array:
    """Return a flag per stored doc ID that is False for those listed in `deletions`."""
    is_live = np.ones(stored_count, np.bool_)
    if deletions is not None:
        is_live[deletions["shelf_numbers"]] = False
    return is_live


class StoredSegment:
    """A segment's stored fields and deletions, without its index: enough to merge or rebuild it."""

    def __init__(self, catalogue: Path, entry: SegmentEntry) -> None:
        self.entry = entry
        self.directory = catalogue / SEGMENTS / entry.name
        self.stored_fields = StoredFieldsReader(self.directory, entry.files, entry.stored)
        name = entry.deletions
        self.deletions = ArrayFile(self.directory / name, entry.files[name]) if name else None

    @cached_property
    def live_stored_docs(self) -> Array:
        """By stored doc ID, whether the record has not been deleted."""
        return _read_live_stored_docs(self.entry.stored, self.deletions)


class SegmentReader:
    """The index and stored fields of one segment. Doc IDs are local to it unless stated otherwise."""

    def __init__(
        self,
        entry: SegmentEntry,
        arrays: ArrayBuffer,
        stored_fields: StoredFields,
        doc_base: int = 0,
        deletions: ArrayBuffer | None = None,
        load_key_column: Callable[[str], ArrayBuffer] | None = None,
    ) -> None:
        """`load_key_column` supplies the arrays of a key column, if `arrays` does not contain them."""
        self.entry, self.stored_fields, self.max_doc = entry, stored_fields, entry.stored
        self.doc_base = doc_base
        """The view-wide ID of the segment's first doc: a multiple of 64."""
        self.bitmap_slice = slice(doc_base // 64, (doc_base + self.max_doc + 63) // 64)
        """The segment's words within a view-wide bitmap."""
        self.field_lengths = FieldLengths(arrays)
        self.facet_groups = FacetGroups(arrays)
        self.title_hashes = HashIndex(arrays, "titles")
        self.work_hashes = HashIndex(arrays, "works")
        self.record_keys = RecordKeys(arrays)
        self._arrays, self._deletions, self._load_key_column = arrays, deletions, load_key_column
        self._string_tables: dict[str, StringTable] = {}

    @cached_property
    def term_dictionary(self) -> TermDictionary:
        """The map from terms, stems and patterns to postings lists."""
        return TermDictionary(self._arrays)

    @cached_property
    def postings(self) -> Array:
        """All postings lists, in the layout of `pressmark.index.kernels.postings_layout`."""
        return self._arrays["postings"]

    @cached_property
    def max_term_freqs(self) -> Array:
        """By field and doc, the highest frequency of any stem, up to `MAX_STORED_FREQ`."""
        return self._arrays["peaks"]

    @cached_property
    def digests(self) -> Array:
        """By doc, the 64-bit digest of its record."""
        return self._arrays["digests"]

    @cached_property
    def stored_doc_ids(self) -> Array:
        """By doc, its ID in `stored_fields`."""
        return self._arrays["shelf_numbers"]

    @property
    def has_deletions(self) -> bool:
        """Whether any doc is deleted."""
        return self.entry.live < self.max_doc

    @cached_property
    def live_stored_docs(self) -> Array:
        """By stored doc ID, whether the record has not been deleted."""
        return _read_live_stored_docs(self.max_doc, self._deletions)

    @cached_property
    def live_docs(self) -> Array:
        """By doc, whether the record has not been deleted."""
        if not self.has_deletions:
            return np.ones(self.max_doc, np.bool_)
        return self.live_stored_docs[self.stored_doc_ids]

    @cached_property
    def deleted_docs(self) -> Array:
        """The deleted docs, ascending."""
        return np.flatnonzero(~self.live_docs).astype(np.int32)

    def select_docs(self, doc_ids: Array) -> Array:
        """Return those of the view's ascending `int32` `doc_ids` that are in the segment, as local ones."""
        stop = self.doc_base + self.max_doc
        if not self.doc_base and (not len(doc_ids) or doc_ids.item(-1) < stop):
            return doc_ids
        first, last = doc_ids.searchsorted(np.array([self.doc_base, stop], np.int32)).tolist()
        return doc_ids[first:last] - self.doc_base

    def filter_live(self, docs: Array) -> Array:
        """Return those of `docs` that are not deleted, in their order."""
        return docs[self.live_docs[docs]] if self.has_deletions else docs

    def get_string_table(self, column: str) -> StringTable:
        """Return the table of one of `KEY_COLUMNS`, whose rows are docs, or of "id" or "facets"."""
        if column == "id":
            return self.record_keys.table
        if column == "facets":
            return self.facet_groups.values
        if column not in self._string_tables:
            arrays = self._load_key_column(column) if self._load_key_column else self._arrays
            table_type = CompressedStringTable if column == PACKED_COLUMN else PlainStringTable
            self._string_tables[column] = table_type(arrays, column)
        return self._string_tables[column]

    def get_plain_string_table(self, column: str) -> PlainStringTable:
        """Return `get_string_table(column)` for any column but the compressed title headings."""
        return cast(PlainStringTable, self.get_string_table(column))

    def find_docs_by_key(self, column: str, key: str) -> Array:
        """Return the live docs that have `key` in one of `KEY_COLUMNS`, in record key order."""
        table = self.get_string_table(column)
        docs = self.filter_live(table.get_rows(table.find_exact(key)))
        return docs[self.record_keys.ordinals[docs].argsort()] if len(docs) > 1 else docs

    def get_docs_by_record_key(self, ordinals: range) -> Array:
        """Return the live docs at `ordinals` of `record_keys.table`."""
        return self.filter_live(self.record_keys.docs[ordinals.start : ordinals.stop])

    def get_record_key(self, doc: int) -> str:
        """Return the record key (ID and source) of `doc`."""
        return self.record_keys.table[int(self.record_keys.ordinals[doc])]

    def get_norm_column(self, field: int) -> tuple[Array, Array]:
        """Return the distinct Euclidean norms of 1 + ln tf over `field`, and by doc an index into them."""
        return self._arrays[f"norms.{field}.values"], self._arrays[f"norms.{field}.codes"]

    def get_norms(self, field: int, docs: Array) -> Array:
        """Return the norm of `field` in each of `docs`."""
        norms, codes = self.get_norm_column(field)
        return norms.take(codes.take(docs))

    def read_records(self, docs: Array | list[int]) -> list[Record]:
        """Return the records of `docs`, in their order."""
        return self.stored_fields.read_records(self.stored_doc_ids[docs].tolist())

    def read_stored(self, doc: int) -> StoredRecord:
        """Return the record of `doc` with its original bytes."""
        return self.stored_fields.read_stored(int(self.stored_doc_ids[doc]))

    def read_original(self, doc: int) -> bytes:
        """Return the original bytes of `doc`, without decoding its record."""
        return self.stored_fields.read_original(int(self.stored_doc_ids[doc]))

    def preload_arrays(self) -> None:
        """Verify and decode the largest arrays now. A damaged one is reported by the search that needs it."""
        with suppress(DamagedCatalogueError):
            for name in _LARGEST_ARRAYS:
                self._arrays[name]
