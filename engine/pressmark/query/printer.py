"""Render a query tree as an English description, or as text that the parser reads back."""

import re
from collections.abc import Callable, Sequence
from string.templatelib import Template

from pressmark.analysis.tokenizer import split_token_groups
from pressmark.i18n import tr
from pressmark.query.ast import (
    MATCH_ALL,
    MATCH_NONE,
    AndQuery,
    CompoundQuery,
    ExistsQuery,
    FacetQuery,
    KeywordQuery,
    MarcQuery,
    NameQuery,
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
from pressmark.query.builders import TextQuery, iter_leaves
from pressmark.query.dates import RANGE_SEPARATOR
from pressmark.query.lexer import MATCH_ALL_TEXT, get_field_prefix
from pressmark.records.languages import language_name, parse_language

_NEEDS_NO_QUOTES = re.compile(r"\w[-\w./:]*")
_FIELD_NAMES: dict[str, Template | str] = {
    "title": t"title",
    "author": t"author",
    "subject": t"subject",
    "series": t"series",
    "abstract": t"abstract",
    "notes": t"notes",
    "publisher": t"publisher",
    "year": t"year",
    "language": t"language",
    "type": t"type",
    "collection": t"collection",
    "location": t"location",
    "status": t"status",
    "barcode": t"barcode",
    "fulltext": t"full text",
    "call_number": t"call number",
    "added": t"date added",
    "lc_class": t"LC class",
    "dewey_class": t"Dewey class",
    **{field: field.upper() for field in ("isbn", "issn", "doi")},
}


def _join_terms(terms: Sequence[str]) -> str:
    """Return `terms` separated by spaces, except within a script that is written without them."""
    text, follows_unspaced = "", False
    for term in terms:
        unspaced = not term.isascii() and any(
            group.tokens[0].is_unspaced for group in split_token_groups(term)
        )
        # Two Hangul letters would fuse into a syllable.
        joined = follows_unspaced and unspaced and not "\u1100" <= term <= "\u11ff"
        text += term if joined or not text else " " + term
        follows_unspaced = unspaced
    return text


def format_terms(leaf: TextQuery) -> str:
    """Return the terms of `leaf`, without quotation marks, field or boost."""
    match leaf:
        case TermQuery(text) | WildcardQuery(text):
            return text
        case CompoundQuery(parts):
            initials = all(len(part) == 1 and part.isalpha() for part in parts)
            return ".".join(parts) + "." if initials else "-".join(parts)
    return _join_terms(leaf.terms) + "*" * leaf.truncated


def format_years(years: YearRangeQuery) -> str:
    """Return `years` as the value of a year: clause."""
    first, last = ("" if year is None else str(year) for year in (years.first, years.last))
    return first if first and first == last else f"{first}..{last}"


def format_boost(boost: float) -> str:
    """Return `boost` in decimal notation, without trailing zeros."""
    return f"{boost:f}".rstrip("0").rstrip(".")


def quote_value(value: str, field: str = "") -> str:
    """Return `value`, in quotation marks if the lexer needs them in `field`."""
    is_ambiguous = field == "call_number" and RANGE_SEPARATOR in value
    return (
        value
        if _NEEDS_NO_QUOTES.fullmatch(value) and not is_ambiguous
        else '"{}"'.format(value.replace('"', '""'))
    )


def format_range(query: RangeQuery) -> str:
    """Return `query` as the value of a call: or added: clause."""
    if query.field == "added" and query.first == query.last:
        return query.first
    first, last = (end and quote_value(end, query.field) for end in (query.first, query.last))
    return f'"{query.first}"..{last}' if first.endswith(".") else f"{first}..{last}"


def format_marc_field(query: MarcQuery) -> str:
    """Return the name of the field of `query` in the query syntax: "marc.650a"."""
    return f"marc.{query.tag}{query.subfields}"


def format_marc_terms(query: MarcQuery) -> str:
    """Return the terms of `query`, without quotation marks or field."""
    return _join_terms(query.terms)


def _format_marc_query(query: MarcQuery) -> str:
    text = format_marc_terms(query) or "*"
    if query.at_start or len(query.terms) > 1:
        text = f'{"" if not query.at_start else "=" if query.at_end else "^"}"{text}"'
    return f"{format_marc_field(query)}:{text}"


def _format_leaf(leaf: Query) -> str:
    match leaf:
        case TermQuery() | WildcardQuery() | CompoundQuery() | PhraseQuery():
            text = format_terms(leaf)
            if isinstance(leaf, PhraseQuery):
                anchor = "" if not leaf.at_start else "=" if leaf.at_end else "^"
                text = f'{anchor}"{text}"'
            return (
                f"{leaf.field}:" * bool(leaf.field)
                + text
                + f"^{format_boost(leaf.boost)}" * (leaf.boost != 1)
            )
        case ProximityQuery(left, right, distance):
            return f"{_format_leaf(left)} NEAR/{distance} {_format_leaf(right)}"
        case KeywordQuery(field, value, truncated):
            return f"{get_field_prefix(field)}:{quote_value(value, field)}" + "*" * truncated
        case FacetQuery(facet, value):
            return f"{facet}:{quote_value(value)}"
        case YearRangeQuery():
            return f"year:{format_years(leaf)}"
        case NameQuery(name):
            return f"name:{quote_value(name)}"
        case ExistsQuery(field):
            return f"{get_field_prefix(field)}:*"
        case RangeQuery(field):
            return f"{get_field_prefix(field)}:{format_range(leaf)}"
        case MarcQuery():
            return _format_marc_query(leaf)
    return MATCH_ALL_TEXT if leaf == MATCH_ALL else f"NOT {MATCH_ALL_TEXT}"


def _format_tree(query: Query, format_clause: Callable[[Query], str | None], nested: bool = False) -> str:
    """Return `query` with its operators and brackets, descending where `format_clause` returns None."""
    if (text := format_clause(query)) is not None:
        return text
    if isinstance(query, NotQuery):
        return "NOT " + _format_tree(query.clause, format_clause, nested=True)
    assert isinstance(query, (AndQuery, OrQuery))
    operator = " AND " if isinstance(query, AndQuery) else " OR "
    text = operator.join(_format_tree(clause, format_clause, nested=True) for clause in query.clauses)
    return f"({text})" if nested else text


def _is_branch(query: Query) -> bool:
    return isinstance(query, NotQuery) or (isinstance(query, (AndQuery, OrQuery)) and bool(query.clauses))


def query_text(query: Query) -> str:
    """Return text that parses back to `query`, under either match mode."""
    if query == MATCH_ALL:
        return ""
    return _format_tree(query, lambda clause: None if _is_branch(clause) else _format_leaf(clause))


def get_field_name(field: str) -> str:
    """Return the name of `field` in a sentence."""
    return tr(_FIELD_NAMES.get(field, field))


def _describe_years(years: YearRangeQuery) -> str:
    if years.first is None:
        return tr(t"of any year" if years.last is None else t"published up to {years.last}")
    if years.last is None:
        return tr(t"published from {years.first}")
    return tr(t"published in {years.first}") + f"–{years.last}" * (years.last != years.first)


def _describe_range(query: RangeQuery) -> str:
    subject, first, last = t"added" if query.field == "added" else t"call number", query.first, query.last
    if query.field == "added" and first == last:
        return tr(t"added on {first}" if first.count("-") == 2 else t"added in {first}")
    if not first:
        return tr(t"{subject} up to {last}")
    return tr(t"{subject} from {first} to {last}" if last else t"{subject} from {first}")


def _describe_phrase(text: str, query: PhraseQuery | MarcQuery) -> str:
    if not query.at_start:
        return f"“{text}”"
    return tr(t"exactly “{text}”" if query.at_end else t"starting with “{text}”")


def _describe_marc_query(query: MarcQuery) -> str:
    field = " ".join(("MARC", query.tag, *(f"${code}" for code in query.subfields)))
    if not query.terms:
        return tr(t"has {field}")
    return tr(t"{_describe_phrase(format_marc_terms(query), query)} in {field}")


def _describe_clause(query: Query, name_fields: bool) -> str | None:
    """Return `query` in words, or None for an operator that `_format_tree` must expand."""
    match query:
        case TermQuery() | WildcardQuery() | CompoundQuery() | PhraseQuery():
            text = format_terms(query)
            if isinstance(query, PhraseQuery):
                text = _describe_phrase(text, query)
            if name_fields and query.field:
                text = tr(t"{text} in {get_field_name(query.field)}")
            return text if query.boost == 1 else tr(t"{text} (weight {format_boost(query.boost)})")
        case ProximityQuery(left, right, distance):
            relation = {0: t"next to", 1: t"within 1 word of"}.get(distance, t"within {distance} words of")
            first, second = (_describe_clause(clause, name_fields) for clause in (left, right))
            return f"{first} {tr(relation)} {second}"
        case KeywordQuery(field, value, truncated):
            name = get_field_name(field)
            return tr(t"{name} starting with {value}") if truncated else f"{name} {value}"
        case FacetQuery(facet, value):
            label = language_name(parse_language(value)) if facet == "language" else value
            return tr(t"{get_field_name(facet)} is {label}")
        case NameQuery(name):
            return tr(t"by {name}")
        case ExistsQuery(field):
            return tr(t"{get_field_name(field)} is present")
        case NotQuery(ExistsQuery(field)):
            return tr(t"{get_field_name(field)} is missing")
        case RangeQuery():
            return _describe_range(query)
        case MarcQuery():
            return _describe_marc_query(query)
        case YearRangeQuery():
            return _describe_years(query)
        case OrQuery((*optional, AndQuery(()))) if optional:
            preferred = optional[0] if len(optional) == 1 else OrQuery(tuple(optional))
            text = _format_tree(preferred, lambda clause: _describe_clause(clause, name_fields), nested=True)
            return tr(t"preferably {text}")
    return None if _is_branch(query) else tr(t"no record" if query == MATCH_NONE else t"every record")


def describe(query: Query) -> str:
    """Return `query` in words, as in "soil AND survey, in all fields"."""
    query_leaves = list(iter_leaves(query))
    fields = {leaf.field for leaf in query_leaves if isinstance(leaf, TextQuery)}
    # A MARC clause names its own field, so one name at the end would seem to cover it too.
    name_fields = len(fields) > 1 or any(isinstance(leaf, MarcQuery) for leaf in query_leaves)
    text = _format_tree(query, lambda clause: _describe_clause(clause, name_fields))
    if name_fields or not fields:
        return text
    field = fields.pop()
    return text + tr(t", in {get_field_name(field)}" if field else t", in all fields")
