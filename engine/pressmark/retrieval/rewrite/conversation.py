"""Reduce a conversational request, such as "I am writing an essay on bees. Thank you!", to its subject."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import groupby, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from pressmark.analysis.stop_words import QUERY_STOP_WORDS
from pressmark.analysis.tokenizer import tokenize_text
from pressmark.query.ast import CompoundQuery, OrQuery, PhraseQuery, Query, TermQuery
from pressmark.query.builders import make_disjunction
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.clauses import KnownItem, MatchScope, TitleMatch
from pressmark.retrieval.known_item import create_title_query, get_clause_terms
from pressmark.retrieval.plan import ParsedQuery

_MIN_WORD_COUNT = 8
"""A shorter text may well be a title."""
_SENTENCE_BREAK = re.compile(r"(?<=[.?!:])\s+")
_PUNCTUATION = ".,;:?!()\"'“”‘’"


class _Wording(NamedTuple):
    marker: re.Pattern[str]
    words: frozenset[str]
    nouns: frozenset[str]
    prepositions: frozenset[str]


@cache
def _load_wording() -> _Wording:
    lists = tomllib.loads(files("pressmark_data").joinpath("conversation.toml").read_text(encoding="utf-8"))
    marker = re.compile(rf"\b(?:{lists['marker']})\b", re.IGNORECASE | re.VERBOSE)
    return _Wording(marker, *(frozenset(lists[key].split()) for key in _Wording._fields[1:]))


def remove_conversation(backend: SearchBackend, scope: MatchScope, parsed: ParsedQuery) -> ParsedQuery:
    """Return the disjunction `parsed` with only the words of its subject, unless it is a record's title."""
    query, text = parsed.query, parsed.text
    if not (parsed.is_free_text and isinstance(query, OrQuery)) or (subject := extract_subject(text)) == text:
        return parsed
    title = create_title_query(parsed, scope)
    if title and backend.count_matches([KnownItem(title, tuple(TitleMatch))], scope)[0]:
        return parsed
    removed_terms = set(tokenize_text(text)).difference(tokenize_text(subject))

    def is_removed(clause: Query) -> bool:
        return isinstance(clause, (TermQuery, CompoundQuery, PhraseQuery)) and removed_terms.issuperset(
            get_clause_terms(clause)
        )

    clauses = [clause for clause in query.clauses if not is_removed(clause)]
    return replace(parsed, query=make_disjunction(clauses)) if clauses else parsed


def extract_subject(text: str) -> str:
    """Return `text` without the wording that frames a request, or `text` if it has none or nothing else."""
    if len(text.split()) < _MIN_WORD_COUNT or not (wording := _load_wording()).marker.search(text):
        return text
    sentences = _SENTENCE_BREAK.split(text)
    return " ".join(word for sentence in sentences for word in _iter_subject_words(sentence, wording)) or text


def _iter_subject_words(sentence: str, wording: _Wording) -> Iterator[str]:
    """Yield the words of `sentence`, except each run of request and function words that frames a request."""
    typed = sentence.split()
    words = [word.strip(_PUNCTUATION).lower().replace("’", "'") for word in typed]
    if not set(words) - QUERY_STOP_WORDS - wording.words - wording.nouns:
        return
    if not wording.marker.search(sentence):
        yield from typed
        return
    is_request = [
        word in wording.words or (word in wording.nouns and following in wording.prepositions)
        for word, following in pairwise([*words, ""])
    ]
    runs = groupby(range(len(words)), lambda index: is_request[index] or words[index] in QUERY_STOP_WORDS)
    for indexes in (list(run) for _, run in runs):
        if not any(is_request[index] for index in indexes):
            yield from (typed[index] for index in indexes)
