"""The `SearchBackend` of a cluster.

The cluster counts, and selects candidates by an estimate of the score. They are indexed in memory, where the
embedded code computes their exact scores from the whole view's statistics.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, partial
from itertools import batched

import numpy as np
from msgspec.structs import replace

from pressmark.backends.opensearch.aggregations import create_facet_requests, read_facet_counts
from pressmark.backends.opensearch.candidate_index import WITH_RECORDS, CandidateIndex
from pressmark.backends.opensearch.client import Json, encode
from pressmark.backends.opensearch.mappings import (
    create_sort_clause,
    get_sort_column,
    get_value,
    select_fields,
)
from pressmark.backends.opensearch.query_dsl import (
    QueryCompiler,
    match_all_of,
    match_any_of,
    match_pattern,
    match_record_id,
    match_values,
    score_constant,
)
from pressmark.backends.opensearch.record_lookup import decode_stored
from pressmark.backends.opensearch.script_score import COUNTING_BOOST, compile_scored_query
from pressmark.backends.opensearch.term_source import OpenSearchTermSource
from pressmark.backends.opensearch.view_client import (
    BY_ID,
    WITH_TOTAL,
    ViewClient,
    get_total,
    request_first_by_id,
)
from pressmark.backends.opensearch.work_source import OpenSearchWorkSource, ViewWorks
from pressmark.errors import InputError
from pressmark.index.doc_values import get_record_key
from pressmark.index.reader import IndexReader
from pressmark.query.ast import Query, TermQuery, WildcardQuery
from pressmark.ranking.base import FieldIds, Ranker
from pressmark.records.fields import TEXT_FIELDS
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import Record
from pressmark.retrieval.backend import IndexStatistics, TermStatistics
from pressmark.retrieval.clauses import Clause, MatchScope
from pressmark.retrieval.collector import collect_top_docs, count_preceding_docs
from pressmark.retrieval.matcher import Matcher
from pressmark.retrieval.plan import QueryPlan, TermLeaf
from pressmark.retrieval.top_docs import TopDocs
from pressmark.retrieval.topk.candidates import Cutoff
from pressmark.store.record_codec import RecordDecompressor
from pressmark.util.arrays import Array
from pressmark.util.location import Capability, require_directory

MAX_RESULT_WINDOW = 10_000
"""OpenSearch's own limit on a list of hits."""

# By number of results, the number of candidates. The steps are few, so that one fetch serves many pages.
_CANDIDATE_COUNTS = {40: 120, 200: 320, 1_000: 1_150, 3_000: 3_500, MAX_RESULT_WINDOW: MAX_RESULT_WINDOW}
_MAX_EXACT_RANK = 3_000
_SCORE_TIE_ORDER = "-year"
_MAX_RESPONSES, _MAX_RECORDS, _MAX_SEGMENTS = 5_000, 15_000, 12
_MAX_SOURCES, _EXPORT_BATCH_SIZE = 1_000, 500
_WITH_STEMMERS: Json = {"aggs": {"stemmers": {"terms": {"field": "stemmer", "size": 1000}}}}


class OpenSearchSearchBackend:
    """Serves one thread's operations on one query, and caches the cluster's responses to them."""

    def __init__(self, client: ViewClient, get_works: Callable[[], ViewWorks]) -> None:
        """`get_works` returns the works of the view of `client`, which all its backends share."""
        self.client, self.record_count = client, client.summary.records
        self.terms, self._candidates = OpenSearchTermSource(client), CandidateIndex(client)
        self.works = OpenSearchWorkSource(client, self._candidates, get_works, self._compile_matches)
        self._responses: dict[Hashable, Json] = {}
        self._exact_depths: dict[bytes, float] = {}
        """By ordered request, how many of its first matches are surely among the candidates."""
        self._word_stemmers: dict[MatchScope, dict[TermQuery, list[int]]] = {}

    @property
    def reader(self) -> IndexReader:
        return self._candidates.reader

    @property
    def is_full(self) -> bool:
        """Whether the caches have grown so large that the next operation should start with empty ones."""
        return (
            len(self._responses) > _MAX_RESPONSES
            or self.reader.snapshot.live_count > _MAX_RECORDS
            or len(self.reader.segments) > _MAX_SEGMENTS
        )

    def get_matcher(self, scope: MatchScope) -> Matcher:
        return self._candidates.get_matcher(scope)

    def require_vectors(self) -> None:
        require_directory(Capability.DENSE_RETRIEVAL, self.client.connection.address)

    def _get_compiler(self, scope: MatchScope) -> QueryCompiler:
        summary = self.client.summary
        return QueryCompiler(
            scope, summary.words, summary.stemmers, self._word_stemmers.setdefault(scope, {}), self.terms
        )

    def _compile_matches(self, plan: QueryPlan) -> Json:
        return self._get_compiler(plan.scope).compile(plan.filtered_clause)

    def _search_all(self, requests: Sequence[Json], keys: Sequence[Hashable] = ()) -> list[Json]:
        """Return the responses to `requests`, sending in one batch those whose key is not cached.

        The default key is the request itself. Records among the hits go to the candidate index.
        """
        keys = keys or list(map(encode, requests))
        missing = {
            key: request for key, request in zip(keys, requests, strict=True) if key not in self._responses
        }
        responses, hits = self.client.search_all(missing.values()), []
        for request, response in zip(missing.values(), responses, strict=True):
            if WITH_RECORDS.items() <= request.items():
                hits += response["hits"]["hits"]
                response["hits"]["hits"] = []
        self._candidates.add_hits(hits)
        self._responses.update(zip(missing, responses, strict=True))
        return [self._responses[key] for key in keys]

    def count_matches(self, clauses: Sequence[Clause], scope: MatchScope) -> list[int]:
        compiler = self._get_compiler(scope)
        # Knowing which languages have a word makes every later request about it smaller.
        requests = [
            {"query": compiler.compile(clause)}
            | WITH_TOTAL
            | (_WITH_STEMMERS if isinstance(clause, TermQuery) else {})
            for clause in clauses
        ]
        responses = self._search_all(requests, [(clause, scope) for clause in clauses])
        for clause, response in zip(clauses, responses, strict=True):
            if isinstance(clause, TermQuery):
                buckets = response["aggregations"]["stemmers"]["buckets"]
                self._word_stemmers[scope][clause] = [int(bucket["key"]) for bucket in buckets]
        return list(map(get_total, responses))

    def probe_cooccurrence(
        self, term_groups: Sequence[Sequence[str]], field_groups: Sequence[FieldIds]
    ) -> Sequence[bool | None]:
        return [None] * len(term_groups)

    def filter_phrases(self, phrases: Sequence[tuple[str, ...]]) -> set[tuple[str, ...]]:
        return set(phrases)

    def count_max_overlap(self, queries: Sequence[Query], scope: MatchScope) -> int:
        query = match_any_of(
            score_constant(clause, 1) for clause in map(self._get_compiler(scope).compile, queries)
        )
        (response,) = self._search_all([{"query": query, "size": 1, "_source": False}])
        return round(float(response["hits"]["max_score"] or 0))

    def find_records(self, clause: Clause, scope: MatchScope, limit: int | None) -> list[Record]:
        request = request_first_by_id(self._get_compiler(scope).compile(clause), limit or 0) | select_fields(
            "record"
        )
        batches = (
            self.client.scan_hits(request)
            if limit is None
            else [self._search_all([request])[0]["hits"]["hits"]]
        )
        return [self._candidates.decode_record(hit) for hits in batches for hit in hits]

    def load_records(self, records: Sequence[Record | str], source: str | None = None) -> list[int]:
        keys = (
            (item.id, item.source) if isinstance(item, Record) else (str(item), source) for item in records
        )
        self._search_all(
            [request_first_by_id(match_record_id(*key), _MAX_SOURCES) | WITH_RECORDS for key in keys]
        )
        return [self.reader.get_doc_id(record, source) for record in records]

    def get_statistics(self, plan: QueryPlan) -> IndexStatistics:
        leaves, summary = [term.leaf for term in plan.terms], self.client.summary
        # The first term whose occurrences are needed fetches those of all.
        get_occurrences = cache(partial(self._count_occurrences, leaves, plan.scope))
        terms = [
            TermStatistics(doc_freq, partial(lambda leaf: get_occurrences()[leaf], leaf))
            for leaf, doc_freq in zip(leaves, self.count_matches(leaves, plan.scope), strict=True)
        ]
        return IndexStatistics(summary.records, summary.words, summary.having, terms)

    def _count_occurrences(self, leaves: Sequence[TermLeaf], scope: MatchScope) -> dict[TermLeaf, list[int]]:
        """Return each leaf's occurrences by field in the live records. Lucene's include deleted ones."""
        compiler = self._get_compiler(scope)
        cells = [(leaf, field) for leaf in leaves for field in compiler.get_fields(leaf.field)]
        requests = [_request_occurrences(compiler, leaf, field) for leaf, field in cells]
        counts = {leaf: [0] * len(TEXT_FIELDS) for leaf in leaves}
        for (leaf, field), response in zip(cells, self._search_all(requests), strict=True):
            counts[leaf][TEXT_FIELDS.index(field)] = round(response["aggregations"]["occurrences"]["value"])
        return counts

    def _request_in_order(self, plan: QueryPlan, ranker: Ranker, sort: str) -> Json:
        """Return the request for the matches in the order `sort`, which for relevance is approximate."""
        compiler = self._get_compiler(plan.scope)
        query = {"bool": {"filter": compiler.compile(plan.filtered_clause)}}
        if _is_ordered_by_score(plan, ranker, sort):
            return {
                "query": compile_scored_query(compiler, ranker, plan.boosts, query),
                "sort": ["_score", create_sort_clause(_SCORE_TIE_ORDER), *BY_ID],
            }
        if sort == "relevance":
            return {"query": query, "sort": BY_ID}
        return {"query": query, "sort": [create_sort_clause(sort), *BY_ID]}

    def retrieve(
        self,
        plan: QueryPlan,
        ranker: Ranker,
        sort: str,
        top_k: int,
        facets: Sequence[str] = (),
        cutoff: Cutoff | None = None,
    ) -> TopDocs:
        query = self._compile_matches(plan)
        facet_requests = create_facet_requests(query, facets)
        requests, depth, key = [{"query": query} | WITH_TOTAL, *facet_requests.values()], 0, b""
        if top_k:
            key = encode(ordered := self._request_in_order(plan, ranker, sort))
            if self._exact_depths.get(key, 0) < top_k:
                depth = min(
                    (depth for depth in _CANDIDATE_COUNTS if depth >= top_k), default=MAX_RESULT_WINDOW
                )
                requests.append(ordered | {"size": _CANDIDATE_COUNTS[depth]} | WITH_RECORDS)
        count_response, *responses = self._search_all(requests)
        total = get_total(count_response)
        if min(top_k, total) > MAX_RESULT_WINDOW:
            raise InputError(
                t"A cluster shows the first {MAX_RESULT_WINDOW:,} results. Narrow the search, or export it."
            )
        if depth:
            self._exact_depths[key] = math.inf if total <= _CANDIDATE_COUNTS[depth] else depth
        facet_counts = read_facet_counts(
            self.terms, query, facets, dict(zip(facet_requests, responses, strict=False))
        )
        top_docs = collect_top_docs(self.get_matcher(plan.scope), plan, ranker, sort, top_k, cutoff)
        return replace(top_docs, total_hits=total, facet_counts=facet_counts)

    def count_preceding(self, plan: QueryPlan, ranker: Ranker, sort: str, doc_id: int) -> int:
        count = count_preceding_docs(self.retrieve(plan, ranker, sort, 1), sort, doc_id)
        request, is_by_score = (
            self._request_in_order(plan, ranker, sort),
            _is_ordered_by_score(plan, ranker, sort),
        )
        if count < self._exact_depths[encode(request)]:
            return count
        count = max(count, self._count_preceding_hits(request, sort, is_by_score, doc_id))
        # The cluster's scores are estimates, so a rank that is not too deep is computed from the candidates.
        if is_by_score and count < _MAX_EXACT_RANK:
            return count_preceding_docs(self.retrieve(plan, ranker, sort, count + 1), sort, doc_id)
        return count

    def _count_preceding_hits(self, request: Json, sort: str, is_by_score: bool, doc_id: int) -> int:
        """Return how many hits of `request` precede `doc_id` in the cluster's own order."""
        query, (record_key,) = request["query"], self._get_record_keys(np.array([doc_id], np.int32))
        only_doc = {"bool": {"must": query, "filter": match_values("id", [record_key])}}
        (response,) = self._search_all([request | {"query": only_doc, "size": 1, "_source": False}])
        sort_values = response["hits"]["hits"][0]["sort"]
        preceding: Json = {"range": {"id": {"lt": record_key}}}
        if is_by_score or sort != "relevance":
            key = _SCORE_TIE_ORDER if is_by_score else sort
            column, value = get_sort_column(key.lstrip("-")), sort_values[-2]
            has_key = {"exists": {"field": column}}
            if get_total(*self._search_all([{"query": match_all_of([only_doc, has_key])} | WITH_TOTAL])):
                before = {"range": {column: {"gt" if key.startswith("-") else "lt": value}}}
                preceding = match_any_of([before, match_all_of([preceding, match_values(column, [value])])])
            else:
                preceding = match_any_of([has_key, preceding])
        if not is_by_score:
            return get_total(*self._search_all([{"query": match_all_of([query, preceding])} | WITH_TOTAL]))
        counting = {"query": query, "aggs": {"wins_tie": {"filter": preceding}}} | WITH_TOTAL
        min_scores = np.float32(sort_values[0]), np.nextafter(np.float32(sort_values[0]), np.inf)
        at_least, above = self._search_all([counting | {"min_score": float(score)} for score in min_scores])
        tied = (
            at_least["aggregations"]["wins_tie"]["doc_count"] - above["aggregations"]["wins_tie"]["doc_count"]
        )
        return get_total(above) + int(tied)

    def _get_record_keys(self, doc_ids: Array) -> list[str]:
        return list(map(get_record_key, self.reader.snapshot.read_records(doc_ids)))

    def scan_records(
        self, plan: QueryPlan, ranker: Ranker, sort: str, rank_top: Callable[[int], Array]
    ) -> Iterator[StoredRecord]:
        head = (
            self._get_record_keys(rank_top(_MAX_EXACT_RANK))
            if _is_ordered_by_score(plan, ranker, sort)
            else []
        )
        has_tail = self.retrieve(plan, ranker, sort, 0).total_hits > len(head)
        return _stream_records(
            self.client, head, self._request_in_order(plan, ranker, sort) if has_tail else None
        )


def _is_ordered_by_score(plan: QueryPlan, ranker: Ranker, sort: str) -> bool:
    return sort == "relevance" and ranker.is_ranked and bool(plan.terms or plan.boosts)


def _request_occurrences(compiler: QueryCompiler, leaf: TermLeaf, field: str) -> Json:
    """Return the request whose aggregation sums the frequencies of `leaf` in `field`."""
    if isinstance(leaf, WildcardQuery):
        query = match_pattern(field, leaf.pattern, rewrite="scoring_boolean", boost=COUNTING_BOOST)
    else:
        query = compiler.compile_by_stemmer(
            [TermQuery(leaf.term, field)],
            lambda tokens: {"term": {field: {"value": tokens[0], "boost": COUNTING_BOOST}}},
        )
    return {"query": query, "aggs": {"occurrences": {"sum": {"script": "_score"}}}}


def _stream_records(client: ViewClient, head: list[str], tail_request: Json | None) -> Iterator[StoredRecord]:
    """Yield the records with the keys `head` in that order, and then the other hits of `tail_request`."""
    with_originals, unpacker, head_keys = (
        select_fields("id", "record", original=True),
        RecordDecompressor(b""),
        set(head),
    )

    def fetch_batches() -> Iterator[list[Json]]:
        for keys in batched(head, _EXPORT_BATCH_SIZE, strict=False):
            ranks = {key: rank for rank, key in enumerate(keys)}
            response = client.search({"query": match_values("id", keys), "size": len(keys)} | with_originals)
            yield sorted(response["hits"]["hits"], key=lambda hit: ranks[get_value(hit, "id")])
        for hits in client.scan_hits(tail_request | with_originals) if tail_request else ():
            yield [hit for hit in hits if get_value(hit, "id") not in head_keys]

    for hits in fetch_batches():
        client.require_current()
        yield from (decode_stored(hit, unpacker) for hit in hits)
