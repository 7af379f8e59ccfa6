"""Extraction of the terms that a query scores."""

from collections.abc import Iterator

from pressmark.query.ast import (
    AndQuery,
    CompoundQuery,
    NotQuery,
    OrQuery,
    PhraseQuery,
    ProximityQuery,
    Query,
    TermQuery,
    WildcardQuery,
)


def iter_scored_terms(query: Query, include_negated: bool = False) -> Iterator[TermQuery | WildcardQuery]:
    """Yield the scored terms of `query`, including those of phrases and compounds."""
    match query:
        case TermQuery() | WildcardQuery():
            yield query
        case AndQuery(clauses) | OrQuery(clauses):
            for clause in clauses:
                yield from iter_scored_terms(clause, include_negated)
        case NotQuery(clause) if include_negated:
            yield from iter_scored_terms(clause, include_negated)
        case ProximityQuery(left, right):
            yield from (*iter_scored_terms(left), *iter_scored_terms(right))
        case PhraseQuery(terms, field, boost):
            yield from (TermQuery(term, field, boost) for term in terms[: len(terms) - query.truncated])
            if query.truncated:
                yield WildcardQuery(f"{terms[-1]}*", field, boost)
        case CompoundQuery(parts, catenated, field, boost):
            yield from (TermQuery(term, field, boost) for term in (*parts, catenated))
