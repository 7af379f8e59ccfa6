"""What a list's entry asks for, from a parsed record or from a citation in no particular style."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from typing import NamedTuple

from rapidfuzz import fuzz, process

from pressmark.analysis.folding import fold_text
from pressmark.analysis.stop_words import STOP_WORDS
from pressmark.collection.identifiers import find_isbns, list_oclc_numbers
from pressmark.collection.similarity import (
    Title,
    find_part_numbers,
    parse_title,
    split_name,
    split_words,
)
from pressmark.query.ast import CompoundQuery, Query, TermQuery
from pressmark.query.builders import build_term_queries, make_conjunction, make_disjunction
from pressmark.records.record import Record

_MAX_CITATION_LENGTH = 1_000
_MAX_FRAGMENTS = 24
_MAX_TITLE_FRAGMENTS = 5
_MAX_QUERY_WORDS = 8
_MAX_AUTHORS = 3
_CACHE_SIZE = 1_000
_MIN_SPAN_RATIO = 70
_PREFILTER_LENGTH = 60
_MIN_PREFILTER_RATIO = 70

_DOI = re.compile(r"\b10\.[0-9]{4,}(?:\.[0-9]+)*/\S+")
_ISSN = re.compile(r"\bISSN:? *([0-9]{4}-?[0-9]{3}[0-9X])\b|^([0-9]{4}-[0-9]{3}[0-9X])$", re.IGNORECASE)
_NOISE = re.compile(
    r"^\s*(?:\[[0-9]+\]|[0-9]{1,3}[.)]|[-*•])\s+|https?://\S+|\b(?:doi|isbn(?:-1[03])?|issn)\b:?",
    re.IGNORECASE,
)
_SERIES_STATEMENT = re.compile(r"\([^()#]*#[0-9][^()]*\)")
_FRAGMENT_END = re.compile(r"[.,?!]+(?=[\s\"”’']|$)|[\t|\"“”()\[\]*_]| [-–—/] | by |(?<!\w)['‘]|['’](?!\w)")
_MAIN_TITLE_END = re.compile(r"(?<=.)[:;(\r\n]")
_TITLE_CONTINUATION = re.compile(r", [^.()]{0,100}\b(?:and|&) other\b", re.IGNORECASE)
_NUMBERED_PART = re.compile(r" [-–—] \w+\.? [0-9]{1,3}\b")
_SENTENCE_END = re.compile(r"[.?!\t|\"“”()\[\]*_]| [-–—/] ")
_LIFE_DATES = re.compile(r"(?:, | \()[0-9]{4}\??[-–](?:[0-9]{4})?(?![0-9])")
_YEAR = re.compile(r"1[5-9][0-9]{2}|20[0-9]{2}")
_EDITION = re.compile(r"\b(?:[0-9]{1,2}(?:st|n?d|rd|th)|first|second|third|fourth|fifth) ed", re.IGNORECASE)


class Description(NamedTuple):
    """A title, with the words that name each author, and what tells editions apart."""

    title: Title
    authors: Sequence[Sequence[str]]
    year: int | None
    edition: str
    types: tuple[str, ...] = ()
    language: str = ""
    leading_words: Sequence[str] = ()
    """Those that only commas separate from a citation's title: names, or else the start of the title."""


def _split_compound(query: Query) -> Query:
    """Return a hyphenated word as its catenated form or its parts, each of which can be respelled."""
    if not isinstance(query, CompoundQuery):
        return query
    parts = make_conjunction([TermQuery(part, query.field) for part in query.parts])
    return make_disjunction([TermQuery(query.catenated, query.field), parts])


@lru_cache(_CACHE_SIZE)
def _build_word_queries(text: str, field: str) -> list[Query]:
    """Return queries for the first distinct words of `text`, without stop words unless it has no others."""
    queries = list(dict.fromkeys(build_term_queries(text, field)))
    content = [
        query
        for query in queries
        if not isinstance(query, TermQuery) or (len(query.term) > 1 and query.term not in STOP_WORDS)
    ]
    return list(map(_split_compound, (content or queries)[:_MAX_QUERY_WORDS]))


@dataclass(frozen=True)
class RecordReference:
    """An entry whose fields are known."""

    record: Record
    problem = ""

    @property
    def identifiers(self) -> list[tuple[str, str]]:
        """Pairs of a field and a value. An ISSN identifies only a serial, not its articles or monographs."""
        record = self.record
        is_serial = not (record.isbn or record.host) and record.type[:1] in ((), ("Serial",))
        values = {"isbn": record.isbn, "doi": record.doi, "number": list_oclc_numbers(record)}
        values["issn"] = record.issn if is_serial else ()
        return [(field, value) for field, field_values in values.items() for value in field_values]

    @cached_property
    def _description(self) -> Description:
        record = self.record
        names = map(split_name, record.author[:_MAX_AUTHORS])
        return Description(
            parse_title(record.title, record.nonfiling),
            [[*forenames, surname] if surname else forenames for surname, forenames in names],
            record.years[0] if record.years else None,
            record.edition,
            record.type,
            record.language[0] if record.language else "",
        )

    @cached_property
    def folded_text(self) -> str:
        """The text that has the title."""
        return fold_text(self.record.title[:_MAX_CITATION_LENGTH])

    @property
    def title_keys(self) -> Sequence[str]:
        """The key of the main title."""
        return [self._description.title.main_key]

    def describe(self, held: Title) -> Description | None:
        """Return the description to compare with a record titled `held`, or None if there is no title."""
        return self._description if self.record.title else None

    def build_queries(self) -> list[Query]:
        """Return any query for the likely records, despite a misspelling in the title or in the author."""
        main_title = _MAIN_TITLE_END.split(self.record.title, maxsplit=1)[0]
        if not (title_words := _build_word_queries(main_title, "title")):
            return []
        clauses = [make_conjunction(title_words)]
        for name in self.record.author[:1]:
            surname, others = split_name(name)
            author_words = _build_word_queries(surname or " ".join(others), "author")
            # A title of one word has no other word to go by if that is misspelt.
            required = [make_disjunction(title_words)] if len(title_words) > 1 else []
            clauses += [make_conjunction([*author_words, *required])] if author_words else []
        return [make_disjunction(clauses)]


class CitationReference:
    """An entry of free text. Any run of its punctuated fragments may be the title."""

    def __init__(self, text: str) -> None:
        text = text[:_MAX_CITATION_LENGTH].strip()
        self.identifiers = [("doi", doi) for doi in _DOI.findall(text)]
        self.identifiers += [("issn", "".join(groups)) for groups in _ISSN.findall(text)]
        text = _SERIES_STATEMENT.sub(".", text)
        text = _NOISE.sub(" ", _ISSN.sub(" ", _DOI.sub(" ", text)))
        isbns = find_isbns(text)
        self.identifiers += [("isbn", isbn.number) for isbn in isbns if isbn.number]
        self.problem = isbns[0].problem if isbns and all(isbn.problem for isbn in isbns) else ""
        """What is wrong with the only ISBNs that the text has."""
        for isbn in isbns:
            text = text.replace(isbn.text, ". ")
        self._text, self.folded_text, start = text, fold_text(text), 0
        self._fragments: list[tuple[int, int]] = []
        for end, next_start in (*(match.span() for match in _FRAGMENT_END.finditer(text)), (len(text), 0)):
            if any(map(str.isalnum, text[start:end])) and len(self._fragments) < _MAX_FRAGMENTS:
                self._fragments.append((start, end))
            start = next_start

    def _may_be_title(self, first: int, stop: int) -> bool:
        """Return False for fragments in parentheses, such as a series, or among a list of titles."""
        before, after = self._text[: self._fragments[first][0]], self._text[self._fragments[stop - 1][1] :]
        return not (
            before.count("(") > before.count(")")
            or before.endswith(" / ")
            or _TITLE_CONTINUATION.match(after)
        )

    @cached_property
    def _spans(self) -> tuple[list[tuple[int, int]], list[str]]:
        """The offsets of each possible title, shortest first, and its main title's key."""
        pairs = combinations(range(len(self._fragments) + 1), 2)
        spans = [
            (self._fragments[first][0], self._fragments[stop - 1][1])
            for first, stop in pairs
            if stop - first <= _MAX_TITLE_FRAGMENTS and self._may_be_title(first, stop)
        ]
        spans.sort(key=lambda span: span[1] - span[0])
        return spans, [parse_title(self._text[start:end].strip()).main_key for start, end in spans]

    @property
    def title_keys(self) -> Sequence[str]:
        """The keys of the possible main titles."""
        return self._spans[1]

    def describe(self, held: Title) -> Description | None:
        """Return the description whose title is most like `held`, or None if no part of the text is."""
        spans, keys = self._spans
        if not (
            best := process.extractOne(held.main_key, keys, scorer=fuzz.ratio, score_cutoff=_MIN_SPAN_RATIO)
        ):
            return None
        start, end = spans[best[2]]
        title, rest = parse_title(self._text[start:end].strip()), f"{self._text[:start]} {self._text[end:]}"
        words = split_words(rest)
        years = list(filter(_YEAR.fullmatch, split_words(_LIFE_DATES.sub("", rest))))
        edition = _EDITION.search(rest)
        names = [word for word in words if word.isalpha() and word != "by"]
        if held.parts:
            title = title._replace(parts=title.parts or find_part_numbers(fold_text(rest))[:1])
        elif part := _NUMBERED_PART.match(self._text, end):
            title = parse_title(self._text[start : part.end()].strip())
        return Description(
            title,
            [names] if names else [],
            int(years[-1]) if years else None,
            edition[0] if edition else "",
            leading_words=split_words(_SENTENCE_END.split(self._text[:start])[-1]),
        )

    def build_queries(self) -> list[Query]:
        """Return queries for the likely records: with the author first, and with the title first."""
        texts = [self._text[start:end] for start, end in self._fragments]
        texts = [text.partition(":")[0] for text in texts if any(map(str.isalpha, text))] or texts
        if len(texts) < 2:
            return _build_citation_query(texts, "")
        author_first = _build_citation_query(texts[1:], texts[0])
        return author_first + _build_citation_query(texts[:2], " ".join((texts[-1], *texts[1:3])))


def _build_citation_query(titles: Sequence[str], names: str) -> list[Query]:
    """Return a query, if `titles` have words, for one of them or for one word of them and one of `names`."""
    if not (fragments := list(filter(None, (_build_word_queries(text, "title") for text in titles)))):
        return []
    clauses = [make_conjunction(words) for words in fragments if len(words) > 1 or not names]
    if name_words := _build_word_queries(names, "author"):
        title_words = [word for words in fragments for word in words][: 2 * _MAX_QUERY_WORDS]
        clauses.append(make_conjunction([make_disjunction(name_words), make_disjunction(title_words)]))
    return [make_disjunction(clauses)]


type Reference = RecordReference | CitationReference


def may_have_title(reference: Reference, title: str) -> bool:
    """Return False if `title` is plainly not that of `reference`. This is far quicker than comparing them."""
    start = _MAIN_TITLE_END.split(fold_text(title[:_PREFILTER_LENGTH]), maxsplit=1)[0]
    start = start.removeprefix("the ").strip()
    return (
        not start or fuzz.partial_ratio(start, reference.folded_text, score_cutoff=_MIN_PREFILTER_RATIO) > 0
    )
