"""Decide whether a request's text is syntax, a title that looks like syntax, a citation or an identifier."""

import re
from typing import Literal

from msgspec.structs import replace

from pressmark.analysis.sort_keys import make_title_key
from pressmark.query import parser
from pressmark.query.ast import AndQuery, CompoundQuery, NotQuery, PhraseQuery, Query, TermQuery
from pressmark.query.bare_identifiers import detect_identifiers
from pressmark.query.builders import iter_leaves, make_disjunction
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.clauses import MatchScope, TitleKeys
from pressmark.retrieval.plan import ParsedQuery, get_conjuncts
from pressmark.retrieval.request import SearchRequest

_SYNTAX = re.compile(r"""["“”*^(]|\?(?=\w)|(?<!\S)[-+](?=\S)|(?<=\w):(?=\S)""")
_OPERATOR = re.compile(r"\b(?:AND|OR|NOT|NEAR)\b")
_QUOTED = re.compile(r"""\s*["“]([^"“”]+)["”]\s*""")
_MAX_TITLES_EXAMINED = 20
_CITATION_PUNCTUATION = re.compile(r"[,.;:(]")
_CITATION_NUMBERING = re.compile(r"(?i)\b(?:vol|pp)\b\.?\s*\d|\d\s?\(\d+\)\s?:|[(;]\s?\d{4}[);]")
_MIN_CITATION_LENGTH = 4


def interpret_query(backend: SearchBackend, request: SearchRequest, scope: MatchScope) -> ParsedQuery:
    """Return `request.query` as syntax, a title or an identifier."""
    text, profile = request.query, request.profile
    if not isinstance(text, str):
        return ParsedQuery(text)
    if request.options.get("plain"):
        return ParsedQuery(parser.parse_free_text(text, profile.match), text, is_free_text=True)
    parsed = ParsedQuery(parser.parse(text, profile.match), text, not parser.has_syntax(text))
    if not parsed.is_free_text and profile.relax and not parser.starts_with_syntax(text):
        parsed = _choose_title_or_syntax(backend, scope, parsed, profile.match)
    return _interpret_identifiers(backend, scope, text) or parsed


def has_only_words(query: Query) -> bool:
    """Return whether `query` is a conjunction of words and phrases that name no field."""
    if isinstance(query, AndQuery):
        return all(map(has_only_words, query.clauses))
    return isinstance(query, (TermQuery, CompoundQuery, PhraseQuery)) and query.field is None


def has_operators(text: str) -> bool:
    """Return whether `text` has AND, OR, NOT or NEAR."""
    return bool(_OPERATOR.search(text))


def is_citation(parsed: ParsedQuery) -> bool:
    """Return whether the syntax in the text of `parsed` is only the punctuation of a pasted citation."""
    text, leaves = parsed.text, list(iter_leaves(parsed.query))
    if (
        len(leaves) < _MIN_CITATION_LENGTH
        or parser.starts_with_syntax(text)
        or (has_operators(text) and not text.isupper())
        or not all(map(has_only_words, leaves))
    ):
        return False
    if not _CITATION_NUMBERING.search(text):
        return (
            bool(_CITATION_PUNCTUATION.search(text))
            and has_only_words(parsed.query)
            and not has_operators(text)
        )
    # A range of pages may have a space before its dash.
    return all(
        isinstance(clause.clause, TermQuery) and clause.clause.term.isdigit()
        for clause in get_conjuncts(parsed.query)
        if isinstance(clause, NotQuery)
    )


def _interpret_identifiers(backend: SearchBackend, scope: MatchScope, text: str) -> ParsedQuery | None:
    """Return `text` as an ISBN, barcode or the like, or None if no record carries it."""
    quoted = _QUOTED.fullmatch(text)
    candidates = detect_identifiers(quoted[1] if quoted else text)
    counts = backend.count_matches(candidates, scope)
    if not any(counts):
        return None
    identifiers = make_disjunction(
        candidate for candidate, count in zip(candidates, counts, strict=True) if count
    )
    words = parser.parse(text) if quoted else parser.parse_free_text(text)
    query = (
        make_disjunction((identifiers, words)) if backend.count_matches([words], scope)[0] else identifiers
    )
    return ParsedQuery(query, identifiers=identifiers)


def _find_syntax_marks(text: str) -> set[str]:
    return {mark.strip("“”") or '"' for mark in _SYNTAX.findall(text)}


def _is_title(backend: SearchBackend, scope: MatchScope, text: str) -> bool:
    """Return whether some record has the title `text`, including the marks that look like syntax."""
    clause, marks = TitleKeys((make_title_key(text),)), _find_syntax_marks(text)
    if not marks:
        return bool(backend.count_matches([clause], scope)[0])
    records = backend.find_records(clause, scope, _MAX_TITLES_EXAMINED)
    return any(marks <= _find_syntax_marks(record.title) for record in records)


def _choose_title_or_syntax(
    backend: SearchBackend, scope: MatchScope, as_syntax: ParsedQuery, match: Literal["all", "any"]
) -> ParsedQuery:
    """Return `as_syntax`, or its text as free text if that is a title. Either offers the other."""
    text, operators = as_syntax.text, set(_OPERATOR.findall(as_syntax.text))
    if isinstance(as_syntax.query, PhraseQuery):
        return as_syntax
    if not _is_title(backend, scope, text):
        is_ambiguous = operators and text.isupper()
        return replace(as_syntax, alternative_text=parser.escape_syntax(text)) if is_ambiguous else as_syntax
    # Among lower-case words, AND and OR are operators. They still match the record with that title.
    if operators and operators <= {"AND", "OR"} and not text.isupper() and not _SYNTAX.search(text):
        return replace(as_syntax, alternative_text=parser.escape_syntax(text), is_also_title=True)
    return ParsedQuery(parser.parse_free_text(text, match), text, True, parser.force_syntax(text))
