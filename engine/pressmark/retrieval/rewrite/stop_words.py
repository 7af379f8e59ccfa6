"""Remove words such as "what" and "of" from a query that matches any of its words."""

import re

from msgspec.structs import replace

from pressmark.analysis.stop_words import QUERY_STOP_WORDS, REQUEST_STOP_WORDS
from pressmark.query.ast import OrQuery, Query, TermQuery
from pressmark.query.builders import make_disjunction
from pressmark.retrieval.plan import ParsedQuery

_MAX_SHORT_QUERY_LENGTH, _MIN_QUESTION_LENGTH = 3, 8


def is_long_disjunction(query: Query) -> bool:
    """Return whether `query` matches any of more than three clauses."""
    return isinstance(query, OrQuery) and len(query.clauses) > _MAX_SHORT_QUERY_LENGTH


def remove_query_stop_words(parsed: ParsedQuery) -> tuple[ParsedQuery, Query]:
    """Return what to score and what to match. "Vitamin A" scores its A, but A alone matches nothing."""
    query, text = parsed.query, parsed.text
    if not (text and isinstance(query, OrQuery)) or (not parsed.is_free_text and re.search(r"\bOR\b", text)):
        return parsed, query
    acronyms = set() if text.isupper() else {word.lower() for word in re.findall(r"\b[A-Z]{2,}\b", text)}
    terms = {clause.term for clause in query.clauses if isinstance(clause, TermQuery)} - acronyms
    question_words = terms & REQUEST_STOP_WORDS if len(query.clauses) >= _MIN_QUESTION_LENGTH else set()
    stop_words = set(map(TermQuery, terms & QUERY_STOP_WORDS | question_words))
    if not (content_clauses := [clause for clause in query.clauses if clause not in stop_words]):
        return parsed, query
    content_query = make_disjunction(content_clauses)
    return replace(parsed, query=content_query) if is_long_disjunction(query) else parsed, content_query
