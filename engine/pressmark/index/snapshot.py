"""One view of one generation, which never changes while it is open.

The doc ids of its segments are consecutive ranges, so one bitmap or array of doc ids covers the whole view.
Nothing here imports Numba, which takes longer to import than a catalogue takes to open.
"""

import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from pressmark.errors import DamagedCatalogueError, InputError, OutdatedIndexError
from pressmark.index.constants import FIELD_COUNT
from pressmark.index.segment_reader import INDEX_FILE, SegmentReader, StoredSegment
from pressmark.index.thesaurus import ThesaurusReader
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import Record
from pressmark.store.array_file import ArrayFile
from pressmark.store.manifest import FORMAT, INDEX_VERSION, VIEWS, Manifest, SegmentEntry, read_manifest
from pressmark.store.stored_fields.reader import PublicStoredFields
from pressmark.util.arrays import Array

Withhold = Callable[[Path, Manifest, Sequence[SegmentReader]], None]
"""Marks as deleted the records of an old generation's public segments that have been hidden since."""

_MIN_DOCS_TO_PREVERIFY = 200_000


def require_current_index(directory: Path, manifest: Manifest) -> None:
    """Raise `OutdatedIndexError` unless `manifest` has this release's format and index version."""
    if manifest.index_version != INDEX_VERSION or manifest.format < FORMAT:
        raise OutdatedIndexError(
            t"Another version of Pressmark made the index of {directory}. Run `pressmark rebuild` on it."
        )


def require_view(view: str) -> None:
    """Raise `InputError` unless `view` is one of `VIEWS`."""
    if view not in VIEWS:
        raise InputError(t'The view must be {" or ".join(VIEWS)}, not "{view}".')


def open_segment(directory: Path, entry: SegmentEntry, view: str, doc_base: int = 0) -> SegmentReader:
    """Map the files of the segment `entry` of the catalogue in `directory`, to be read as `view` may."""
    stored = StoredSegment(directory, entry)
    arrays = ArrayFile(stored.directory / INDEX_FILE, entry.files[INDEX_FILE])
    stored_fields = stored.stored_fields if view == "staff" else PublicStoredFields(stored.stored_fields)
    return SegmentReader(entry, arrays, stored_fields, doc_base, stored.deletions)


class Snapshot:
    """Some segments, addressed by view-wide doc ids."""

    def __init__(self, segments: Sequence[SegmentReader], view: str) -> None:
        self.segments, self.view = list(segments), view
        self.bitmap_word_count = segments[-1].bitmap_slice.stop if segments else 0
        self.live_count = sum(segment.entry.live for segment in segments)
        self._doc_bases = [segment.doc_base for segment in segments]

    @cached_property
    def live_docs(self) -> Array:
        """The bitmap of the records that are in the view."""
        flags = np.zeros(self.bitmap_word_count * 64, np.bool_)
        for segment in self.segments:
            flags[segment.doc_base : segment.doc_base + segment.max_doc] = segment.live_docs
        return np.packbits(flags, bitorder="little").view(np.uint64)

    @cached_property
    def field_totals(self) -> Array:
        """Two rows by field: the number of tokens in the live records, and of records with the field."""
        totals = np.zeros((2, FIELD_COUNT), np.int64)
        for segment in self.segments:
            deleted = segment.field_lengths.get_lengths(segment.deleted_docs).astype(np.int64)
            totals += segment.field_lengths.totals - (deleted.sum(axis=0), np.count_nonzero(deleted, axis=0))
        return totals

    def locate_doc(self, doc_id: int) -> tuple[SegmentReader, int]:
        """Return the segment of `doc_id` and its local doc id there."""
        segment = self.segments[bisect_right(self._doc_bases, doc_id) - 1]
        return segment, doc_id - segment.doc_base

    def split_docs(self, doc_ids: Array) -> Iterator[tuple[int, slice, Array]]:
        """Yield each segment's index, its slice of the ascending `doc_ids`, and those as local doc ids."""
        if len(self.segments) == 1:
            yield 0, slice(0, len(doc_ids)), doc_ids
            return
        cuts = [*doc_ids.searchsorted(np.array(self._doc_bases, doc_ids.dtype)).tolist(), len(doc_ids)]
        for index, (start, stop) in enumerate(pairwise(cuts)):
            if start < stop:
                yield index, slice(start, stop), doc_ids[start:stop] - self._doc_bases[index]

    def read_records(self, doc_ids: Array) -> list[Record]:
        """Return the records of `doc_ids`, in the same order."""
        if len(self.segments) == 1:
            return self.segments[0].read_records(doc_ids)
        ascending = np.sort(doc_ids)
        records = (
            record
            for index, _, local_doc_ids in self.split_docs(ascending)
            for record in self.segments[index].read_records(local_doc_ids)
        )
        return list(map(dict(zip(ascending.tolist(), records, strict=True)).__getitem__, doc_ids.tolist()))

    def read_stored(self, doc_id: int) -> StoredRecord:
        """Return the record of `doc_id` with its original bytes."""
        segment, local_doc_id = self.locate_doc(doc_id)
        return segment.read_stored(local_doc_id)


class DiskSnapshot(Snapshot):
    """The segments that one manifest lists for one view, and the manifest's thesaurus."""

    def __init__(
        self, directory: Path, manifest: Manifest, view: str, withhold: Withhold | None = None
    ) -> None:
        require_view(view)
        require_current_index(directory, manifest)
        segments: list[SegmentReader] = []
        for entry in manifest.segments:
            if entry.audience in VIEWS[view]:
                segments.append(
                    open_segment(
                        directory, entry, view, segments[-1].bitmap_slice.stop * 64 if segments else 0
                    )
                )
        if withhold and view == "public":
            withhold(directory, manifest, segments)
        super().__init__(segments, view)
        self.directory, self.manifest = directory, manifest
        self.thesaurus = ThesaurusReader(directory, *manifest.vocabulary) if manifest.vocabulary else None

    @classmethod
    def open_current(cls, directory: Path, view: str) -> DiskSnapshot:
        """Return `view` of the current generation of the catalogue in `directory`."""
        return cls._open(directory, view, None, None)

    @classmethod
    def open_generation(cls, directory: Path, view: str, generation: int, withhold: Withhold) -> DiskSnapshot:
        """Return `view` of `generation`. A public view lacks the records that `withhold` removes."""
        return cls._open(directory, view, generation, withhold)

    @classmethod
    def _open(
        cls, directory: Path, view: str, generation: int | None, withhold: Withhold | None
    ) -> DiskSnapshot:
        while True:
            manifest = read_manifest(directory, generation)
            try:
                return cls(directory, manifest, view, withhold)
            except DamagedCatalogueError:
                # A writer may have deleted this generation's files since the manifest was read.
                if read_manifest(directory, generation) == manifest:
                    raise

    def start_verification(self) -> None:
        """Verify the checksums of the largest arrays on other threads, ahead of the first search."""

        def verify(segment: SegmentReader) -> None:
            # The search that reads a damaged array reports it.
            with suppress(DamagedCatalogueError):
                segment.preload_arrays()

        for segment in self.segments:
            if segment.max_doc > _MIN_DOCS_TO_PREVERIFY:
                threading.Thread(target=verify, args=[segment], daemon=True).start()
