"""From a search to a page: its rows, the exact total and the facets, in records or in works."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pressmark.errors import InputError
from pressmark.index.reader import NO_DOCS
from pressmark.query.filters import require_facet
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.facets import FacetCounts
from pressmark.retrieval.request import SearchRequest
from pressmark.retrieval.rewrite.planner import plan_query
from pressmark.search.pipeline import SearchResult, get_needed_fallback, run_plan
from pressmark.search.results import Hit, Page
from pressmark.util.arrays import Array
lazy from pressmark.dense.vector_searcher import count_encoded_records
lazy from pressmark.explain.contributions import divide_scores
lazy from pressmark.explain.score_tree import TracedContext, find_term_matches, trace_score
lazy from pressmark.explain.suggestions import suggest_name_searches
lazy from pressmark.search.work_groups import (
    estimate_record_count,
    list_editions,
    load_matching_editions,
    select_first_works,
)


class PageRequest(Struct, frozen=True):
    """Which rows and facets a page shows. The arguments are those of `Catalogue.search`."""

    offset: int
    limit: int
    facets: Sequence[str]
    wide_facets: bool = False
    explain: bool = False
    shares: bool = False
    skip_if: Callable[[Page], bool] | None = None

    def __post_init__(self) -> None:
        if (
            not (isinstance(self.offset, int) and isinstance(self.limit, int))
            or min(self.offset, self.limit) < 0
        ):
            raise InputError(t"The limit and the offset must be whole numbers, from 0 up.")
        for name in self.facets:
            require_facet(name)

    @property
    def stop(self) -> int:
        """How many rows the search must rank."""
        return self.offset + self.limit if self.limit else 0


def search_page(backend: SearchBackend, search: SearchRequest, request: PageRequest) -> Page:
    """Run `search`, and return the page of it that `request` describes."""
    plan = plan_query(backend, search)
    if request.skip_if:
        is_relaxed = plan.is_relaxed or bool(get_needed_fallback(search, plan))
        empty_page = Page(0, [], {}, plan.parsed.query, nearest=is_relaxed, changes=plan.changes)
        if request.skip_if(empty_page):
            return empty_page
    top_k, facets = _get_top_k(search, request.stop), _get_record_facets(search, request.facets)
    # A work's other editions are ordered by their scores, whatever their ranks.
    result = run_plan(backend, search, plan, top_k, facets, is_top_k_only=not search.group)
    return create_page(result, request)


def create_page(result: SearchResult, request: PageRequest) -> Page:
    """Return the page of `result`, which has the matches and facet counts that `search_page` retrieves."""
    plan, counted_results = result.plan, [result]
    total, facet_counts = _count_rows(result, request.facets)
    for name in request.facets if request.wide_facets else ():
        if filter_names := plan.filters.get_names(name):
            wider_plan = replace(plan, filters=plan.filters.omit(filter_names))
            counted_results.append(result.retrieve(0, _get_record_facets(result.request, [name]), wider_plan))
            facet_counts = facet_counts | _count_rows(counted_results[-1], [name])[1]
    page = Page(
        total,
        _list_hits(result, request, request.offset, min(request.stop, total)),
        facet_counts,
        plan.parsed.query,
        plan.parsed.alternative_text,
        plan.is_relaxed,
        bool(plan.parsed.identifiers),
        added_terms=dict(plan.feedback.added_terms),
        unencoded=_count_unencoded(result),
        facets_are_least=_are_counts_lower_bounds(counted_results),
        record_total=result.total_hits,
        changes=plan.changes,
        name_searches=suggest_name_searches(result) if plan.parsed.person else (),
    )
    if request.stop > total:
        _add_closest(page, result, request)
    return page


def _get_top_k(search: SearchRequest, row_count: int) -> int:
    return estimate_record_count(row_count) if search.group else row_count


def _get_record_facets(search: SearchRequest, names: Sequence[str]) -> Sequence[str]:
    """Return those of the facets `names` that retrieval should count, which it does in records."""
    return () if search.group else names


def _count_rows(result: SearchResult, facets: Sequence[str]) -> tuple[int, FacetCounts]:
    if result.request.group:
        return result.backend.works.count_works(result.plan, result.top_docs, facets)
    return result.total_hits, result.top_docs.facet_counts


def _add_closest(page: Page, result: SearchResult, request: PageRequest) -> None:
    """Give `page` the rows that follow all the matches of `result`. A work with a match is not repeated."""
    start, stop = max(request.offset - page.total, 0), request.stop - page.total
    if not (closest := result.find_closest(_get_top_k(result.request, stop))):
        return
    page.closest_total, excluded = _count_rows(closest, ())[0], NO_DOCS
    if result.request.group:
        works = result.backend.works
        matched_works = works.get_work_ids(select_first_works(result, page.total)[1])
        closest, doc_ids = load_matching_editions(closest, matched_works)
        excluded = np.unique(works.get_work_ids(doc_ids))
        page.closest_total -= len(excluded)
    page.closest = _list_hits(closest, request, start, stop, excluded)
    for hit in page.closest:
        hit.rank += page.total


def _list_hits(
    result: SearchResult, request: PageRequest, start: int, stop: int, excluded_works: Array = NO_DOCS
) -> list[Hit]:
    """Return the rows of `result` from the index `start` up to `stop`."""
    if start >= stop:
        return []
    if not result.request.group:
        doc_ids, scores = result.top_docs.get_page(start, stop - start)
        records = result.reader.snapshot.read_records(doc_ids)
        hits = list(map(Hit, records, scores.tolist(), range(start + 1, stop + 1), strict=False))
    else:
        result, doc_ids = select_first_works(result, stop, excluded_works)
        result, editions = list_editions(result, doc_ids := doc_ids[start:])
        scores = result.top_docs.get_scores(doc_ids) if result.ranker.is_ranked else np.ones(len(doc_ids))
        members = iter(result.reader.snapshot.read_records(np.concatenate([NO_DOCS, *editions])))
        rows = zip((list(islice(members, len(row))) for row in editions), scores.tolist(), strict=True)
        hits = [Hit(row[0], score, rank, editions=row) for rank, (row, score) in enumerate(rows, start + 1)]
    if hits:
        _annotate_hits(result, request, hits, doc_ids)
    return hits


def _annotate_hits(result: SearchResult, request: PageRequest, hits: Sequence[Hit], doc_ids: Array) -> None:
    """Add to `hits`, whose records are `doc_ids`, how they match and any requested explanations."""
    if result.plan.optional_words:
        for hit, words in zip(hits, result.find_missing_words(doc_ids), strict=True):
            hit.missing_words = words
    if fused_docs := result.fused_docs:
        for hit, is_dense_only in zip(hits, fused_docs.is_dense_only(doc_ids).tolist(), strict=True):
            hit.by_meaning_alone = is_dense_only
    if request.explain or request.shares:
        term_matches = list(find_term_matches(result, doc_ids))
        if request.shares:
            for hit, shares in zip(hits, divide_scores(result, doc_ids, term_matches)[0], strict=True):
                hit.shares = shares
        if request.explain:
            for hit, doc_id, matches in zip(hits, doc_ids.tolist(), term_matches, strict=True):
                hit.explanation = trace_score(result, TracedContext(result, doc_id, matches), hit.score)


def _are_counts_lower_bounds(results: Sequence[SearchResult]) -> bool:
    """Return whether a filter could bring in nearest neighbours that the facets of `results` do not count."""
    return any(result.fused_docs and result.fused_docs.is_knn_truncated for result in results)


def _count_unencoded(result: SearchResult) -> int:
    """Return how many of the view's records lack vectors that the profile uses."""
    if not result.profile.meaning.weight:
        return 0
    return result.backend.record_count - count_encoded_records(result.reader, result.profile.meaning)
