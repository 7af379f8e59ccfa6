"""Everything displayed about the selected record, fetched in one request on the query worker."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pressmark
from pressmark_desktop.models.result_page import ResultPage
from pressmark_desktop.text.highlights import (
    HighlightedText,
    TermColors,
    extract_snippet,
    get_term_colors,
    highlight_terms,
)
lazy from pressmark.records import get_searched_text


class ScorePart(NamedTuple):
    """One term's score contribution or, with `field`, one field's portion of it."""

    contribution: pressmark.Share
    field: pressmark.FieldShare | None = None


@dataclass(frozen=True, slots=True)
class RecordDetails:
    """A record's explanation, MARC fields and highlights. For two records, also the comparison."""

    explanation: pressmark.Account
    marc: list[pressmark.MarcLine] | None
    languages: list[str]
    highlights: dict[str, HighlightedText]
    """The highlighted form of each record or MARC value that has a matched term."""
    snippets: dict[tuple[int, str], HighlightedText]
    """Keyed by (color index, field)."""
    comparison: pressmark.Comparison | None = None
    behind: RecordDetails | None = None

    def get_highlighted(self, text: str, part: ScorePart | None = None) -> HighlightedText:
        """Return `text` with its highlights; with `part`, only those of that part's term."""
        spans = self.highlights.get(text, HighlightedText(text)).spans
        return HighlightedText(
            text, tuple(span for span in spans if part is None or span[2] == part.contribution.place)
        )


def fetch_details(
    catalogue: pressmark.Catalogue, result: ResultPage, records: Sequence[pressmark.Record]
) -> RecordDetails:
    """Explain one or two `records` as in `result`. For two, the lower-ranked is `behind`."""
    if len(records) == 1:
        return _build_details(catalogue, catalogue.explain(result.create_list_request(), records[0]))
    comparison = catalogue.compare(result.create_list_request(), records[0], records[1])
    ahead, behind = (
        _build_details(catalogue, explanation) for explanation in (comparison.ahead, comparison.behind)
    )
    return replace(ahead, comparison=comparison, behind=behind)


def _build_details(catalogue: pressmark.Catalogue, explanation: pressmark.Account) -> RecordDetails:
    """Return the details of the record that `explanation` is about."""
    record = explanation.record
    marc = catalogue.marc(record)
    fields = (field for field in pressmark.TEXT_FIELDS if field != "fulltext")
    values = [value for field in fields for value in get_searched_text(record, field)]
    values += [text for line in marc or () for _, text in line.subfields]
    snippets = {
        (contribution.place, field.field): snippet
        for contribution in explanation.shares
        for field in contribution.fields
        if (snippet := extract_snippet(record, field.field, get_term_colors([contribution]), width=160))
    }
    languages = [pressmark.language_name(code) for code in record.language]
    return RecordDetails(
        explanation, marc, languages, _highlight_values(values, get_term_colors(explanation.shares)), snippets
    )


def _highlight_values(values: Sequence[str], colors: TermColors) -> dict[str, HighlightedText]:
    """Return the highlighted form of each of `values` that has a term of `colors`."""
    return {value: highlighted for value in values if (highlighted := highlight_terms(value, colors)).spans}
