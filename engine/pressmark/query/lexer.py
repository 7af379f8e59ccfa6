"""Split query text into clauses, operators and brackets. Malformed syntax is treated as terms."""

import re
from typing import Literal, NamedTuple

from pressmark.errors import InputError
from pressmark.query.ast import MATCH_ALL, ExistsQuery, FacetQuery, KeywordQuery, NameQuery, Query, RangeQuery
from pressmark.query.builders import (
    MUSICAL_KEY,
    SPACED_INITIALS,
    MatchMode,
    boost_query,
    build_marc_query,
    build_phrase_query,
    build_term_queries,
    hyphenate_musical_key,
    join_clauses,
)
from pressmark.query.dates import RANGE_SEPARATOR, parse_date_range
from pressmark.query.years import parse_year_filter
from pressmark.records.call_numbers import make_shelf_key
from pressmark.records.fields import CLASS_FACETS, CLASSIFICATION_FACETS, EXACT_FIELDS, TEXT_FIELDS

MAX_NESTING_DEPTH = 50
VALUE_FIELDS = (*EXACT_FIELDS, *CLASS_FACETS, "year", "added", *CLASSIFICATION_FACETS, "name")
MARC_FIELD = re.compile(r"marc\.[0-9a-z]{3}(?:\$?[0-9a-z]{1,36})?", re.IGNORECASE | re.ASCII)
QUOTES = '"“”„‟＂'
MATCH_ALL_TEXT = "*:*"

_FIELD_NAMES = "|".join((*TEXT_FIELDS, *VALUE_FIELDS, "call", MARC_FIELD.pattern))
_FIELD = re.compile(rf"({_FIELD_NAMES}):(?=[^\s)])", re.IGNORECASE | re.ASCII)
# A space after the colon suggests a subtitle, as in "Time series: theory and methods".
_SPACED_IDENTIFIER = re.compile(r"(isbn|issn|doi|barcode):\s+(?=\S*[0-9]{3})", re.IGNORECASE | re.ASCII)
_SPACED_FIELD = re.compile(
    r"(title|author|subject|publisher):\s+(?=[^\s)])|(call|year):\s+(?=\S*\s?[0-9])", re.IGNORECASE | re.ASCII
)
_SPACE = re.compile(r"\s*")
# After a comma, -1945 is a date of death.
_SIGN = re.compile(rf"(?<![^\s(])(?!(?<=,\s)-[0-9])[-+](?=[\w({QUOTES}]|\*[\w:]|[=^][{QUOTES}])")
OPERATOR = re.compile(rf"(?:AND|OR|NOT|NEAR/([0-9]{{1,4}}))(?![^\s(){QUOTES}])")
_BOOST_SUFFIX = r"\^([0-9]{1,9}(?:\.[0-9]{1,9})?|\.[0-9]{1,9})"
_BOOST = re.compile(rf"{_BOOST_SUFFIX}(?![^\s()])")
_ENDS_IN_BOOST = re.compile(rf"{_BOOST_SUFFIX}\Z")
# A quotation mark straight after a letter or digit opens nothing: it means inches, or a Hebrew abbreviation.
_CHUNK = re.compile(rf"{SPACED_INITIALS}[^\s()](?:[^\s(){QUOTES}]|(?<=\w)[{QUOTES}])*")
_PHRASE = re.compile(rf"([=^]?)[{QUOTES}]((?:[^{QUOTES}]|(?<=[א-ת])\"(?=[א-ת]))*)[{QUOTES}](\*?)")
_QUOTED_VALUE = re.compile(rf"\"((?:[^\"]|\"\")*)\"(\*?)|[{QUOTES}]([^{QUOTES}]*)[{QUOTES}](\*?)")
_UNQUOTED = rf"[^\s(){QUOTES}](?:[^\s()]|\([^\s()]*\))*"
_UNQUOTED_VALUE = re.compile(_UNQUOTED)
_SPACED_VALUES = {
    "call_number": re.compile(
        rf"{_UNQUOTED}(?: +(?!{OPERATOR.pattern})"
        r"(?:\.?[A-Za-z]{0,3}\.?[0-9][^\s()]*|[A-Z]{1,4}\*?(?![^\s)])))*"
    ),
    "isbn": re.compile(rf"(?:97[89][- ]?)?(?:[0-9][- ]?){{9}}[0-9Xx](?![^\s)])|{_UNQUOTED}"),
    "issn": re.compile(rf"[0-9]{{4}} [0-9]{{3}}[0-9Xx](?![^\s)])|{_UNQUOTED}"),
    "year": re.compile(rf"\[\S+ TO \S+\]|[0-9]{{4}} (?:\.\.|[-–—]) [0-9]{{1,4}}(?![^\s)])|{_UNQUOTED}"),
    "number": re.compile(rf"(?:\([A-Za-z]+\)(?=\w))?{_UNQUOTED}"),
}
_ANY_VALUE = re.compile(r"\*+(?![^\s)])")
_QUOTED_END = rf"(?:[{QUOTES}]([^{QUOTES}]*)[{QUOTES}]|([^\s(){QUOTES}]*?))"
_QUOTED_RANGE = re.compile(rf"(?=\S*[{QUOTES}]){_QUOTED_END}\.\.{_QUOTED_END}(?![^\s)])")
_ISSUER = re.compile(r"\([A-Za-z]+\)\w")


class QueryToken(NamedTuple):
    """A clause, operator or bracket, with the + or - `sign` before it."""

    kind: Literal["clause", "AND", "OR", "NOT", "NEAR", "(", ")"]
    clause: Query = MATCH_ALL
    """For an operator, the terms that it stands for if it lacks an operand."""
    sign: str = ""
    value: float = 1.0
    """The distance of NEAR, or the boost after a closing bracket."""


def _build_range_query(field: str, first: str, last: str) -> Query:
    return RangeQuery(field, first, last) if first or last else ExistsQuery(field)


def _build_shelf_range_query(first: str, last: str) -> Query:
    """Return the query for the call numbers between two ends, which may be open or in reverse order."""
    first, last = (end.strip(" *") for end in (first, last))
    first_key, last_key = make_shelf_key(first), make_shelf_key(last)
    if last_key and first_key[: len(last_key)] > last_key:
        first, last = last, first
    return _build_range_query("call_number", first, last)


def _build_exists_query(field: str) -> Query:
    """Return the query for `field:*`."""
    if field.startswith("marc."):
        return build_marc_query(field, "")
    if field in ("id", "access"):
        return MATCH_ALL if field == "id" else FacetQuery(field, "staff")
    return ExistsQuery("author" if field == "name" else field)


def _build_value_query(field: str, value: str, truncated: bool = False) -> Query | None:
    """Return the query for one of `VALUE_FIELDS`, or None if `value` is invalid for it."""
    if not value:
        return None
    if field in EXACT_FIELDS:
        return KeywordQuery(field, value, truncated)
    if field == "name":
        return None if truncated else NameQuery(value)
    if field == "added":
        return (dates := parse_date_range(value)) and _build_range_query(field, *dates)
    if field == "access" and value.lower() != "staff":
        return None
    return parse_year_filter(value + "*" * truncated) if field == "year" else FacetQuery(field, value)


def get_field_prefix(field: str) -> str:
    """Return the name of `field` in the query syntax."""
    return "call" if field == "call_number" else field


def match_field_prefix(text: str, position: int, starts_clause: bool) -> re.Match[str] | None:
    """Match a field prefix at `position`. With `starts_clause`, more fields allow a space after the colon."""
    match = _FIELD.match(text, position) or _SPACED_IDENTIFIER.match(text, position)
    return match or (_SPACED_FIELD.match(text, position) if starts_clause else None)


class _Scanner:
    """A cursor over query text. `fields` is the stack of default fields, one per open bracket."""

    def __init__(self, text: str, match: MatchMode, field: str | None) -> None:
        self._opens_with_label = bool(_SPACED_FIELD.match(text.lstrip().lstrip("(")))
        self.text, self.match, self.position = text, match, 0
        self.tokens: list[QueryToken] = []
        self.fields: list[str | None] = [field]

    def _consume(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match `pattern` at the cursor and advance past it."""
        match = pattern.match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def _accept(self, literal: str) -> bool:
        """Advance past `literal` if it is at the cursor, and return whether it was."""
        is_present = self.text.startswith(literal, self.position)
        self.position += len(literal) * is_present
        return is_present

    def scan(self) -> list[QueryToken]:
        """Return all tokens, closing any brackets left open."""
        while self._consume(_SPACE) and self.position < len(self.text):
            if self._accept(")"):
                self._close_bracket()
            elif operator := self._consume(OPERATOR):
                self._add_operator(operator)
            else:
                self._add_operand()
        while len(self.fields) > 1:
            self._close_bracket()
        return self.tokens

    def _close_bracket(self) -> None:
        """Close the innermost bracket, dropping it if it is empty. An unmatched bracket is ignored."""
        boost = self._consume(_BOOST)
        if len(self.fields) == 1:
            return
        self.fields.pop()
        if self.tokens[-1].kind == "(":
            self.tokens.pop()
        else:
            self.tokens.append(QueryToken(")", value=float(boost[1]) if boost else 1.0))

    def _add_operator(self, operator: re.Match[str]) -> None:
        field = self.fields[-1]
        fallback = join_clauses(
            build_term_queries(operator[0], field if field in TEXT_FIELDS else None), self.match
        )
        if operator[1]:
            self.tokens.append(QueryToken("NEAR", fallback, value=int(operator[1])))
        else:
            self.tokens.append(
                QueryToken(
                    "AND" if operator[0] == "AND" else "OR" if operator[0] == "OR" else "NOT", fallback
                )
            )

    def _add_operand(self) -> None:
        """Add the clause or opening bracket at the cursor, with its sign, field and boost."""
        signed = self._consume(_SIGN)
        sign = signed[0] if signed else ""
        start, field = self.position, self.fields[-1]
        starts_clause = not self.tokens or self.tokens[-1].kind not in ("clause", ")")
        # A text that opens with one label may have more: "Title: Emma Author: Austen".
        if prefix := match_field_prefix(self.text, start, starts_clause or self._opens_with_label):
            field = prefix[0].partition(":")[0].lower()
            field, self.position = "call_number" if field == "call" else field, prefix.end()
        if not (field == "number" and _ISSUER.match(self.text, self.position)) and self._accept("("):
            if len(self.fields) > MAX_NESTING_DEPTH:
                raise InputError(
                    t"The search has more than {MAX_NESTING_DEPTH} levels of brackets. Use fewer."
                )
            self.fields.append(field)
            self.tokens.append(QueryToken("(", sign=sign))
            return
        clause = self._read_clause(field)
        if clause is None and field in VALUE_FIELDS:
            self.position = start
            clause = self._read_text(None)
        if clause is not None:
            boost = self._consume(_BOOST)
            self.tokens.append(
                QueryToken("clause", boost_query(clause, float(boost[1])) if boost else clause, sign)
            )

    def _read_clause(self, field: str | None) -> Query | None:
        """Read one clause of `field`, or return None if it is invalid or has no terms."""
        if field and self._consume(_ANY_VALUE):
            return _build_exists_query(field)
        if field and field.startswith("marc."):
            return self._read_marc_text(field)
        return self._read_value(field) if field in VALUE_FIELDS else self._read_text(field)

    def _read_marc_text(self, field: str) -> Query | None:
        if phrase := self._consume(_PHRASE):
            query = build_marc_query(field, phrase[2] + phrase[3], phrase[1])
        elif chunk := self._consume(_CHUNK):
            query = build_marc_query(field, _ENDS_IN_BOOST.sub("", chunk[0]))
        else:
            return None
        return query if query.terms else None

    def _read_value(self, field: str) -> Query | None:
        """Read a value of one of `VALUE_FIELDS`, or return None if it is invalid."""
        if field == "call_number" and (ends := self._consume(_QUOTED_RANGE)):
            return _build_shelf_range_query(ends[1] or ends[2] or "", ends[3] or ends[4] or "")
        if quoted := self._consume(_QUOTED_VALUE):
            value = quoted[1].replace('""', '"') if quoted[1] is not None else quoted[3]
            return _build_value_query(field, value, bool(quoted[2] or quoted[4]))
        if unquoted := self._consume(_SPACED_VALUES.get(field, _UNQUOTED_VALUE)):
            value = _ENDS_IN_BOOST.sub("", unquoted[0])
            if field == "call_number" and RANGE_SEPARATOR in value:
                return _build_shelf_range_query(*value.split(RANGE_SEPARATOR, 1))
            return _build_value_query(field, value.rstrip("*"), value.endswith("*"))
        return None

    def _read_text(self, field: str | None) -> Query | None:
        """Read a phrase or a chunk of terms, or return None if it has no terms."""
        if self._accept(MATCH_ALL_TEXT):
            return MATCH_ALL
        if phrase := self._consume(_PHRASE):
            return build_phrase_query(phrase[2] + phrase[3], field, phrase[1])
        if key := self._consume(MUSICAL_KEY):
            return build_term_queries(hyphenate_musical_key(key), field)[0]
        chunk = self._consume(_CHUNK)
        if not chunk:
            return None
        boost = _ENDS_IN_BOOST.search(chunk[0])
        clauses = build_term_queries(chunk[0][: boost.start()] if boost else chunk[0], field, wildcards=True)
        if not clauses:
            return None
        clause = join_clauses(clauses, self.match)
        return boost_query(clause, float(boost[1])) if boost else clause


def _demote_dangling_operators(tokens: list[QueryToken]) -> list[QueryToken]:
    """Turn each operator that lacks an operand into a term: IT OR NOT is three terms."""
    has_right = False
    for index in reversed(range(len(tokens))):
        token = tokens[index]
        if token.kind in ("clause", "(", ")"):
            has_right = token.kind != ")"
            continue
        has_left = token.kind == "NOT" or (index > 0 and tokens[index - 1].kind != "(")
        if not (has_left and has_right):
            tokens[index] = QueryToken("clause", token.clause)
        has_right = tokens[index].kind == "NOT"
    return tokens


def tokenize_query(text: str, match: MatchMode, field: str | None) -> list[QueryToken]:
    """Return the tokens of `text`, with balanced non-empty brackets and operands for every operator."""
    return _demote_dangling_operators(_Scanner(text, match, field).scan())
