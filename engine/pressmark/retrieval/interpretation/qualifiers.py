"""Recognise a year, edition, series number or format beside a title, and other names of a subject."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pressmark.i18n import tr
from pressmark.query.ast import FacetQuery, PhraseQuery, Query, TermQuery, YearRangeQuery
from pressmark.query.builders import make_disjunction
from pressmark.records.material_types import parse_types
from pressmark.records.numerals import format_roman, parse_roman
from pressmark.records.searched_text import format_edition
from pressmark.retrieval.changes import ChangeKind, QueryChange
from pressmark.retrieval.interpretation.candidate import Interpretation, Qualifier, Word, join_words
from pressmark.retrieval.interpretation.evidence import Evidence
from pressmark.retrieval.wording import MAX_PHRASE_LENGTH, Wording, load_wording, normalize_phrase

_YEAR = re.compile("c?(1[4-9][0-9]{2}|20[0-9]{2})")
_NUMBER = re.compile("([1-9][0-9]{0,4})(?:st|nd|rd|th|d)?")
_MAX_SPAN_LENGTH = 3
_MAX_ROMAN_NUMBER = 39
_MIN_GAIN = 2


def parse_year(text: str) -> YearRangeQuery | None:
    """Return the query for the year of publication that the term `text` could be, or None."""
    match = _YEAR.fullmatch(text)
    return YearRangeQuery(int(match[1]), int(match[1])) if match else None


def _parse_number(text: str, wording: Wording) -> int | None:
    """Return the value of "4", "4th", "four", "fourth" or "iv"."""
    if match := _NUMBER.fullmatch(text):
        return int(match[1])
    number = wording.cardinals.get(text) or wording.ordinals.get(text) or parse_roman(text)
    return number if number and number <= _MAX_ROMAN_NUMBER else None


def _create_volume_query(number: int) -> Query:
    """Return the query for `number` in a series statement, or as the number of a volume in a title."""
    forms = [str(number), *[format_roman(number)] * (number <= _MAX_ROMAN_NUMBER)]
    in_title = (PhraseQuery((caption, form), "title") for caption in ("volume", "vol") for form in forms)
    return make_disjunction((TermQuery(str(number), "series"), *in_title))


def _create_qualifier(
    span: Sequence[Word], kind: ChangeKind, replacement: str, clause: Query, label: str
) -> Qualifier:
    positions = range(span[0].position, span[-1].position + 1)
    return Qualifier(positions, clause, QueryChange(kind, join_words(span), replacement), label)


def _choose_type(evidence: Evidence, name: str) -> str:
    """Return `name`, or its general type if the catalogue does not tell that format from the others."""
    return name if evidence.count_matches([FacetQuery("type", name)])[0] else parse_types(name)[0]


def _parse_span(evidence: Evidence, span: Sequence[Word], wording: Wording) -> Qualifier | None:
    """Return the qualifier that all of `span` expresses, or None."""
    first, last = span[0].text, span[-1].text
    clause: Query
    if name := wording.formats.get(join_words(span)):
        # Every book would pass for "large print" in a catalogue that records no such format.
        name = name if parse_types(name)[0] == "Book" else _choose_type(evidence, name)
        return _create_qualifier(
            span, ChangeKind.FORMAT, name, FacetQuery("type", name), tr(t"the format {name}")
        )
    if (year := parse_year(last)) and (len(span) == 1 or join_words(span[:-1]) in wording.year_captions):
        label = tr(t"{year.first} as its year of publication")
        return _create_qualifier(span, ChangeKind.YEAR, str(year.first), year, label)
    for caption, numeral in ((first, last), (last, first)) if len(span) == 2 else ():
        if caption in wording.edition_captions and (number := _parse_number(numeral, wording)):
            edition = format_edition(number)
            clause, label = (
                PhraseQuery(tuple(edition.split()), "publisher"),
                tr(t"“{edition}” as its edition"),
            )
            return _create_qualifier(span, ChangeKind.EDITION, str(number), clause, label)
        is_in_order = caption == first or numeral in wording.ordinals
        if caption in wording.volume_captions and is_in_order and (number := _parse_number(numeral, wording)):
            clause, label = _create_volume_query(number), tr(t"number {number} in its series or set")
            return _create_qualifier(span, ChangeKind.SERIES_NUMBER, str(number), clause, label)
    return None


def _peel_qualifiers(evidence: Evidence, words: Sequence[Word], wording: Wording) -> Iterator[Qualifier]:
    """Yield qualifiers of different kinds from the end of `words` and from its start, leaving one word."""
    kinds: set[ChangeKind] = set()
    while True:
        lengths = range(min(_MAX_SPAN_LENGTH, len(words) - 1), 0, -1)
        for span in (*(words[-length:] for length in lengths), *(words[:length] for length in lengths)):
            qualifier = _parse_span(evidence, span, wording)
            if (
                qualifier
                and qualifier.change.kind not in kinds
                and not any(word.is_verbatim for word in span)
            ):
                break
        else:
            return
        words = [word for word in words if word not in span]
        kinds.add(qualifier.change.kind)
        yield qualifier


def add_qualifiers(evidence: Evidence, source: Interpretation, count: int) -> Interpretation:
    """Return `source`, which has `count` matches, with the qualifiers at its ends.

    They are accepted if the other words are then a title, or if they at least double the matches. Without
    any match they are kept, since another word may be at fault.
    """
    wording, terms, chain = load_wording(), join_words(source.words).split(), [source]
    if wording.qualifier_terms.isdisjoint(terms) and not any(map(_YEAR.fullmatch, terms)):
        return source
    for qualifier in _peel_qualifiers(evidence, source.words, wording):
        chain.append(replace(source, qualifiers=(*chain[-1].qualifiers, qualifier)))
    if len(chain) == 1:
        return source
    if known_item := evidence.find_known_item(chain):
        return known_item
    if all(word.is_stop_word for word in chain[-1].title_words):
        return source
    return chain[-1] if evidence.count_records(chain[-1]) >= _MIN_GAIN * count else source


def add_other_names(evidence: Evidence, source: Interpretation) -> Interpretation:
    """Return `source` with the heading and other names of a subject such as "World War 2", if it has one."""
    wording, words = load_wording(), source.words
    for start in [index for index, word in enumerate(words) if word.text.split()[0] in wording.name_starts]:
        for stop in range(min(start + MAX_PHRASE_LENGTH, len(words)), start, -1):
            span = words[start:stop]
            if (heading := wording.names.get(join_words(span))) and not any(
                word.is_verbatim for word in span
            ):
                names = [name for name, target in wording.names.items() if target == heading]
                phrases = [PhraseQuery(tuple(name.split())) for name in (normalize_phrase(heading), *names)]
                counts = dict(zip(phrases, evidence.count_matches(phrases), strict=True))
                if used := [phrase for phrase in phrases if counts[phrase]]:
                    label = tr(t"“{heading}” or another name for it")
                    qualifier = _create_qualifier(
                        span, ChangeKind.NAME, heading, make_disjunction(used), label
                    )
                    return replace(source, qualifiers=(*source.qualifiers, qualifier))
    return source
