"""The `WorkSource` of the embedded index."""

from collections.abc import Iterator, Sequence

from pressmark.index.kernels import bitsets
from pressmark.index.reader import IndexReader
from pressmark.index.work_hashes import compute_work_hashes
from pressmark.index.work_table import SharedDocs, get_work_table, split_by_work
from pressmark.records.record import Record
from pressmark.retrieval.backend import WorkCounts
from pressmark.retrieval.plan import QueryPlan
from pressmark.retrieval.top_docs import TopDocs
from pressmark.retrieval.work_facets import count_work_facets
from pressmark.util.arrays import Array, find_run_offsets

_MIN_SPARSITY = 100
"""Sorting the matches by work is faster than a scan of all shared works, if one doc in so many matches."""


class LocalWorkSource:
    """Reads the view's work table, which is built on first use and kept with `reader`."""

    def __init__(self, reader: IndexReader) -> None:
        self._reader = reader

    def get_work_ids(self, doc_ids: Array) -> Array:
        work_ids: Array = get_work_table(self._reader).work_ids[doc_ids]
        return work_ids

    def get_copy_counts(self, doc_ids: Array) -> Array:
        copy_counts: Array = get_work_table(self._reader).copy_counts[self.get_work_ids(doc_ids)]
        return copy_counts

    def find_works(self, record: Record) -> Array:
        return get_work_table(self._reader).find_works(compute_work_hashes(record))

    def load_members(self, work_ids: Array) -> Array:
        return get_work_table(self._reader).get_members(work_ids)

    def count_works(self, plan: QueryPlan, top_docs: TopDocs, facets: Sequence[str]) -> WorkCounts:
        matches, record_count = top_docs.matches, top_docs.total_hits
        if record_count * _MIN_SPARSITY < self._reader.snapshot.live_count:
            shared = self._sort_by_work(bitsets.to_doc_ids(matches))
        else:
            shared = get_work_table(self._reader).filter_shared(matches)
        return WorkCounts(
            record_count - len(shared.doc_ids) + shared.work_count,
            count_work_facets(self._reader, matches, record_count, facets, shared),
        )

    def _sort_by_work(self, doc_ids: Array) -> SharedDocs:
        work_ids = self.get_work_ids(doc_ids)
        order = work_ids.argsort()
        return SharedDocs(doc_ids[order], work_ids[order], len(find_run_offsets(work_ids[order])) - 1)

    def scan_works(self, plan: QueryPlan, top_docs: TopDocs, min_count: int) -> Iterator[list[Record]]:
        doc_ids = self._reader.sort_by_id(bitsets.to_doc_ids(top_docs.matches))
        groups = split_by_work(self.get_work_ids(doc_ids), min_count)
        return (self._reader.snapshot.read_records(doc_ids[indexes]) for indexes in groups)
