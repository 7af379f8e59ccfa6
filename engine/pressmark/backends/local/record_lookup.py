"""Finds the stored versions of a record in a catalogue's segments."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from pressmark.index.packed_strings import PackedStrings
from pressmark.index.segment_reader import SegmentReader
from pressmark.index.snapshot import open_segment
from pressmark.ingest.transaction import ExistingRecords
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import Record
from pressmark.store.manifest import Audience, SegmentEntry
from pressmark.store.record_codec import StoredEntry
from pressmark.store.stored_fields.reader import StoredFieldsReader
lazy from pressmark.index.kernels.term_lookup import find_table_bounds

_PREFETCH_SIZE = 5_000


class SegmentVersion(NamedTuple):
    """A `RecordVersion` that is a doc of a segment that is open for the staff view."""

    segment: SegmentReader
    doc: int

    @property
    def audience(self) -> Audience:
        return self.segment.entry.audience

    @property
    def digest(self) -> int:
        return int(self.segment.digests[self.doc])

    @property
    def record(self) -> Record:
        return self.segment.read_records([self.doc])[0]

    def read_stored(self) -> StoredRecord:
        return self.segment.read_stored(self.doc)

    def read_entry(self) -> StoredEntry:
        stored_fields = cast(StoredFieldsReader, self.segment.stored_fields)
        return stored_fields.read_entry(int(self.segment.stored_doc_ids[self.doc]))


def open_segments(catalogue: Path, entries: Iterable[SegmentEntry]) -> list[SegmentReader]:
    """Open `entries` in an order that puts a record's unredacted version before its redacted one."""
    return [
        open_segment(catalogue, entry, "staff")
        for entry in sorted(entries, key=lambda item: item.audience == "public")
    ]


def find_versions(segments: Sequence[SegmentReader], key: str) -> list[SegmentVersion]:
    """Return the live docs of `segments` that have the record key `key`."""
    return [
        SegmentVersion(segment, doc)
        for segment in segments
        if (ordinals := segment.record_keys.table.find_exact(key))
        for doc in segment.get_docs_by_record_key(ordinals).tolist()
    ]


def _find_all_versions(
    segments: Sequence[SegmentReader], keys: Iterable[str]
) -> dict[str, list[SegmentVersion]]:
    """Return `find_versions` of each of `keys`, with one kernel call for each segment."""
    versions: dict[str, list[SegmentVersion]] = {key: [] for key in sorted(keys)}
    packed = PackedStrings.from_bytes([key.encode(errors="surrogatepass") for key in versions])
    version_lists = list(versions.values())
    for segment in segments:
        table = segment.record_keys.table
        starts, stops = find_table_bounds(packed.text, packed.offsets, table.text, table.offsets)
        indexes = np.flatnonzero(starts < stops)
        docs = segment.record_keys.docs[starts[indexes]]
        is_live = segment.live_docs[docs]
        for index, doc in zip(indexes[is_live].tolist(), docs[is_live].tolist(), strict=True):
            version_lists[index].append(SegmentVersion(segment, doc))
    return versions


class SegmentRecords(ExistingRecords):
    """The records in the segments `entries` of the directory `catalogue`."""

    def __init__(self, catalogue: Path, entries: Iterable[SegmentEntry]) -> None:
        self._segments = open_segments(catalogue, entries)
        self._unredacted = [segment for segment in self._segments if segment.entry.audience != "public"]
        self.count = sum(segment.entry.live for segment in self._unredacted)
        self._prefetched: dict[str, list[SegmentVersion]] = {}

    def prefetch(self, keys: Iterable[str]) -> Iterator[str]:
        for batch in batched(keys, _PREFETCH_SIZE, strict=False):
            self._prefetched = _find_all_versions(self._segments, batch) if self._segments else {}
            yield from batch

    def find(self, key: str) -> list[SegmentVersion]:
        return self._prefetched[key] if key in self._prefetched else find_versions(self._segments, key)

    def find_keys(self, prefixes: Iterable[str]) -> Iterator[str]:
        for prefix in prefixes:
            for segment in self._unredacted:
                if ordinals := segment.record_keys.table.find_prefix(prefix):
                    yield from map(segment.get_record_key, segment.get_docs_by_record_key(ordinals).tolist())

    def find_by_column(self, column: str, column_keys: Iterable[str]) -> Iterator[Record]:
        for column_key in sorted(column_keys):
            for segment in self._unredacted:
                if len(docs := segment.find_docs_by_key(column, column_key)):
                    yield from segment.read_records(docs)

    def scan_keys(self) -> Iterator[str]:
        for segment in self._unredacted:
            live_ordinals = np.flatnonzero(segment.live_docs[segment.record_keys.docs])
            yield from map(segment.record_keys.table.__getitem__, live_ordinals.tolist())

    def scan_unredacted(self) -> Iterator[SegmentVersion]:
        for segment in self._unredacted:
            docs_in_stored_order = segment.filter_live(np.argsort(segment.stored_doc_ids))
            yield from (SegmentVersion(segment, doc) for doc in docs_in_stored_order.tolist())
