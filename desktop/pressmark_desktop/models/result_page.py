"""A page of search results, prepared on the query worker so that the UI thread only paints it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import pressmark
from pressmark_desktop.models.result_row import ResultRow, build_closest_row, build_row
from pressmark_desktop.models.search_state import RecordKey, SearchState, get_record_key
from pressmark_desktop.text import labels
lazy from pressmark.collection import read_notebook

PAGE_SIZE = 20
BLOCK_SIZE = 100
"""Rows fetched per request while scrolling. At a large offset, seeking costs more than reading the rows."""
MAX_CLOSEST_ROWS = 100
_BASELINE_DEPTH = 200
_IDENTIFIER_PATTERN = re.compile("[A-Z]{0,3}[0-9][0-9-]{6,}[0-9A-Z]", re.IGNORECASE)


class FacetValue(NamedTuple):
    """One value of a facet, with its display label and record count."""

    value: str
    label: str
    record_count: int
    is_lower_bound: bool = False
    """Whether selecting the value may find more records, as in dense retrieval."""


class RowBlock(NamedTuple):
    """Consecutive rows, and the number of all rows as far as the search has counted them."""

    rows: list[ResultRow]
    row_count: int


class BaselineRanking:
    """The ranking of `search` before a weight or parameter was changed, fetched on first use."""

    def __init__(self, search: SearchState, is_grouped: bool) -> None:
        self.search, self.is_grouped = search, is_grouped
        self._ranks: dict[RecordKey, int] | None = None

    def get_rank_change(self, catalogue: pressmark.Catalogue, hit: pressmark.Hit) -> tuple[int, bool]:
        """Return the ranks that `hit` has gained, and whether that is only a lower bound."""
        if self._ranks is None:
            request = _create_list_request(self.search, self.is_grouped)
            self._ranks = {
                get_record_key(record): baseline_hit.rank
                for baseline_hit in catalogue.search(request, facets=(), limit=_BASELINE_DEPTH).hits
                for record in baseline_hit.editions or (baseline_hit.record,)
            }
        if (rank := self._ranks.get(get_record_key(hit.record))) is not None:
            return rank - hit.rank, False
        return max(max(self._ranks.values(), default=0) + 1 - hit.rank, 0), True


@dataclass(frozen=True, slots=True)
class ResultPage:
    """The first page of a search, with everything that the views display."""

    search: SearchState
    """The search as executed: set references are expanded, and the last term may have become a prefix."""
    is_grouped: bool
    page: pressmark.Page
    rows: list[ResultRow]
    row_count: int
    """The matches, and the closest others if the first page reaches them."""
    line_count: int
    """The lines of text in each row: 3, or 4 if some have both holdings and context."""
    description: str
    facets: dict[str, list[FacetValue]]
    baseline: BaselineRanking
    max_positive_score: float
    """The score that fills a result's bar."""
    interpreted_text: str
    """The query that was run, as text, if the planner changed what was typed."""
    list_hits: Sequence[pressmark.Hit] = ()
    """All the hits, if `search.is_in_list_order`."""
    is_closest_pending: bool = False
    """Whether the page has room for the closest others, which `add_closest_rows` has yet to find."""

    @property
    def record_count(self) -> int:
        """The number of matching records, whether or not the rows are grouped."""
        return self.page.record_total

    @property
    def barcode(self) -> str:
        """The text that may be the barcode of a copy in the result, or ""."""
        return _get_barcode(self.search)

    @property
    def storable_search(self) -> SearchState:
        """The search with its feedback terms in place of the records that they came from."""
        terms = dict(self.page.added_terms) if self.search.relevant else self.search.added_terms
        return replace(
            self.search, relevant=(), added_terms=terms, meaning=None, interpreted_text=self.interpreted_text
        )

    def create_list_request(self) -> pressmark.SearchRequest:
        """Return the request that ranks as the list does. Call it off the UI thread."""
        return _create_list_request(self.search, self.is_grouped)

    @property
    def is_provisional(self) -> bool:
        """Whether these are the lexical results of a search whose dense results will follow."""
        return self.search == self.search.without_dense_retrieval()

    @property
    def is_identifier_lookup(self) -> bool:
        """Whether the query is an identifier, or looks like one although no record has it."""
        return self.page.identified or bool(_IDENTIFIER_PATTERN.fullmatch(self.search.text.strip()))

    def matches_request(self, search: SearchState, facets: Sequence[str], is_grouped: bool) -> bool:
        """Return whether this page can be reused for `search` with `facets` and `is_grouped`."""
        return (
            search.text.strip() == self.search.text.strip()
            and search.options == self.search.options
            and set(facets) == set(self.facets)
            and is_grouped == self.is_grouped
        )


def _create_list_request(
    search: SearchState, is_grouped: bool, *, closest: bool = True
) -> pressmark.SearchRequest:
    """Return the request of `search` with the `closest` others and, if `is_grouped`, one row per work."""
    options: dict[str, Any] = search.options | {"closest": closest, "group": "work" if is_grouped else None}
    return pressmark.SearchRequest.create(search.text, **options)


def fetch_first_page(
    catalogue: pressmark.Catalogue,
    requested: SearchState,
    facets: Sequence[str] = (),
    previous: ResultPage | None = None,
    *,
    is_typing: bool = False,
    is_grouped: bool = False,
    defer_closest: bool = False,
) -> ResultPage:
    """Run `requested` on `catalogue` and return its first page, with counts for `facets`.

    `previous` is the page that this one replaces. If the last term matches nothing as typed, it is retried as
    a prefix; with `is_typing`, a last term of one or two letters is dropped instead. With `defer_closest`, a
    page that has matches leaves the closest others, which take several times as long, to `add_closest_rows`.
    """

    def run_search(
        search: SearchState, skip_if: Callable[[pressmark.Page], bool] | None = None
    ) -> pressmark.Page:
        if is_typing and previous and previous.matches_request(search, facets, is_grouped):
            return previous.page  # For example, after a trailing space.
        request = _create_list_request(search, is_grouped, closest=not defer_closest)
        limit = len(search.within or ()) if search.is_in_list_order else PAGE_SIZE
        return catalogue.search(
            request, facets=facets, wide_facets=True, shares=True, limit=limit, skip_if=skip_if
        )

    @cache
    def run_prefix_search() -> tuple[SearchState, pressmark.Page] | None:
        if text := to_prefix_query(requested.text, is_typing):
            prefix_search = replace(requested, text=text)
            # The user did not type this query, so its errors are not shown.
            with suppress(pressmark.InputError):
                if (prefix_page := run_search(prefix_search)).total and not prefix_page.nearest:
                    return prefix_search, prefix_page
        return None

    # The closest records of an unfinished word take longest to find, and would only be discarded.
    search, page = (
        requested,
        run_search(
            requested,
            lambda planned: (
                _is_last_word_doubtful(requested, planned, is_typing) and bool(run_prefix_search())
            ),
        ),
    )
    if may_end_in_prefix(search, page, is_typing):
        search, page = run_prefix_search() or (search, page)
    baseline = previous.baseline if previous else None
    if (
        baseline is None
        or search == search.without_tuning()
        or baseline.search.without_tuning() != search.without_tuning()
        or baseline.is_grouped != is_grouped
    ):
        baseline = BaselineRanking(search, is_grouped)
    facet_values = {
        facet: [
            FacetValue(value, labels.format_facet_value(facet, value), record_count, page.facets_are_least)
            for value, record_count in counts.items()
        ]
        for facet, counts in page.facets.items()
    }
    list_hits = _sort_in_list_order(page.hits, search) if search.is_in_list_order else ()
    first_page = replace(page, hits=list_hits[:PAGE_SIZE]) if list_hits else page
    rows, row_count = _build_block(catalogue, search, first_page, baseline, PAGE_SIZE)
    is_closest_pending = defer_closest and page.total < PAGE_SIZE
    result = ResultPage(
        search,
        is_grouped,
        page,
        rows,
        row_count,
        # The context of the closest others names the words that they lack.
        line_count=3
        + any(row.byline.text and row.holdings and (row.context.text or is_closest_pending) for row in rows),
        description=_describe_query(page),
        facets=facet_values,
        baseline=baseline,
        max_positive_score=max((row.positive_score for row in rows), default=0),
        interpreted_text=pressmark.query_text(page.query) if page.changes and not page.nearest else "",
        list_hits=list_hits,
        is_closest_pending=is_closest_pending,
    )
    return add_closest_rows(catalogue, result) if is_closest_pending and not page.total else result


def add_closest_rows(catalogue: pressmark.Catalogue, result: ResultPage) -> ResultPage:
    """Return `result` with as many of the closest others as its page has room for."""
    total = result.page.total
    remainder = catalogue.search(
        result.create_list_request(), facets=(), shares=True, limit=PAGE_SIZE - total, offset=total
    )
    rows, row_count = _build_block(catalogue, result.search, remainder, result.baseline, PAGE_SIZE)
    return replace(
        result,
        page=replace(result.page, closest=remainder.closest, closest_total=remainder.closest_total),
        rows=result.rows[:total] + rows,
        row_count=row_count,
        is_closest_pending=False,
    )


def _sort_in_list_order(hits: Sequence[pressmark.Hit], search: SearchState) -> list[pressmark.Hit]:
    """Return `hits` ranked in the order of `search.within`."""
    by_key = {get_record_key(hit.record): hit for hit in hits}
    ordered = (by_key[key] for key in search.within or () if key in by_key)
    return [replace(hit, rank=rank) for rank, hit in enumerate(ordered, 1)]


def _describe_query(page: pressmark.Page) -> str:
    """Return how the query of `page` was interpreted."""
    description = pressmark.describe(page.query)
    return labels.describe_relaxed_query(description) if page.nearest else description


def fetch_block(catalogue: pressmark.Catalogue, result: ResultPage, block_index: int) -> RowBlock:
    """Return block `block_index` of the rows of the search behind `result`."""
    offset = block_index * BLOCK_SIZE
    if result.list_hits:
        page = replace(result.page, hits=list(result.list_hits[offset : offset + BLOCK_SIZE]))
    else:
        request = result.create_list_request()
        page = catalogue.search(request, facets=(), shares=True, limit=BLOCK_SIZE, offset=offset)
    return _build_block(catalogue, result.search, page, result.baseline, offset + BLOCK_SIZE)


def may_end_in_prefix(search: SearchState, page: pressmark.Page, is_typing: bool) -> bool:
    """Return whether `page` suggests that the last word of `search` is unfinished."""
    return not (page.total or search.verbatim) or _is_last_word_doubtful(search, page, is_typing)


def _is_last_word_doubtful(search: SearchState, page: pressmark.Page, is_typing: bool) -> bool:
    """Return whether the planner found no record with every word, or replaced or omitted the last one.

    A completion by the planner stands once submitted.
    """
    if search.verbatim:
        return False
    text = search.text.casefold()
    return page.nearest or any(
        change.kind in ("spelling", "omission")
        and text.endswith(change.words)
        and (is_typing or not change.replacement.startswith(change.words))
        for change in page.changes
    )


def to_prefix_query(text: str, is_typing: bool) -> str | None:
    """Return `text` with its last term as a prefix, or None if it cannot be one.

    With `is_typing`, a last term of one or two letters is dropped, because it matches too many terms.
    """
    if is_typing and (match := re.fullmatch(r"(.*\S) +[a-z]{1,2}", text, re.IGNORECASE)):
        return match[1]
    return f"{text}*" if len(text) > 1 and text[-2:].isalpha() else None


def _get_barcode(search: SearchState) -> str:
    """Return the text of `search` without any `barcode:` prefix."""
    return search.text.strip().casefold().removeprefix("barcode:")


def _build_block(
    catalogue: pressmark.Catalogue,
    search: SearchState,
    page: pressmark.Page,
    baseline: BaselineRanking,
    end_index: int,
) -> RowBlock:
    """Return the rows of `page`, which ends before row `end_index`, with rank changes against `baseline`."""
    notebook = read_notebook(catalogue.path) if search.list_name else None
    notes = notebook.get_notes(search.list_name) if notebook and search.list_name in notebook.lists else {}
    rows = [
        build_row(hit, _get_barcode(search), notes.get(get_record_key(hit.record), "")) for hit in page.hits
    ]
    for index, row in enumerate(rows if search != baseline.search else ()):
        rank_change, is_lower_bound = baseline.get_rank_change(catalogue, row.hit)
        rows[index] = replace(row, rank_change=rank_change, is_change_lower_bound=is_lower_bound)
    closest_count = page.closest_total
    if page.total == end_index:  # Only a page that reaches past the matches counts the closest others.
        request = _create_list_request(search, baseline.is_grouped)
        closest_count = catalogue.search(request, facets=(), limit=1, offset=page.total).closest_total
    rows += map(build_closest_row, page.closest)
    return RowBlock(rows, page.total + min(closest_count, MAX_CLOSEST_ROWS))
