"""The `WorkSource` of a cluster.

Links make a work a connected component, which no query can compute. So the view's work hashes are read once
for each commit, and the embedded code groups them.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import batched, chain

import numpy as np

from pressmark.backends.opensearch.aggregations import create_facet_requests, read_facet_counts
from pressmark.backends.opensearch.candidate_index import WITH_RECORDS, CandidateIndex
from pressmark.backends.opensearch.client import Json
from pressmark.backends.opensearch.mappings import get_value, select_fields
from pressmark.backends.opensearch.query_dsl import match_values
from pressmark.backends.opensearch.term_source import OpenSearchTermSource
from pressmark.backends.opensearch.view_client import BY_ID, ViewClient
from pressmark.backends.opensearch.work_scripts import (
    WORKS_FIELD,
    ValueCounts,
    count_distinct_works,
    read_work_hashes,
)
from pressmark.index.doc_values import join_key, split_key
from pressmark.index.reader import NO_DOCS
from pressmark.index.work_hashes import HASH_SHIFT, MAX_COPIES, compute_work_hashes
from pressmark.index.work_table import WorkTable, split_by_work
from pressmark.query.filters import PERIOD_LENGTHS
from pressmark.records.record import Record
from pressmark.retrieval.backend import WorkCounts
from pressmark.retrieval.facets import FACET_COLUMNS, sort_by_count
from pressmark.retrieval.plan import QueryPlan
from pressmark.retrieval.top_docs import TopDocs
from pressmark.retrieval.work_facets import list_periods
from pressmark.util.arrays import Array

_MAX_TERMS, _WORK_BATCH_SIZE = 10_000, 200


class ViewWorks:
    """The works of one view of one commit. Its table has a row for each record, in no useful order."""

    def __init__(self, client: ViewClient) -> None:
        entry_parts, length_parts = [np.empty(0, np.int64)], [NO_DOCS]
        for rows in read_work_hashes(client):
            entry_parts.append(np.fromiter(chain.from_iterable(rows), np.int64))
            length_parts.append(np.fromiter(map(len, rows), np.int32))
        entries, lengths = np.concatenate(entry_parts), np.concatenate(length_parts)
        order, rows_of_entries = (
            entries.argsort(),
            np.repeat(np.arange(len(lengths), dtype=np.int32), lengths),
        )
        self.table = WorkTable(entries[order], rows_of_entries[order], len(lengths))
        self.primary_entries = entries[entries & MAX_COPIES != 0]
        """By row."""

    def get_work_ids(self, entries: Iterable[int]) -> Array:
        """Return the work id for each of `entries`, which are primary keys of the view's records."""
        rows = self.table.docs[self.table.entries.searchsorted(np.fromiter(entries, np.int64))]
        work_ids: Array = self.table.work_ids[rows]
        return work_ids

    @cached_property
    def aliases(self) -> dict[str, int]:
        """For the hash of each primary key that differs from that of its work's first row, that row's."""
        hashes = self.primary_entries >> HASH_SHIFT
        first_hashes = hashes[self.table.work_ids]
        differs = hashes != first_hashes
        return dict(zip(map(str, hashes[differs].tolist()), first_hashes[differs].tolist(), strict=True))


class OpenSearchWorkSource:
    """Serves one backend. `get_works` gives the commit's works, and `compile_matches` the query of a plan."""

    def __init__(
        self,
        client: ViewClient,
        candidates: CandidateIndex,
        get_works: Callable[[], ViewWorks],
        compile_matches: Callable[[QueryPlan], Json],
    ) -> None:
        self._client, self._candidates = client, candidates
        self._get_works, self._compile_matches = get_works, compile_matches
        self._entries: dict[int, int] = {}
        """By candidate, its primary key."""

    def get_work_ids(self, doc_ids: Array) -> Array:
        new_doc_ids = np.array(
            [doc_id for doc_id in doc_ids.tolist() if doc_id not in self._entries], np.int32
        )
        records = self._candidates.reader.snapshot.read_records(new_doc_ids)
        self._entries.update(
            zip(new_doc_ids.tolist(), (compute_work_hashes(item)[0] for item in records), strict=True)
        )
        return self._get_works().get_work_ids(map(self._entries.__getitem__, doc_ids.tolist()))

    def get_copy_counts(self, doc_ids: Array) -> Array:
        copy_counts: Array = self._get_works().table.copy_counts[self.get_work_ids(doc_ids)]
        return copy_counts

    def find_works(self, record: Record) -> Array:
        return self._get_works().table.find_works(compute_work_hashes(record))

    def load_members(self, work_ids: Array) -> Array:
        works = self._get_works()
        entries = np.unique(works.primary_entries[works.table.get_members(work_ids)]).tolist()
        hits = list(self._fetch_hits(WORKS_FIELD, entries))
        self._candidates.add_hits(hits)
        find_by_id = self._candidates.reader.find_by_id
        return np.concatenate([NO_DOCS, *(find_by_id(*split_key(get_value(hit, "id"))) for hit in hits)])

    def _fetch_hits(self, field: str, values: Iterable[object]) -> Iterator[Json]:
        """Yield the hits, with their records, that have any of `values` in `field`."""
        for batch in batched(values, _MAX_TERMS, strict=False):
            for hits in self._client.scan_hits({"query": match_values(field, batch)} | WITH_RECORDS):
                yield from hits

    def count_works(self, plan: QueryPlan, top_docs: TopDocs, facets: Sequence[str]) -> WorkCounts:
        client, query = self._client, self._compile_matches(plan)
        count = partial(
            count_distinct_works, client, record_count=top_docs.total_hits, aliases=self._get_works().aliases
        )
        headings = [name for name in facets if name in FACET_COLUMNS]
        (counts,) = count([query], by_value=len(headings) < len(facets))
        requests = create_facet_requests(query, headings)
        heading_counts = read_facet_counts(
            OpenSearchTermSource(client),
            query,
            headings,
            dict(zip(requests, client.search_all(requests.values()), strict=True)),
            lambda queries: [item.total for item in count(queries, by_value=False)],
        )
        return WorkCounts(
            counts.total,
            {
                name: heading_counts[name] if name in headings else _read_facet(name, counts)
                for name in facets
            },
        )

    def scan_works(self, plan: QueryPlan, top_docs: TopDocs, min_count: int) -> Iterator[list[Record]]:
        request = {"query": self._compile_matches(plan), "sort": BY_ID} | select_fields("id", WORKS_FIELD)
        keys, entries = list[str](), list[int]()
        for hit in chain.from_iterable(self._client.scan_hits(request)):
            keys.append(get_value(hit, "id"))
            entries += (entry for entry in hit["fields"][WORKS_FIELD] if entry & MAX_COPIES)
        groups = split_by_work(self._get_works().get_work_ids(entries), min_count)
        return self._stream_groups([keys[index] for index in indexes] for indexes in groups)

    def _stream_groups(self, groups: Iterable[list[str]]) -> Iterator[list[Record]]:
        """Yield the records of each of `groups` of record keys."""
        for batch in batched(groups, _WORK_BATCH_SIZE, strict=False):
            hits = {get_value(hit, "id"): hit for hit in self._fetch_hits("id", chain.from_iterable(batch))}
            self._client.require_current()
            yield from ([self._candidates.decode_record(hits[key]) for key in keys] for keys in batch)


def _read_facet(name: str, counts: ValueCounts) -> dict[str, int]:
    """Return the counts of the facet `name`, which is not one of headings."""
    if name in PERIOD_LENGTHS:
        return _count_periods(counts.by_spans, PERIOD_LENGTHS[name])
    prefix, by_value = join_key(name, ""), counts.by_value
    return sort_by_count(
        {key.removeprefix(prefix): by_value[key] for key in by_value if key.startswith(prefix)}
    )


def _count_periods(by_spans: Counter[str], length: int) -> dict[str, int]:
    """Return in order the works in each period of `length` years, from `ValueCounts.by_spans`."""
    counts: Counter[int] = Counter()
    for spans, count in by_spans.items():
        years = np.array(spans.split(), np.int32)
        counts.update(dict.fromkeys(list_periods(years[::2], years[1::2], length)[1].tolist(), count))
    return {str(period * length): counts[period] for period in sorted(counts)}
