"""Conversion between the rows of a search form and query text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal, get_args

from pressmark.errors import InputError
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
    Query,
    RangeQuery,
    TermQuery,
    WildcardQuery,
    YearRangeQuery,
)
from pressmark.query.builders import (
    MAX_BOOST,
    MIN_BOOST,
    MatchMode,
    TextQuery,
    boost_query,
    make_conjunction,
    make_disjunction,
    negate_query,
)
from pressmark.query.dates import RANGE_SEPARATOR
from pressmark.query.lexer import MARC_FIELD, MATCH_ALL_TEXT, OPERATOR, QUOTES, VALUE_FIELDS, get_field_prefix
from pressmark.query.parser import force_syntax, has_syntax, is_single_operand, parse, parse_in_field
from pressmark.query.printer import (
    format_boost,
    format_marc_field,
    format_marc_terms,
    format_terms,
    format_years,
    query_text,
    quote_value,
)
from pressmark.records.fields import TEXT_FIELDS

RowOperator = Literal["AND", "OR", "NOT"]
RowMatch = Literal[
    "all words", "any word", "phrase", "starts with", "exact heading", "is present", "is missing"
]
FORM_OPERATORS: tuple[RowOperator, ...] = get_args(RowOperator)
FORM_MATCHES: tuple[RowMatch, ...] = get_args(RowMatch)
FORM_FIELDS = ("", *TEXT_FIELDS, *VALUE_FIELDS)

_ROW_MATCHES: dict[MatchMode, RowMatch] = {"all": "all words", "any": "any word"}
_PRESENCE_MATCHES = ("is present", "is missing")
_STRAY_QUOTE = re.compile(rf"(?<![א-ת])[{QUOTES}]|[{QUOTES}](?![א-ת])")


def is_marc_field(field: object) -> bool:
    """Return whether `field` names a MARC tag and any subfields, as "marc.590" and "marc.650a" do."""
    return isinstance(field, str) and MARC_FIELD.fullmatch(field) is not None


@dataclass(frozen=True, slots=True)
class FormRow:
    """Rows apply from top to bottom: the operator joins this row to the result of all those above it."""

    operator: RowOperator = "AND"
    field: str = ""
    """One of `FORM_FIELDS`, where "" is all fields, or a MARC tag and subfields such as "marc.650a"."""
    match: RowMatch = "all words"
    text: str = ""
    """With "all words" or "any word", it may use the whole query syntax. A range is "A..B"."""
    weight: float = 1.0

    def __post_init__(self) -> None:
        for name, choices in (("operator", FORM_OPERATORS), ("field", FORM_FIELDS), ("match", FORM_MATCHES)):
            if getattr(self, name) not in choices and not (name == "field" and is_marc_field(self.field)):
                raise InputError(t"A row's {name} must be one of {choices}, not {getattr(self, name)!r}.")
        if not MIN_BOOST <= self.weight <= MAX_BOOST:
            raise InputError(
                t"A row's weight must be from {MIN_BOOST:g} to {MAX_BOOST:g}, not {self.weight}."
            )


def _quote_phrase(text: str, anchor: str = "") -> str:
    """Return `text` as a phrase after `anchor`, without its own quotation marks."""
    phrase = " ".join(_STRAY_QUOTE.sub(" ", text).split())
    return anchor + '"' + re.sub(f"[{QUOTES}]", '"', phrase) + '"'


def heading_query(field: str, text: str) -> str:
    """Return query text for the records that have exactly the heading or value `text` in `field`.

    An author is found under every form of the name.
    """
    return _format_exact_value("name" if field == "author" else field, text)


def _format_exact_value(field: str, text: str) -> str:
    if field in VALUE_FIELDS:
        return f"{get_field_prefix(field)}:{quote_value(text.strip(), field)}"
    if field not in FORM_FIELDS and not is_marc_field(field):
        raise InputError(t'There is no field "{field}". The fields are {", ".join(FORM_FIELDS[1:])}.')
    return f"{field}:" * bool(field) + _quote_phrase(re.sub(r"[*?]", " ", text), "=")


def _compile_row(row: FormRow, match: MatchMode) -> tuple[Query, str]:
    """Return the query of `row`, and text for it that keeps the user's spelling if that is safe."""
    text = " ".join(row.text.split())
    prefix, row_match = f"{row.field}:" * bool(row.field), match
    if row.match in _PRESENCE_MATCHES:
        row_text = f"{get_field_prefix(row.field) or '*'}:*"
        return parse(row_text), row_text
    if row.field == "call_number" and RANGE_SEPARATOR in text:
        ends = (_STRAY_QUOTE.sub("", end).strip() for end in text.split(RANGE_SEPARATOR, 1))
        row_text = query_text(parse("call:" + RANGE_SEPARATOR.join(f'"{end}"' for end in ends)))
    elif row.field in VALUE_FIELDS and not text.strip("*"):
        row_text = f"{get_field_prefix(row.field)}:*"
    elif row.field in VALUE_FIELDS:
        truncated = row.match == "starts with" or text.endswith("*")
        row_text = _format_exact_value(row.field, text.rstrip("*")) + "*" * truncated
    elif row.match == "exact heading":
        row_text = _format_exact_value(row.field, text)
    elif row.match == "phrase":
        row_text = prefix + _quote_phrase(text)
    elif row.match == "starts with":
        row_text = prefix + _quote_phrase(re.sub(r"[\s.,:;/*?-]+$", "", text) + "*", "^")
    else:
        row_match = "all" if row.match == "all words" else "any"
        joiner = " " if row_match == match else " AND " if row_match == "all" else " OR "
        row_text = f"{prefix}({joiner.join(text.split())})" if " " in text else prefix + text
    is_free_text = row.field not in VALUE_FIELDS and row.match in _ROW_MATCHES.values()
    query = parse_in_field(row.field.lower() or None, text, row_match) if is_free_text else parse(row_text)
    if row.weight != 1:
        query, row_text = boost_query(query, row.weight), f"{row_text}^{format_boost(row.weight)}"
    if is_single_operand(row_text, query, match):
        return query, row_text
    return query, f"({query_text(query) or MATCH_ALL_TEXT})"


def _combine_rows(rows: list[FormRow], match: MatchMode) -> tuple[Query, str]:
    """Return the query and the text of `rows`, applied from top to bottom."""
    query: Query = MATCH_ALL
    text, has_or = "", False
    for row in rows:
        clause, row_text = _compile_row(row, match)
        if clause == MATCH_NONE and not has_syntax(row.text):
            continue
        if (row.operator == "NOT") != (row.match == "is missing"):
            clause, row_text = negate_query(clause), f"NOT {row_text}"
        if not text:
            query, text = clause, row_text
        elif row.operator == "OR":
            query, text, has_or = make_disjunction((query, clause)), f"{text} OR {row_text}", True
        else:
            text = (
                (f"({text})" if has_or else text)
                + (" " if row_text.startswith("NOT ") else " AND ")
                + row_text
            )
            query, has_or = make_conjunction((query, clause)), False
    return query, text


def form_to_text(rows: Iterable[FormRow], match: MatchMode = "all") -> str:
    """Return query text for `rows`, to be searched under `match`. Rows without terms are skipped."""
    nonempty_rows = [
        row for row in rows if row.text.strip() or (row.field and row.match in _PRESENCE_MATCHES)
    ]
    if len(nonempty_rows) == 1 and replace(nonempty_rows[0], text="") == FormRow(match=_ROW_MATCHES[match]):
        return nonempty_rows[0].text.strip()
    query, text = _combine_rows(nonempty_rows, match)
    if parse(text, match) != query:
        text = query_text(query)
    # The form's AND and OR are never the words of a title.
    return force_syntax(text) if OPERATOR.search(text) else text


def _convert_marc_query(query: MarcQuery) -> FormRow:
    row = FormRow(field=format_marc_field(query), text=format_marc_terms(query))
    if not query.terms:
        return replace(row, match="is present")
    if query.at_end:
        return replace(row, match="exact heading")
    if query.at_start:
        return replace(row, match="starts with", text=row.text.removesuffix("*"))
    return replace(row, match="phrase") if len(query.terms) > 1 else row


def _convert_leaf(leaf: Query) -> FormRow | None:
    """Return the row for `leaf`, or None if no row can express it."""
    match leaf:
        case KeywordQuery(field, value, truncated):
            return FormRow(field=field, match="starts with" if truncated else "all words", text=value)
        case FacetQuery(facet, value):
            return FormRow(field=facet, text=value)
        case YearRangeQuery():
            return FormRow(field="year", text=format_years(leaf))
        case NameQuery(name):
            return FormRow(field="name", text=name)
        case ExistsQuery(field):
            return FormRow(field=field, match="is present")
        case RangeQuery(field, first, last):
            return FormRow(field=field, text=f"{first}{RANGE_SEPARATOR}{last}")
        case MarcQuery():
            return _convert_marc_query(leaf)
    if not isinstance(leaf, TextQuery):
        return None
    row = FormRow(field=leaf.field or "", text=format_terms(leaf), weight=leaf.boost)
    match leaf:
        case PhraseQuery(at_start=False):
            return replace(row, match="phrase")
        case PhraseQuery(at_end=True, truncated=False):
            return replace(row, match="exact heading")
        case PhraseQuery(at_end=False, truncated=True):
            return replace(row, match="starts with", text=row.text.removesuffix("*"))
        case PhraseQuery():
            return None
    return row


def _get_grouping_key(clause: Query) -> object:
    """Return a key that is equal only for terms that can share a row."""
    return (
        (clause.field, clause.boost)
        if isinstance(clause, (TermQuery, WildcardQuery, CompoundQuery))
        else object()
    )


def _convert_to_row(query: Query) -> FormRow | None:
    """Return the single row for `query`, or None."""
    if not isinstance(query, (AndQuery, OrQuery)):
        return _convert_leaf(query)
    if len(set(map(_get_grouping_key, query.clauses))) != 1:
        return None
    rows = [row for row in map(_convert_leaf, query.clauses) if row]
    match: RowMatch = "all words" if isinstance(query, AndQuery) else "any word"
    return replace(rows[0], match=match, text=" ".join(row.text for row in rows))


def _convert_to_rows(query: Query) -> list[FormRow] | None:
    """Return the rows for `query`, or None if rows cannot express it."""
    if row := _convert_to_row(query):
        return [row]
    if isinstance(query, NotQuery):
        row = _convert_to_row(query.clause)
        if row and row.match == "is present":
            return [replace(row, match="is missing")]
        return [replace(row, operator="NOT")] if row else None
    if not isinstance(query, (AndQuery, OrQuery)) or not query.clauses:
        return None
    join = make_conjunction if isinstance(query, AndQuery) else make_disjunction
    first, *others = (join(run) for _, run in groupby(query.clauses, _get_grouping_key))
    rows = _convert_to_rows(first)
    for clause in others:
        following = _convert_to_rows(clause)
        if not rows or not following or len(following) > 1:
            return None
        if isinstance(query, OrQuery) and following[0].operator == "NOT":
            return None
        rows.append(replace(following[0], operator="OR") if isinstance(query, OrQuery) else following[0])
    return rows


def text_to_form(text: str, match: MatchMode = "all") -> list[FormRow]:
    """Return at least one row for `text`. A query that rows cannot express stays whole in one row."""
    query = parse(text, match)
    rows = _convert_to_rows(query) if has_syntax(text) else None
    if rows and parse(form_to_text(rows, match), match) == query:
        return rows
    return [FormRow(match=_ROW_MATCHES[match], text=text.strip())]
