"""The records that a tool works on: the matches of a search, read in bulk."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import batched
from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pressmark.catalogue.catalogue import Catalogue, QueryLike
from pressmark.catalogue.user_files import RecordKey
from pressmark.collection.workers import CatalogueReference, get_worker_reference, open_in_worker
from pressmark.errors import InputError
from pressmark.index.kernels import bitsets
from pressmark.index.reader import NO_DOCS, IndexReader
from pressmark.index.segment_reader import SegmentReader
from pressmark.index.snapshot import DiskSnapshot, Snapshot
from pressmark.index.writing.inverter import Inverter
from pressmark.index.writing.segment_builder import build_memory_segment
from pressmark.query.ast import MATCH_NONE
from pressmark.query.filters import Filters
from pressmark.records.record import Record
from pressmark.retrieval.request import SearchOptions, SearchRequest
from pressmark.search.pipeline import SearchResult
from pressmark.util.arrays import Array
from pressmark.util.process_pool import open_task_runner
from pressmark.util.progress import Progress, ProgressCallback, track_stage

_BATCH_SIZE = 1_000
_TASK_SIZE = 10_000
MAX_CLUSTER_REPORT_RECORDS = 200_000

SUMMARY_HEADINGS = (t"Id", t"Source", t"Title", t"Author", t"Year", t"Call number")


class RecordSummary(Struct, frozen=True, gc=False):
    """What identifies a record in a table. It iterates as the cells under `SUMMARY_HEADINGS`."""

    id: str = ""
    source: str = ""
    title: str = ""
    author: str = ""
    year: str = ""
    call_number: str = ""

    @classmethod
    def from_record(cls, record: Record) -> Self:
        author = record.author[0] if record.author else ""
        return cls(record.id, record.source, record.title, author, record.year, record.shelf_mark)

    @property
    def key(self) -> RecordKey:
        return self.source, self.id

    def __iter__(self) -> Iterator[str]:
        return iter((self.id, self.source, self.title, self.author, self.year, self.call_number))


def create_request(query: QueryLike, options: SearchOptions) -> SearchRequest:
    """Return the validated request for `query` with `options`. The tools count records, never works."""
    request = query if isinstance(query, SearchRequest) else SearchRequest.create(query)
    return request.update({**options, "group": None} if request.group or options.get("group") else options)


def merge_filters(filters: Filters, added: Filters) -> Filters:
    """Return `filters` with `added`. An exclusion extends that of the same name; any other replaces it."""
    merged = dict(filters)
    for name, values in added.items():
        existing = merged.get(name) if name.startswith("-") else None
        merged[name] = (
            [*([existing] if isinstance(existing, str) else existing), *values] if existing else values
        )
    return merged


def add_filters(request: SearchRequest, filters: Filters) -> SearchRequest:
    """Return `request` with its filters merged with `filters`."""
    return request.update({"filters": merge_filters(request.filters.options, filters)})


def is_embedded(result: SearchResult) -> bool:
    """Return whether the reader of `result` has the whole view, and not only a cluster's candidates."""
    return isinstance(result.reader.snapshot, DiskSnapshot)


def _apply_in_worker[Result](
    function: Callable[[Sequence[Record]], Result], reference: CatalogueReference, doc_ids: Array
) -> Result:
    """Return `function` of the records `doc_ids`."""
    result = open_in_worker(reference).run_search(SearchRequest.create(MATCH_NONE), 0)
    return function(result.reader.snapshot.read_records(doc_ids))


class Selection:
    """The matches of `request`, addressed by their index in an arbitrary but fixed order.

    An embedded index is read directly. A cluster's records are streamed, and found again by their keys.
    """

    def __init__(self, catalogue: Catalogue, request: SearchRequest) -> None:
        self._catalogue, self._request = catalogue, request
        self._result = catalogue.run_search(request, 0)
        self._is_local = is_embedded(self._result)
        self._streamed_keys: list[RecordKey] = []

    def __len__(self) -> int:
        return self._result.total_hits

    @cached_property
    def _worker_reference(self) -> CatalogueReference | None:
        return get_worker_reference(self._catalogue, len(self))

    def _iter_local_segments(self) -> Iterator[tuple[SegmentReader, Array]]:
        snapshot = self._result.reader.snapshot
        for index, _, docs in snapshot.split_docs(bitsets.to_doc_ids(self._result.top_docs.matches)):
            segment = snapshot.segments[index]
            # In the order of their stored fields, records are read sequentially.
            yield segment, docs[segment.stored_doc_ids[docs].argsort()]

    @cached_property
    def _doc_ids(self) -> Array:
        return np.concatenate(
            [NO_DOCS, *(docs + segment.doc_base for segment, docs in self._iter_local_segments())]
        )

    def _index_in_memory(self, records: Iterable[Record], doc_base: int = 0) -> SegmentReader:
        descriptions = [replace(record, abstract=(), notes=(), fulltext=()) for record in records]
        return build_memory_segment(descriptions, doc_base, Inverter(), self._catalogue.original)

    def iter_segments(
        self, progress: ProgressCallback | None, stage: str, end: float
    ) -> Iterator[tuple[SegmentReader, Array]]:
        """Yield segments with their matching docs, in index order. A cluster's are indexed in memory."""
        if self._is_local:
            yield from self._iter_local_segments()
            return
        for segment in map(self._index_in_memory, self.iter_batches(progress, stage, end=end)):
            yield segment, segment.stored_doc_ids.argsort()

    def _stream_records(self) -> Iterator[Record]:
        self._streamed_keys = []
        for stored in self._catalogue.records(self._request, sort="title"):
            self._streamed_keys.append((stored.record.source, stored.record.id))
            yield stored.record

    def iter_batches(
        self, progress: ProgressCallback | None, stage: str, start: float = 0, end: float = 1
    ) -> Iterator[Sequence[Record]]:
        """Yield all the records in index order, reporting `stage` as `start` to `end` of a job."""
        batches: Iterable[Sequence[Record]] = (
            map(self.read_records, np.split(np.arange(len(self)), range(_BATCH_SIZE, len(self), _BATCH_SIZE)))
            if self._is_local
            else batched(self._stream_records(), _BATCH_SIZE, strict=False)
        )
        record_count = 0
        report_fraction = track_stage(progress, stage, start, end, lambda: record_count)
        for batch in batches:
            report_fraction(record_count / max(len(self), record_count, 1))
            yield batch
            record_count += len(batch)

    def map_batches[Result](
        self,
        function: Callable[[Sequence[Record]], Result],
        progress: ProgressCallback | None,
        stage: str,
        start: float = 0,
        end: float = 1,
    ) -> Iterator[Result]:
        """Yield the picklable `function` of each of `iter_batches`, which takes the other arguments."""
        if not self._worker_reference:
            yield from map(function, self.iter_batches(progress, stage, start, end))
            return
        offsets = range(0, len(self), _TASK_SIZE)
        tasks = ((function, np.arange(offset, min(offset + _TASK_SIZE, len(self)))) for offset in offsets)
        for offset, result in zip(offsets, self.apply_to_records(tasks), strict=True):
            if progress:
                progress(Progress(stage, start + (end - start) * offset / len(self), offset))
            yield result

    def apply_to_records[Result](
        self, tasks: Iterable[tuple[Callable[[Sequence[Record]], Result], Array]]
    ) -> Iterator[Result]:
        """Yield `function(self.read_records(indexes))` for each picklable (function, indexes) of `tasks`.

        For a large embedded catalogue, worker processes read the records and call the functions.
        """
        if not (reference := self._worker_reference):
            yield from (function(self.read_records(indexes)) for function, indexes in tasks)
            return
        with open_task_runner(True, __name__) as run_tasks:
            yield from run_tasks(
                partial(_apply_in_worker, function, reference, self._doc_ids[indexes])
                for function, indexes in tasks
            )

    def read_records(self, indexes: Array) -> list[Record]:
        """Return the records at `indexes` of the order in which `iter_batches` has yielded them."""
        if self._is_local:
            return self._result.reader.snapshot.read_records(self._doc_ids[indexes])
        keys = [self._streamed_keys[index] for index in indexes.tolist()]
        records = find_records(self._catalogue, keys)
        return [records[key] if key in records else self._catalogue.record(key[1], key[0]) for key in keys]

    def open_index(self, progress: ProgressCallback | None) -> tuple[IndexReader, Array]:
        """Return a reader and the bitmap of the matches in it. A cluster's matches are indexed in memory."""
        if self._is_local:
            return self._result.reader, self._result.top_docs.matches
        if len(self) > MAX_CLUSTER_REPORT_RECORDS:
            raise InputError(
                t"On a cluster a report covers at most {MAX_CLUSTER_REPORT_RECORDS:,} records, and the "
                t"search finds {len(self):,}. Narrow the search."
            )
        segments = list[SegmentReader]()
        for batch in self.iter_batches(progress, "Reading records"):
            segments.append(
                self._index_in_memory(batch, segments[-1].bitmap_slice.stop * 64 if segments else 0)
            )
        snapshot = Snapshot(segments, self._catalogue.view)
        return IndexReader(snapshot), snapshot.live_docs


def find_records(catalogue: Catalogue, keys: Iterable[RecordKey]) -> dict[RecordKey, Record]:
    """Return by key those of the records `keys` that the view has."""
    return {
        (stored.record.source, stored.record.id): stored.record
        for batch in batched(keys, _BATCH_SIZE, strict=False)
        for stored in catalogue.records("", within=batch)
    }


def create_scope_filter(catalogue: Catalogue, scope: SearchRequest) -> Callable[[str, str], bool]:
    """Return a function of a record's id and source that says whether `scope` finds it. The view has it."""
    if not (scope.query or scope.filters or scope.within is not None):
        return lambda _record_id, _source: True
    if is_embedded(result := catalogue.run_search(scope, 1)):
        return lambda record_id, source: result.top_docs.contains(result.reader.get_doc_id(record_id, source))
    return lambda record_id, source: catalogue.get_rank(scope, record_id, source) is not None


def iter_ordered_records(
    catalogue: Catalogue, request: SearchRequest, progress: ProgressCallback | None, max_count: int | None
) -> Iterator[Record]:
    """Yield the matches of `request` in its sort order. Raise InputError if they exceed `max_count`."""
    total = catalogue.run_search(request, 0).total_hits
    if max_count is not None and total > max_count:
        raise InputError(t"The search finds {total:,} records, and the limit is {max_count:,}. Narrow it.")
    for index, stored in enumerate(catalogue.records(request)):
        if progress and index % _BATCH_SIZE == 0:
            progress(Progress("Reading records", index / max(total, index, 1), index))
        yield stored.record
