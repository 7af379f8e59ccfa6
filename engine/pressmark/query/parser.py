"""Parse query text into a query tree. docs/query-syntax.md describes the language."""

import re
from itertools import pairwise
from string.templatelib import Template

from pressmark.errors import InputError
from pressmark.query.ast import MATCH_ALL, MATCH_NONE, AndQuery, Query, TermQuery
from pressmark.query.builders import (
    MatchMode,
    boost_query,
    build_proximity_query,
    build_term_queries,
    is_filter_clause,
    iter_leaves,
    join_clauses,
    make_conjunction,
    make_disjunction,
    negate_query,
)
from pressmark.query.lexer import OPERATOR, QUOTES, QueryToken, match_field_prefix, tokenize_query
from pressmark.query.printer import query_text

MAX_QUERY_LENGTH = 10_000
MAX_QUERY_TERMS = 1_000

_MAY_BE_SYNTAX = re.compile(rf"[(){QUOTES}*^]|[a-zA-Z]:|(?i:marc)\.|\?\S|(?<!\S)[-+]\S|AND|OR|NOT|NEAR/")


def _enforce_limit(count: int, limit: int, unit: Template) -> None:
    """Raise `InputError` if `count` of `unit` exceeds `limit`."""
    if count > limit:
        raise InputError(t"The search has {count:,} {unit}, and the most allowed is {limit:,}. Shorten it.")


def _count_leaves(query: Query) -> int:
    return sum(1 for _ in iter_leaves(query))


class _Parser:
    """A recursive-descent parser.

    From lowest to highest precedence: OR, AND, NOT, NEAR. Juxtaposition is AND, or with `match="any"` an OR
    of still lower precedence.
    """

    def __init__(self, tokens: list[QueryToken], match: MatchMode) -> None:
        self._stack = [QueryToken(")"), *reversed(tokens)]
        self.match = match
        self._proximity_pair_count = 0

    def _accept(self, kind: str) -> bool:
        """Consume the next token if it is of `kind`, and return whether it was."""
        is_next = self._stack[-1].kind == kind
        if is_next:
            self._stack.pop()
        return is_next

    def parse_group(self) -> Query:
        """Parse up to the next closing bracket."""
        items: list[tuple[bool, list[list[Query]]]] = []
        while self._stack[-1].kind != ")":
            is_required = self._stack[-1].sign == "+"
            alternatives = [self._parse_conjuncts()]
            while self._accept("OR"):
                alternatives.append(self._parse_conjuncts())
            items.append((is_required, alternatives))
        filters: list[Query] = []
        required: list[Query] = []
        optional: list[Query] = []
        for is_required, alternatives in items:
            clause = make_disjunction(map(make_conjunction, alternatives))
            if len(items) == 1 or is_filter_clause(clause):
                filters.append(clause)
                continue
            if len(alternatives) == 1:
                filters += filter(is_filter_clause, alternatives[0])
                clause = make_conjunction(part for part in alternatives[0] if not is_filter_clause(part))
            (required if is_required and len(alternatives) == 1 else optional).append(clause)
        if required and optional:
            # Beside a required word the others only rank, so their OR is made always true.
            optional.append(MATCH_ALL)
        return make_conjunction((*required, *([make_disjunction(optional)] if optional else ()), *filters))

    def _parse_conjuncts(self) -> list[Query]:
        clauses = [self._parse_negation()]
        while self._accept("AND") or (self.match == "all" and self._stack[-1].kind not in ("OR", ")")):
            clauses.append(self._parse_negation())
        return clauses

    def _parse_negation(self) -> Query:
        is_negated = False
        while self._accept("NOT"):
            is_negated = not is_negated
        clause = self._parse_proximity()
        return negate_query(clause) if is_negated else clause

    def _parse_proximity(self) -> Query:
        chain = [(0, self._parse_operand())]
        while self._stack[-1].kind == "NEAR":
            distance = int(self._stack.pop().value)
            chain.append((distance, self._parse_operand()))
        if len(chain) == 1:
            return chain[0][1]
        pairs = []
        for (_, left), (distance, right) in pairwise(chain):
            self._proximity_pair_count += max(_count_leaves(left), 1) * max(_count_leaves(right), 1)
            _enforce_limit(self._proximity_pair_count, MAX_QUERY_TERMS, t"pairs of words joined by NEAR")
            pairs.append(build_proximity_query(left, right, distance))
        return make_conjunction(pairs)

    def _parse_operand(self) -> Query:
        is_negated = False
        while self._accept("NOT"):
            is_negated = not is_negated
        token = self._stack.pop()
        clause = token.clause
        if token.kind == "(":
            clause = self.parse_group()
            boost = self._stack.pop().value
            clause = clause if boost == 1 else boost_query(clause, boost)
        return negate_query(clause) if is_negated != (token.sign == "-") else clause


def _validate_input(text: str, match: str) -> None:
    if match not in ("all", "any"):
        raise InputError(t'Match must be "all" or "any", not "{match}".')
    _enforce_limit(len(text), MAX_QUERY_LENGTH, t"characters")


def parse_free_text(text: str, match: MatchMode = "all") -> Query:
    """Parse `text` without syntax: operators are terms, and other symbols are punctuation."""
    _validate_input(text, match)
    clauses = build_term_queries(text)
    _enforce_limit(len(clauses), MAX_QUERY_TERMS, t"words")
    if not clauses:
        return MATCH_NONE if text.strip() else MATCH_ALL
    return join_clauses(clauses, match)


def parse(text: str, match: MatchMode = "all") -> Query:
    """Return the query tree of `text`. Only text beyond the length and nesting limits raises `InputError`."""
    if not _MAY_BE_SYNTAX.search(text):
        return parse_free_text(text, match)
    return parse_in_field(None, text, match)


def parse_in_field(field: str | None, text: str, match: MatchMode) -> Query:
    """Parse `text` with `field` as the default field."""
    _validate_input(text, match)
    tokens = tokenize_query(text, match, field)
    _enforce_limit(
        sum(_count_leaves(token.clause) for token in tokens if token.kind == "clause"),
        MAX_QUERY_TERMS,
        t"words",
    )
    return _Parser(tokens, match).parse_group() if tokens else MATCH_NONE


def has_syntax(text: str) -> bool:
    """Return whether `parse` and `parse_free_text` differ on `text`, under either match mode."""
    if not _MAY_BE_SYNTAX.search(text):
        return False
    return parse(text) != parse_free_text(text) or parse(text, "any") != parse_free_text(text, "any")


def starts_with_syntax(text: str) -> bool:
    """Return whether `text` starts with a bracket or a field prefix, and so is never read as a title.

    "Language: an introduction" does not: that colon starts a subtitle.
    """
    text = text.lstrip()
    return text.startswith("(") or match_field_prefix(text, 0, starts_clause=True) is not None


def force_syntax(text: str) -> str:
    """Return text for the same query that is never read as a title."""
    if starts_with_syntax(text):
        return text
    wrapped = f"({text.strip()})"
    # A stray closing bracket in the text would end the wrapping early.
    return wrapped if parse(wrapped) == parse(text) else f"() {text}"


def is_single_operand(text: str, query: Query, match: MatchMode) -> bool:
    """Return whether `text` is one operand that parses to `query`, with no stray bracket or quote."""
    tokens = tokenize_query(f"(NOT {text} OR NOT {text}) AND x", match, None)
    return _Parser(tokens, match).parse_group() == make_conjunction(
        (make_disjunction([negate_query(query)] * 2), TermQuery("x"))
    )


def escape_syntax(text: str) -> str:
    """Return text that `parse` reads as `parse_free_text` reads `text`."""
    free_text_query = parse_free_text(text)
    lowered = OPERATOR.sub(lambda match: match[0].lower(), text)
    if not has_syntax(lowered) and parse_free_text(lowered) == free_text_query:
        return lowered
    if free_text_query == MATCH_NONE:
        return "?"
    texts = list(
        map(
            query_text,
            free_text_query.clauses if isinstance(free_text_query, AndQuery) else (free_text_query,),
        )
    )
    # Commas keep apart what would join up, such as two sets of initials.
    return " ".join(texts) if parse(" ".join(texts)) == free_text_query else ", ".join(texts)
