"""What each page of the kiosk displays, fetched and formatted on the query worker."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from PySide6.QtCore import QCoreApplication

import pressmark
from pressmark_desktop.kiosk import wording
from pressmark_desktop.models.result_page import may_end_in_prefix, to_prefix_query
from pressmark_desktop.models.search_state import SearchState
from pressmark_desktop.text import labels
lazy from pressmark.collection import list_new_arrivals

translate = QCoreApplication.translate

PAGE_SIZE = 10
_MAX_ROW_TITLE_LENGTH = 200
_MAX_ALTERNATIVES = 3
_MAX_EDITIONS = 30
_MAX_EDITION_LINES = 20
_MAX_HEADINGS = 8


@dataclass(frozen=True, slots=True)
class KioskSearch:
    """One page of a reader's search."""

    text: str
    options: Mapping[str, Any] = field(default_factory=dict)
    """The search options that the reader's choice of an alternative has set. It may override `query`."""
    material_type: str = ""
    is_available_only: bool = False
    sort: str = ""
    offset: int = 0
    is_typing: bool = False
    """Whether the last word of `text` may be unfinished."""

    def with_options(self, changes: Mapping[str, Any]) -> Self:
        """Return the first page of the search with the option values in `changes`."""
        return replace(self, options={**self.options, **changes}, offset=0)


class WorkRow(NamedTuple):
    """The lines of one work in a list, and its best edition."""

    record: pressmark.Record
    title: str
    lines: list[str]


class Alternative(NamedTuple):
    """A search that the reader may prefer, with the text of its button."""

    label: str
    search: KioskSearch


class Results(NamedTuple):
    """One page of the works that match `search`, followed by the closest others."""

    search: KioskSearch
    total: int
    rows: list[WorkRow]
    closest_rows: list[WorkRow]
    has_next_page: bool
    notices: list[str]
    """How the search differs from what was typed."""
    alternatives: list[Alternative]
    material_types: list[str]
    has_statuses: bool


class Welcome(NamedTuple):
    """The works on the welcome page, under `heading`."""

    heading: str
    rows: list[WorkRow]


class Work(NamedTuple):
    """The description of a work, with a heading and lines for each edition."""

    title: str
    summary: str
    authors: list[Alternative]
    subjects: list[Alternative]
    editions: list[tuple[str, list[str]]]
    omitted_edition_count: int


def _create_row(editions: Sequence[pressmark.Record], missing_words: Sequence[str] = ()) -> WorkRow:
    """Return the row of the work with `editions`, best first, that lacks the query's `missing_words`."""
    title = labels.format_title(editions[0])
    if len(title) > _MAX_ROW_TITLE_LENGTH:
        title = title[:_MAX_ROW_TITLE_LENGTH].rstrip() + "…"
    missing = translate("kiosk", "Without: {0}").format(", ".join(missing_words)) * bool(missing_words)
    lines = wording.format_byline(editions), wording.format_holdings(editions), missing
    return WorkRow(editions[0], title, list(filter(None, lines)))


def _create_rows(hits: Sequence[pressmark.Hit]) -> list[WorkRow]:
    """Return a row for each of `hits`."""
    return [_create_row(hit.editions or [hit.record], hit.missing_words) for hit in hits]


def fetch_welcome(catalogue: pressmark.Catalogue) -> Welcome:
    """Return the new arrivals of `catalogue`, or its newest publications if no record has a date added."""
    if records := list_new_arrivals(catalogue, limit=PAGE_SIZE):
        return Welcome(translate("kiosk", "New arrivals"), [_create_row([record]) for record in records])
    page = catalogue.search("", sort="-year", facets=(), limit=PAGE_SIZE)
    return Welcome(translate("kiosk", "Recently published"), _create_rows(page.hits))


def fetch_results(search: KioskSearch, catalogue: pressmark.Catalogue) -> Results:
    """Run `search` on `catalogue`, grouped by work. Text that is invalid as a query is searched as words."""
    options = {"query": search.text, "group": "work", "closest": True, **search.options}
    filters = dict(options.get("filters") or {})
    filters |= {"type": [search.material_type]} if search.material_type else {}
    filters |= {"status": ["available"]} if search.is_available_only else {}
    options |= {"filters": filters} | ({"sort": search.sort} if search.sort else {})
    try:
        page = catalogue.search(
            facets=("type", "status"), wide_facets=True, offset=search.offset, limit=PAGE_SIZE, **options
        )
    except pressmark.InputError:
        if options.get("plain"):
            raise
        return fetch_results(search.with_options({"plain": True}), catalogue)
    is_unfinished = not search.options and may_end_in_prefix(SearchState(search.text), page, search.is_typing)
    if is_unfinished and (text := to_prefix_query(search.text, search.is_typing)):
        with suppress(pressmark.InputError):
            if (prefix_page := catalogue.search(text, facets=(), limit=0)).total and not prefix_page.nearest:
                return fetch_results(replace(search, options={"query": text}), catalogue)
    notices = [change.label for change in page.changes]
    alternatives = [
        Alternative(suggestion.label, search.with_options(suggestion.changes))
        for suggestion in page.name_searches
    ]
    alternatives += [
        Alternative(
            translate("kiosk", "Search for “{0}” as typed").format(change.words),
            search.with_options(change.undo),
        )
        for change in page.changes
        if change.replacement
    ]
    if not (page.total or page.closest_total or filters):
        alternatives += [
            Alternative(translate("kiosk", "Search for “{0}”").format(text), KioskSearch(text))
            for text in catalogue.spellings(search.text, plain=True)
        ]
    return Results(
        search=search,
        total=page.total,
        rows=_create_rows(page.hits),
        closest_rows=_create_rows(page.closest),
        has_next_page=search.offset + PAGE_SIZE < page.total + page.closest_total,
        notices=[translate("kiosk", "Nothing has all your words. These come nearest")] * page.nearest
        + notices,
        alternatives=alternatives[:_MAX_ALTERNATIVES],
        material_types=list(page.facets["type"]),
        has_statuses=bool(page.facets["status"]),
    )


def _list_edition_lines(record: pressmark.Record) -> list[str]:
    """Return a line for each copy, holdings statement and link of `record`, and the number left out."""
    lines = [
        *wording.list_copy_lines(record),
        *record.holdings,
        *(translate("kiosk", "Online at {0}").format(link.url) for link in record.links),
    ]
    if (omitted_count := len(lines) - _MAX_EDITION_LINES) > 0:
        lines[_MAX_EDITION_LINES:] = [
            translate("kiosk", "and {0} more: ask at the desk").format(omitted_count)
        ]
    return lines or [translate("kiosk", "Ask at the desk where to find it")]


def create_heading_search(field_name: str, heading: str) -> KioskSearch:
    """Return the search for the records with `heading` in the field `field_name`."""
    return KioskSearch(
        heading.replace(" -- ", " – "), {"query": pressmark.heading_query(field_name, heading)}
    )


def _create_heading_searches(field_name: str, headings: Sequence[str]) -> list[Alternative]:
    """Return a search for each of the first `headings` of the field `field_name`."""
    searches = (create_heading_search(field_name, heading) for heading in headings[:_MAX_HEADINGS])
    return [Alternative(search.text, search) for search in searches]


def fetch_work(record: pressmark.Record, catalogue: pressmark.Catalogue) -> Work:
    """Return the work of `record` with its editions in `catalogue`, that of `record` first."""
    editions = list(dict.fromkeys([record, *catalogue.get_editions(record)]))
    return Work(
        title=labels.join_parts(labels.format_title(record), *record.parallel_title),
        summary=next((edition.abstract[0] for edition in editions if edition.abstract), ""),
        authors=_create_heading_searches("author", record.author),
        subjects=_create_heading_searches("subject", record.subject),
        editions=[
            (wording.format_edition(edition), _list_edition_lines(edition))
            for edition in editions[:_MAX_EDITIONS]
        ],
        omitted_edition_count=max(len(editions) - _MAX_EDITIONS, 0),
    )
