"""Build leaf queries from text, and combine clauses without redundant nesting."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal

import regex
from msgspec.structs import replace

from pressmark.analysis.folding import fold_text
from pressmark.analysis.tokenizer import LETTER, TokenGroup, get_simple_term, split_token_groups
from pressmark.query.ast import (
    MATCH_ALL,
    MATCH_NONE,
    AndQuery,
    CompoundQuery,
    ExistsQuery,
    FacetQuery,
    MarcQuery,
    NotQuery,
    OrQuery,
    PhraseQuery,
    ProximityQuery,
    Query,
    RangeQuery,
    TermQuery,
    WildcardQuery,
    YearRangeQuery,
)

MatchMode = Literal["all", "any"]
PositionalQuery = TermQuery | WildcardQuery | PhraseQuery
TextQuery = TermQuery | WildcardQuery | PhraseQuery | CompoundQuery

MIN_BOOST, MAX_BOOST = 0.001, 1000.0

SPACED_INITIALS = r"(?:[^\W\d_]\.\s*(?=[^\W\d_]\.))*"
# Only where it is surely a key: C# is also a language, and "a flat" a dwelling.
MUSICAL_KEY = re.compile(
    r"""(?<![^\s(:+-])(?<!\w-)([a-g])
    (?: [♯♭] | (?:[#b]|\s+sharp|\s+flat)(?=\s+(?:major|minor)\b) | (?<=\bin\s[b-g])\s+(?:sharp|flat) )
    (?![^\s),.;])""",
    re.IGNORECASE | re.VERBOSE,
)
_MAY_HAVE_MUSICAL_KEY = re.compile("[♯♭]|m[ai][jn]or|sharp|flat")
_CHUNK = re.compile(rf"{SPACED_INITIALS}\S+")
_WILDCARD = regex.compile(
    rf"(?<={LETTER})\*+|(?<!\*)\*++(?={LETTER})|(?<={LETTER})\?++(?={LETTER}|\*)", regex.VERSION1
)
# Folded text has no capitals, so two of them can carry the wildcards through analysis as letters.
_ESCAPE_WILDCARDS, _UNESCAPE_WILDCARDS = str.maketrans("*?", "SQ"), str.maketrans("SQ", "*?")


def _combine_flat(query_type: type[AndQuery] | type[OrQuery], clauses: Iterable[Query]) -> Query:
    """Return `clauses` joined by `query_type`, inlining those of the same type.

    A single clause is unwrapped.
    """
    flattened: list[Query] = []
    for clause in clauses:
        flattened += clause.clauses if isinstance(clause, query_type) else (clause,)
    return flattened[0] if len(flattened) == 1 else query_type(tuple(flattened))


def make_conjunction(clauses: Iterable[Query]) -> Query:
    """Return the flattened AND of `clauses`."""
    return _combine_flat(AndQuery, clauses)


def make_disjunction(clauses: Iterable[Query]) -> Query:
    """Return the flattened OR of `clauses`."""
    return _combine_flat(OrQuery, clauses)


def join_clauses(clauses: Iterable[Query], match: MatchMode) -> Query:
    """Return `clauses` joined by the default operator of `match`."""
    return make_conjunction(clauses) if match == "all" else make_disjunction(clauses)


def negate_query(clause: Query) -> Query:
    """Return the negation of `clause`, without double negation."""
    if clause in (MATCH_ALL, MATCH_NONE):
        return MATCH_NONE if clause == MATCH_ALL else MATCH_ALL
    return clause.clause if isinstance(clause, NotQuery) else NotQuery(clause)


def is_filter_clause(clause: Query) -> bool:
    """Return whether `clause` only narrows a search, as exclusions, ranges and facet values do."""
    if isinstance(clause, (AndQuery, OrQuery)):
        return all(map(is_filter_clause, clause.clauses))
    if isinstance(clause, MarcQuery):
        return not clause.terms
    return isinstance(clause, (NotQuery, YearRangeQuery, FacetQuery, ExistsQuery, RangeQuery))


def iter_leaves(query: Query) -> Iterator[Query]:
    """Yield the leaves of `query` from left to right, including negated ones."""
    match query:
        case AndQuery(clauses) | OrQuery(clauses):
            for clause in clauses:
                yield from iter_leaves(clause)
        case NotQuery(clause):
            yield from iter_leaves(clause)
        case ProximityQuery(left, right):
            yield from (left, right)
        case _:
            yield query


def _scale_boost(boost: float, factor: float) -> float:
    """Return `boost` times `factor`, clamped to the allowed range."""
    return min(max(round(boost * factor, 6), MIN_BOOST), MAX_BOOST)


def boost_query(query: Query, factor: float) -> Query:
    """Return `query` with the boost of every text leaf multiplied by `factor`."""
    match query:
        case AndQuery(clauses) | OrQuery(clauses):
            return type(query)(tuple(boost_query(clause, factor) for clause in clauses))
        case NotQuery(clause):
            return NotQuery(boost_query(clause, factor))
        case ProximityQuery(left, right, distance):
            left, right = (replace(side, boost=_scale_boost(side.boost, factor)) for side in (left, right))
            return ProximityQuery(left, right, distance)
        case TermQuery() | WildcardQuery() | PhraseQuery() | CompoundQuery():
            return replace(query, boost=_scale_boost(query.boost, factor))
    return query


def _split_groups(text: str, wildcards: bool) -> list[TokenGroup]:
    """Return the token groups of `text`. With `wildcards`, * and ? stay in the terms, escaped."""
    folded = fold_text(text)
    if not wildcards:
        return split_token_groups(folded)
    escaped = _WILDCARD.sub(
        lambda run: ("*" if "*" in run[0] else run[0]).translate(_ESCAPE_WILDCARDS), folded
    )
    groups = split_token_groups(escaped)
    # If the letter next to a wildcard is dropped by analysis, the pattern could match every term.
    patterns = (token.term for group in groups for token in group.tokens)
    is_valid = all(term.strip("SQ") and term[-1] != "Q" for term in patterns)
    return groups if is_valid else split_token_groups(folded)


def _get_terms(group: TokenGroup) -> list[str]:
    """Return the terms of `group`, with wildcards unescaped."""
    return [token.term.translate(_UNESCAPE_WILDCARDS) for token in group.tokens]


def _is_pattern(term: str) -> bool:
    return "*" in term or "?" in term


def _split_phrase(terms: list[str], field: str | None) -> list[PositionalQuery]:
    """Return the phrase `terms` as adjacent queries, since `PhraseQuery` has only a trailing wildcard."""
    queries: list[PositionalQuery] = []
    literal_terms: list[str] = []
    for term in terms:
        if not _is_pattern(term):
            literal_terms.append(term)
            continue
        if literal_terms and term.endswith("*") and not _is_pattern(term[:-1]):
            queries.append(PhraseQuery((*literal_terms, term[:-1]), field, truncated=True))
        else:
            if literal_terms:
                queries.append(PhraseQuery(tuple(literal_terms), field))
            queries.append(WildcardQuery(term, field))
        literal_terms = []
    if literal_terms:
        queries.append(PhraseQuery(tuple(literal_terms), field))
    return queries


def _require_adjacent(queries: list[PositionalQuery]) -> Query:
    """Return a query that requires each of `queries` next to the following one."""
    if len(queries) == 1:
        return queries[0]
    return make_conjunction(ProximityQuery(*pair, 0) for pair in pairwise(queries))


def _build_group_query(group: TokenGroup, field: str | None) -> Query:
    """Return the query for one token group."""
    terms = _get_terms(group)
    if any(map(_is_pattern, terms)):
        spaced = _require_adjacent(_split_phrase(terms, field))
        pattern = group.catenated.translate(_UNESCAPE_WILDCARDS)
        return OrQuery((spaced, WildcardQuery(pattern, field))) if pattern else spaced
    if len(terms) == 1:
        return TermQuery(terms[0], field)
    if group.catenated:
        return CompoundQuery(tuple(terms), group.catenated, field)
    return PhraseQuery(tuple(terms), field)


def hyphenate_musical_key(match: re.Match[str]) -> str:
    """Return the key in `match` as a compound, which matches F♯, F#, F-sharp and F sharp alike."""
    return match[1] + ("-sharp" if match[0][-1] in "♯#pP" else "-flat")


def build_term_queries(text: str, field: str | None = None, *, wildcards: bool = False) -> list[Query]:
    """Return one query per token group of `text`. Initials form one group, however they are spaced."""
    if _MAY_HAVE_MUSICAL_KEY.search(text.lower()):
        text = MUSICAL_KEY.sub(hyphenate_musical_key, text)
    clauses: list[Query] = []
    for chunk in _CHUNK.findall(text) if "." in text else text.split():
        if term := get_simple_term(chunk):
            clauses.append(TermQuery(term, field))
        else:
            clauses += [
                _build_group_query(group, field) for group in _split_groups("".join(chunk.split()), wildcards)
            ]
    return clauses


def build_phrase_query(
    text: str, field: str | None, anchor: str = "", *, wildcards: bool = True
) -> Query | None:
    """Return the phrase query for `text`, or None if it has no terms.

    `anchor` is "^" to match at the start of a value, or "=" to match a whole value.
    """
    terms = [term for group in _split_groups(text, wildcards) for term in _get_terms(group)]
    queries = _split_phrase(terms, field)
    if not queries:
        return None
    first = queries[0]
    if anchor and isinstance(first, WildcardQuery) and not _is_pattern(first.pattern.removesuffix("*")):
        first = PhraseQuery((first.pattern.removesuffix("*"),), field, truncated=True)
    if anchor and isinstance(first, PhraseQuery):
        queries[0] = replace(first, at_start=True, at_end=anchor == "=" and len(queries) == 1)
    return _require_adjacent(queries)


def build_marc_query(field: str, text: str, anchor: str = "") -> MarcQuery:
    """Return the query for `text` in a `field` such as "marc.650a". `anchor` is as for a phrase."""
    name = field.partition(".")[2]
    terms = tuple(term for group in _split_groups(text, wildcards=True) for term in _get_terms(group))
    return MarcQuery(name[:3].upper(), name[3:].lstrip("$").lower(), terms, bool(anchor), anchor == "=")


def build_proximity_query(left: Query, right: Query, distance: int) -> Query:
    """Return `left` NEAR `right`, distributed over AND and OR: (a OR b) NEAR/2 c is a or b near c."""
    if isinstance(left, (AndQuery, OrQuery)):
        return _combine_flat(
            type(left), (build_proximity_query(clause, right, distance) for clause in left.clauses)
        )
    if isinstance(right, (AndQuery, OrQuery)):
        return _combine_flat(
            type(right), (build_proximity_query(left, clause, distance) for clause in right.clauses)
        )
    if isinstance(left, ProximityQuery):
        return make_conjunction((left, build_proximity_query(left.right, right, distance)))
    if isinstance(right, ProximityQuery):
        return make_conjunction((build_proximity_query(left, right.left, distance), right))
    if not (isinstance(left, TextQuery) and isinstance(right, TextQuery)):
        return make_conjunction((left, right))
    return ProximityQuery(_to_positional(left, right.field), _to_positional(right, left.field), distance)


def _to_positional(leaf: TextQuery, other_field: str | None) -> PositionalQuery:
    """Return `leaf` as an operand of NEAR, in `other_field` if it names no field."""
    field = leaf.field or other_field
    if isinstance(leaf, CompoundQuery):
        return PhraseQuery(leaf.parts, field, leaf.boost)
    return replace(leaf, field=field)
