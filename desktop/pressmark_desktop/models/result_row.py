"""The display lines of one result, prepared on the query worker so that the UI thread only paints them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QCoreApplication, QLocale

import pressmark
from pressmark_desktop.text import labels
from pressmark_desktop.text.availability import CopySummary, describe_copy, summarize_copies
from pressmark_desktop.text.highlights import (
    HighlightedText,
    TermColors,
    extract_snippet,
    get_term_colors,
    highlight_terms,
    remove_stop_words,
)
lazy from pressmark.analysis import snippet

translate = QCoreApplication.translate

_MAX_FORMATS = 3
_LIFE_DATES = re.compile(r", [0-9]{4}\??-(?:[0-9]{4}\??)?$")


@dataclass(frozen=True, slots=True)
class ResultRow:
    """A hit with its display lines."""

    hit: pressmark.Hit
    title: HighlightedText
    byline: HighlightedText
    availability: CopySummary
    holdings: str
    """The availability, shelf mark and location."""
    context: HighlightedText
    """What the reader must know of the match: missing words, a snippet, the parallel title."""
    filler: str = ""
    """The publisher or subject, for a line that would otherwise be empty."""
    is_edition: bool = False
    """Whether this is one record below the row of its work."""
    rank_change: int = 0
    """Ranks gained since a weight or parameter was changed."""
    is_change_lower_bound: bool = False
    """Whether the record came from below the baseline's depth, so that `rank_change` is a lower bound."""

    @property
    def records(self) -> Sequence[pressmark.Record]:
        """The records that the row stands for, the displayed one first."""
        return self.hit.editions or (self.hit.record,)

    @property
    def is_group(self) -> bool:
        """Whether the row stands for several records, and so can be expanded."""
        return len(self.hit.editions) > 1

    @property
    def positive_score(self) -> float:
        """The sum of the hit's positive score contributions."""
        return sum(max(contribution.value, 0) for contribution in self.hit.shares)


class _MatchLines(NamedTuple):
    """The parts of a row that depend only on its record and the matched terms."""

    title: HighlightedText
    byline: HighlightedText
    snippet: HighlightedText | None


def find_scanned_copy(record: pressmark.Record, barcode: str) -> pressmark.Copy | None:
    """Return the copy of `record` that has `barcode`, ignoring case and punctuation, or None."""

    def normalize(text: str) -> str:
        return re.sub(r"[\W_]", "", text.casefold())

    key = normalize(barcode)
    return next((copy for copy in record.copies if key and normalize(copy.barcode) == key), None)


def build_row(hit: pressmark.Hit, barcode: str = "", list_note: str = "") -> ResultRow:
    """Return the row of `hit` with `list_note`. If a copy has `barcode`, it describes that copy alone."""
    record, records = hit.record, hit.editions or (hit.record,)
    byline = labels.join_parts(
        _format_author(record),
        _format_years(hit),
        _format_formats(records),
        _format_language(record),
        record.edition * (len(records) == 1),
        _format_series(record),
    )
    # The closest others are ranked with feedback terms, which the reader never typed.
    shares = [share for share in hit.shares if not (share.added and hit.missing_words)]
    title, byline_line, match_snippet = _format_match(record, byline, tuple(get_term_colors(shares).items()))
    if copy := find_scanned_copy(record, barcode):
        text = labels.join_parts(translate("result_row", "Scanned copy"), describe_copy(copy))
        availability = CopySummary(text, copy.availability, copy)
    else:
        copies = [copy for edition_record in records for copy in edition_record.copies]
        availability = summarize_copies(copies, is_online=hit.is_online)
    notes = labels.join_parts(
        labels.get_staff_only_label() * (record.access == "staff"),
        translate("result_row", "Note: {0}").format(" ".join(list_note.split())) if list_note else "",
        labels.format_missing_words(hit.missing_words),
        labels.get_dense_only_label() * hit.by_meaning_alone,
        *(snippet(text, (), width=40) for text in record.parallel_title[: not match_snippet]),
    )
    context = (
        match_snippet.with_prefix(notes + " · " * bool(notes)) if match_snippet else HighlightedText(notes)
    )
    holdings = labels.join_parts(availability.text, *_get_shelf_parts(records, availability.copy))
    filler = "".join(record.publisher[:1] or record.subject[:1])
    return ResultRow(hit, title, byline_line, availability, holdings, context, filler)


def build_closest_row(hit: pressmark.Hit) -> ResultRow:
    """Return the row of `hit` without its score, which is on another scale than that of the matches."""
    return replace(build_row(hit), hit=replace(hit, shares=()))


def build_edition_rows(work: ResultRow) -> list[ResultRow]:
    """Return a row for each record of `work`, whose byline says what tells the editions apart."""
    rows = []
    for record in work.records:
        hit = replace(work.hit, record=record, editions=(), shares=(), missing_words=())
        row = build_row(hit)
        byline = labels.join_parts(
            labels.format_year(record), _format_formats([record]), record.edition, *record.publisher[:1]
        )
        identity = labels.join_parts(record.source, record.id)
        rows.append(
            replace(row, byline=HighlightedText(byline), filler=record.extent or identity, is_edition=True)
        )
    return rows


def _format_author(record: pressmark.Record) -> str:
    """Return the first author of `record` without life dates, truncated to leave room for the year."""
    return snippet(_LIFE_DATES.sub("", "".join(record.author[:1])), (), width=44)


def _format_formats(records: Sequence[pressmark.Record]) -> str:
    """Return the distinct most specific formats of `records`."""
    formats = [*dict.fromkeys(record.type[-1] for record in records if record.type)]
    return ", ".join(formats[:_MAX_FORMATS]) + "…" * (len(formats) > _MAX_FORMATS)


@lru_cache(1)
def _get_unremarkable_languages(user_language: QLocale.Language) -> tuple[str, ...]:
    """Return the MARC codes of `user_language`, of an undetermined one and of none."""
    user_code = QLocale.languageToCode(user_language, QLocale.LanguageCodeType.ISO639Part2B)
    return "eng" if user_code == "C" else user_code, "und", "zxx"


def _format_language(record: pressmark.Record) -> str:
    """Return the main language of `record` unless it is the user's, since a translation is another work."""
    unremarkable_codes = _get_unremarkable_languages(QLocale().language())
    return "".join(
        pressmark.language_name(code) for code in record.language[:1] if code not in unremarkable_codes
    )


def _format_years(hit: pressmark.Hit) -> str:
    """Return the date of a single record, or the span of the first years of a work's records."""
    years = {record.years[0] for record in hit.editions if record.years}
    if len(years) > 1:
        return labels.format_range((min(years), max(years)))
    return labels.format_year(next((record for record in hit.editions if record.year), hit.record))


def _format_series(record: pressmark.Record) -> str:
    """Return the first numbered series of `record` with its number, unless its title has that."""
    numbers = record.series_numbers[:1]
    return "".join(f"{name} ; {number}" for name, number in numbers if f"({name}" not in record.title)


def _get_shelf_parts(records: Sequence[pressmark.Record], copy: pressmark.Copy | None) -> Sequence[str]:
    """Return the shelf mark, location and collection of `copy`, or else of the first of `records` with any.

    The shelf mark is first, so that a narrow list elides the location instead.
    """
    if copy:
        owner = next(record for record in records if copy in record.copies)
        has_one_mark = len(owner.call_number) == 1  # Otherwise it may be that of another copy.
        shelf_mark = copy.call_number or (owner.call_number[0] if has_one_mark else "")
        return shelf_mark, copy.volume, copy.location, copy.collection
    parts = ((*record.call_number[:1], *record.location[:1], *record.collection[:1]) for record in records)
    return next(filter(None, parts), ())


@lru_cache(maxsize=128)
def _format_match(
    record: pressmark.Record, byline_text: str, term_colors: tuple[tuple[str, int], ...]
) -> _MatchLines:
    """Highlight each (term, color index) of `term_colors`, with a snippet for any that the two lines lack.

    Cached, because dragging a weight returns the same records repeatedly.
    """
    colors = dict(term_colors)
    title = highlight_terms(labels.format_title(record), colors)
    byline = highlight_terms(byline_text, colors)
    hidden_terms = _remove_highlighted(remove_stop_words(colors), title, byline)
    # The span of "Moby-Dick" hides those of its parts, so check the remaining terms separately.
    hidden_terms = _remove_highlighted(
        hidden_terms, *(highlight_terms(line.text, hidden_terms) for line in (title, byline))
    )
    for field in pressmark.TEXT_FIELDS if hidden_terms else ():
        if field_snippet := extract_snippet(record, field, hidden_terms, width=70):
            # The publisher field also searches the place, year and edition.
            label = (
                translate("result_row", "Published") if field == "publisher" else labels.format_field(field)
            )
            prefix = f"{label}: "
            return _MatchLines(title, byline, highlight_terms(field_snippet.text, colors).with_prefix(prefix))
    return _MatchLines(title, byline, None)


def _remove_highlighted(colors: TermColors, *lines: HighlightedText) -> TermColors:
    """Return the entries of `colors` whose color is not highlighted in any of `lines`."""
    seen = {color for line in lines for _, _, color in line.spans}
    return {form: color for form, color in colors.items() if color not in seen}
