"""An open catalogue: the whole search API, over either backend.

Numba takes longer to import than a catalogue takes to open, so the modules that search load lazily.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Self, Unpack

lazy import numpy as np

from pressmark.catalogue.backend import get_backend
from pressmark.util.location import Location, LocationLike
lazy from pressmark.catalogue.pages import PageRequest, create_page, search_page
lazy from pressmark.dense.vector_searcher import get_encoded_rows
lazy from pressmark.dense.vector_store import EncodingInfo, EncodingKind
lazy from pressmark.explain.comparison import compare_hits
lazy from pressmark.explain.hit import explain_hit
lazy from pressmark.explain.suggestions import suggest_relaxations
lazy from pressmark.formats.marc.display import MarcLine, get_marc_lines
lazy from pressmark.index.reader import require_identifier_field
lazy from pressmark.query.ast import KeywordQuery, Query
lazy from pressmark.records.parse_results import StoredRecord
lazy from pressmark.records.record import Record
lazy from pressmark.retrieval.backend import SearchBackend, Searcher
lazy from pressmark.retrieval.clauses import MatchScope
lazy from pressmark.retrieval.request import SearchOptions, SearchRequest
lazy from pressmark.retrieval.rewrite.planner import plan_query
lazy from pressmark.search.more_like_this import search_similar
lazy from pressmark.search.pipeline import SearchResult, run_search
lazy from pressmark.search.results import Account, Comparison, Cure, Heading, Page
lazy from pressmark.search.work_groups import get_work_rank
lazy from pressmark.suggest.autocomplete import complete_text
lazy from pressmark.suggest.browse import browse_headings
lazy from pressmark.suggest.spelling import suggest_spellings
lazy from pressmark.util.arrays import Array

DEFAULT_FACETS = ("language", "type", "collection", "decade")

type QueryLike = str | Query | SearchRequest
"""Text, a query tree, or a request, whose options any keyword arguments override."""


class Catalogue:
    """One view of one generation. It does not change while it is open, and threads may share it.

    A cluster keeps only its newest generation, so there each call sees the newest as a whole.
    """

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self.path: Location = searcher.location
        self.name, self.view = searcher.name, searcher.view

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._searcher.record_count

    def close(self) -> None:
        """Release the catalogue's files or connections."""
        self._searcher.close()

    @property
    def generation(self) -> int:
        return self._searcher.generation

    @property
    def updated(self) -> datetime:
        return self._searcher.updated

    @property
    def export_dates(self) -> Mapping[str, date]:
        """By source, the date of its latest export, on which the statuses of its copies were true.

        A source that was last imported by an earlier release has none.
        """
        return self._searcher.export_dates

    @property
    def is_published(self) -> bool:
        return self._searcher.is_published

    def is_stale(self) -> bool:
        """Return whether opening the catalogue again would show another generation, or use other vectors."""
        return self._searcher.is_stale()

    def search(
        self,
        query: QueryLike = "",
        *,
        facets: Sequence[str] = DEFAULT_FACETS,
        limit: int = 20,
        offset: int = 0,
        explain: bool = False,
        shares: bool = False,
        wide_facets: bool = False,
        skip_if: Callable[[Page], bool] | None = None,
        **options: Unpack[SearchOptions],
    ) -> Page:
        """Return a page of matches. An empty query finds every record.

        With `wide_facets`, a facet's counts ignore its own filter. With `group="work"`, the page lists and
        counts works. `skip_if` gets an empty page with the planner's `query`, `changes` and `nearest`. If it
        returns true, nothing is retrieved and that page is the result.
        """
        start_time, names = time.perf_counter(), [facets] if isinstance(facets, str) else list(facets or ())
        page_request = PageRequest(offset, limit, names, wide_facets, explain, shares, skip_if)
        page = self._run(query, options, lambda backend, request: search_page(backend, request, page_request))
        page.milliseconds = 1000 * (time.perf_counter() - start_time)
        return page

    def explain(
        self,
        query: QueryLike,
        record: Record | str,
        *,
        source: str | None = None,
        **options: Unpack[SearchOptions],
    ) -> Account:
        """Return why `record` has its score and rank, or why the search does not find it."""

        def explain(backend: SearchBackend, request: SearchRequest) -> Account:
            (doc_id,) = backend.load_records([record], source)
            account = explain_hit(result := run_search(backend, request, 0), doc_id)
            return replace(account, rank=get_work_rank(result, doc_id)) if request.group else account

        return self._run(query, options, explain)

    def compare(
        self,
        query: QueryLike,
        first: Record | str,
        second: Record | str,
        *,
        source: str | None = None,
        **options: Unpack[SearchOptions],
    ) -> Comparison:
        """Return why one of `first` and `second` ranks above the other."""

        def compare(backend: SearchBackend, request: SearchRequest) -> Comparison:
            doc_ids = backend.load_records([first, second], source)
            return compare_hits(run_search(backend, request, 2), *doc_ids)

        return self._run(query, options, compare)

    def ways_out(self, query: QueryLike, **options: Unpack[SearchOptions]) -> list[Cure]:
        """Return the changes that would find more records, with their totals."""
        return self._run(
            query, options, lambda backend, request: suggest_relaxations(run_search(backend, request, 0))
        )

    def spellings(self, text: str | SearchRequest, **options: Unpack[SearchOptions]) -> list[str]:
        """Return up to three corrections of `text` that each find something."""
        return self._run(
            text, options, lambda backend, request: suggest_spellings(run_search(backend, request, 0))
        )

    def complete(self, text: str, limit: int = 8) -> list[Heading]:
        """Return up to `limit` titles, authors and subjects that begin with `text`, most frequent first."""
        return self._searcher.run(lambda backend: complete_text(backend.terms, text, limit))

    def similar(self, record: Record | str, limit: int = 20, *, source: str | None = None) -> Page:
        """Return other records with the most characteristic terms of `record`, its `added_terms`."""
        page_request = PageRequest(0, limit, DEFAULT_FACETS, shares=True)

        def find_similar(backend: SearchBackend) -> Page:
            (doc_id,) = backend.load_records([record], source)
            result, terms = search_similar(backend, doc_id, limit, DEFAULT_FACETS)
            page = create_page(result, page_request)
            page.added_terms = terms
            return page

        return self._searcher.run(find_similar, record)

    def records(self, query: QueryLike = "", **options: Unpack[SearchOptions]) -> Iterator[StoredRecord]:
        """Return an iterator over every match in order, which reads each record when it is requested."""

        def scan(backend: SearchBackend, request: SearchRequest) -> Iterator[StoredRecord]:
            result = run_search(backend, request, 0)
            return backend.scan_records(
                result.plan,
                result.ranker,
                request.sort,
                lambda top_k: result.retrieve(top_k).top_docs.get_doc_ids(top_k),
            )

        return self._run(query, options, scan)

    def iter_works(
        self, query: QueryLike = "", *, min_editions: int = 2, **options: Unpack[SearchOptions]
    ) -> Iterator[list[Record]]:
        """Return an iterator over the matches of each work that has `min_editions` or more, in id order."""

        def scan(backend: SearchBackend, request: SearchRequest) -> Iterator[list[Record]]:
            result = run_search(backend, request, 0)
            return backend.works.scan_works(result.plan, result.top_docs, min_editions)

        return self._run(query, options, scan)

    def get_editions(self, record: Record | str, source: str | None = None) -> list[Record]:
        """Return every record of the work of `record`, itself included, in id order."""

        def get_work_ids(backend: SearchBackend) -> Array:
            return backend.works.get_work_ids(np.array(backend.load_records([record], source), np.int32))

        return self._read_works(get_work_ids)

    def find_editions(self, record: Record) -> list[Record]:
        """Return the records that `record`, which need not be in the catalogue, would be grouped with."""
        return self._read_works(lambda backend: backend.works.find_works(record))

    def record(self, record_id: str, source: str | None = None) -> Record:
        """Return the record with `record_id`. `source` is needed if several sources have that id."""
        return self._read_stored(record_id, source).record

    def original(self, record: Record | str, source: str | None = None) -> bytes:
        """Return the bytes that `record` was read from, less what this view may not see."""
        return self._read_stored(record, source).original

    def marc(self, record: Record | str, source: str | None = None) -> list[MarcLine] | None:
        """Return the MARC fields of `record`, or None if it was not read from MARC."""
        return get_marc_lines(self._read_stored(record, source))

    def lookup(self, field: str, value: str) -> list[Record]:
        """Return the records that carry the identifier `value` in `field`, in the order of their ids."""
        require_identifier_field(field)
        scope = MatchScope(fields=(), stemming=False)
        return self._searcher.run(
            lambda backend: backend.find_records(KeywordQuery(field, value), scope, None)
        )

    def browse(self, field: str, start: str = "", *, before: int = 0, after: int = 50) -> list[Heading]:
        """Return the headings of `field` in filing order: `before` preceding `start`, and `after` from it."""
        return self._searcher.run(lambda backend: browse_headings(backend.terms, field, start, before, after))

    def run_search(self, request: SearchRequest, top_k: int) -> SearchResult:
        """Return the engine's own result for `request`, with doc ids and arrays of scores, for evaluation."""
        return self._run(request, {}, lambda backend, _: run_search(backend, request, top_k))

    def get_rank(self, request: SearchRequest, record: Record | str, source: str | None = None) -> int | None:
        """Return the rank of `record` from 1, or None if `request` does not find it."""

        def get_rank(backend: SearchBackend, request: SearchRequest) -> int | None:
            (doc_id,) = backend.load_records([record], source)
            return run_search(backend, request, 1).get_rank(doc_id)

        return self._run(request, {}, get_rank)

    def get_field_token_counts(self) -> Sequence[int]:
        """Return the number of tokens that the view has in each of `TEXT_FIELDS`."""
        return self._run(
            "",
            {},
            lambda backend, request: backend.get_statistics(plan_query(backend, request)).field_token_counts,
        )

    def get_vector_encoding(self, kind: EncodingKind = "dense") -> EncodingInfo | None:
        """Return how the view's records were embedded, or None if it has no vectors of `kind`."""
        searcher = self._searcher.run(lambda backend: get_encoded_rows(backend.reader, kind))
        return searcher.encoding if searcher else None

    def _run[Result](
        self,
        query: QueryLike,
        options: SearchOptions,
        operation: Callable[[SearchBackend, SearchRequest], Result],
    ) -> Result:
        """Return `operation(backend, request)` for the validated request."""
        request = (
            query.update(options)
            if isinstance(query, SearchRequest)
            else SearchRequest.create(query, **options)
        )
        return self._searcher.run(lambda backend: operation(backend, request), request.query)

    def _read_works(self, get_work_ids: Callable[[SearchBackend], Array]) -> list[Record]:
        def read(backend: SearchBackend) -> list[Record]:
            doc_ids = backend.works.load_members(get_work_ids(backend))
            return backend.reader.snapshot.read_records(backend.reader.sort_by_id(doc_ids))

        return self._searcher.run(read)

    def _read_stored(self, record: Record | str, source: str | None) -> StoredRecord:
        def read(backend: SearchBackend) -> StoredRecord:
            (doc_id,) = backend.load_records([record], source)
            return backend.reader.snapshot.read_stored(doc_id)

        return self._searcher.run(read)


def open(path: LocationLike, view: str = "public", *, generation: int | None = None) -> Catalogue:
    """Return `view` of the catalogue in the directory, or at the cluster's index URL, `path`."""
    return Catalogue(get_backend(path).open_searcher(view, generation))
