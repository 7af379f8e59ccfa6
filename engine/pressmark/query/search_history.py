"""References to earlier searches, as systematic reviews combine them: #1 AND #2, or/1-4."""

import re
from collections.abc import Sequence

from pressmark.errors import InputError
from pressmark.query.bare_identifiers import detect_identifiers
from pressmark.query.builders import MatchMode, make_disjunction
from pressmark.query.lexer import MATCH_ALL_TEXT, OPERATOR, QUOTES, match_field_prefix
from pressmark.query.parser import MAX_QUERY_LENGTH, is_single_operand, parse
from pressmark.query.printer import query_text

_TOKEN = re.compile(rf"(?:(?<!\w)[{QUOTES}][^{QUOTES}]*[{QUOTES}]|[^\s()])+|[()]")
_SET_REFERENCE = re.compile(r"(-?)#([0-9]{1,9})(\^[0-9.]+)?")
_SPAN = r"#?([0-9]{1,9})(?:[-–]#?([0-9]{1,9}))?"
_RANGE_REFERENCE = re.compile(rf"(and|or)/({_SPAN}(?:,{_SPAN})*)", re.IGNORECASE)
_OPERATORS = ("AND", "OR", "NOT")


def _is_plain_term(token: str) -> bool:
    """Return whether `token` is neither syntax nor a set reference."""
    is_syntax = token[0] in f"()-+^{QUOTES}" or token.upper() in _OPERATORS or OPERATOR.fullmatch(token)
    return not (
        is_syntax
        or _SET_REFERENCE.fullmatch(token)
        or _RANGE_REFERENCE.fullmatch(token)
        or match_field_prefix(token, 0, False)
    )


def _find_reference_indexes(tokens: list[str]) -> list[int]:
    """Return the indexes of the `tokens` that refer to sets.

    Next to a term, as in "Symphony #9", none does.
    """
    return [
        index
        for index, token in enumerate(tokens)
        if _RANGE_REFERENCE.fullmatch(token)
        or (
            _SET_REFERENCE.fullmatch(token)
            and not any(map(_is_plain_term, tokens[max(index - 1, 0) : index + 2]))
        )
    ]


def _parse_set_numbers(token: str, set_count: int) -> list[int]:
    """Return the distinct set numbers in `token`, or raise `InputError` for one outside 1 to `set_count`."""
    set_numbers: list[int] = []
    for first, last in re.findall(_SPAN, token.partition("^")[0]):
        low, high = sorted((int(first), int(last or first)))
        if low < 1 or high > set_count:
            hint = {0: t"There are no earlier sets", 1: t"The only earlier set is #1"}.get(
                set_count, t"The earlier sets are #1 to #{set_count}"
            )
            raise InputError(
                t"There is no set #{low if low < 1 else high}. {hint}. "
                t"To search for the number itself, put it in quotation marks."
            )
        set_numbers += range(low, high + 1)
    return list(dict.fromkeys(set_numbers))


def _find_references(text: str, set_count: int) -> dict[int, list[int]]:
    """Return the set numbers that each reference in `text` names, by token index."""
    tokens = _TOKEN.findall(text)
    if not set_count and len(tokens) == 1 and _SET_REFERENCE.fullmatch(tokens[0]):
        return {}
    return {index: _parse_set_numbers(tokens[index], set_count) for index in _find_reference_indexes(tokens)}


def _to_operand(text: str, match: MatchMode) -> str:
    """Return `text` as one bracketed operand, which also matches it as an ISBN, ISSN or DOI."""
    query = parse(text, match)
    standard = [keyword for keyword in detect_identifiers(text) if keyword.field in ("isbn", "issn", "doi")]
    if standard:
        query = make_disjunction((*standard, query))
    bracketed = f"({text.strip()})"
    if bracketed != "()" and is_single_operand(bracketed, query, match):
        return bracketed
    return f"({query_text(query) or MATCH_ALL_TEXT})"


def _substitute_sets(text: str, references: dict[int, list[int]], sets: dict[int, str]) -> str:
    """Return `text` with each of `references` replaced by its text in `sets`."""
    expanded, offset = "", 0
    for index, token_match in enumerate(_TOKEN.finditer(text)):
        token = token_match[0]
        if index in references and (single := _SET_REFERENCE.fullmatch(token)):
            token = single[1] + sets[int(single[2])] + (single[3] or "")
        elif index in references:
            operator = token.partition("/")[0].upper()
            token = "(" + f" {operator} ".join(sets[set_number] for set_number in references[index]) + ")"
        elif token.upper() in _OPERATORS and (index - 1 in references or index + 1 in references):
            token = token.upper()
        expanded += text[offset : token_match.start()] + token
        offset = token_match.end()
        if references and len(expanded) > MAX_QUERY_LENGTH:
            raise InputError(
                t"With its sets written out, the search has more than {MAX_QUERY_LENGTH:,} characters."
            )
    return expanded + text[offset:]


def expand_sets(text: str, earlier: Sequence[str], match: MatchMode = "all") -> str:
    """Return `text` with its set references expanded.

    `earlier[0]` is #1; each may refer to those before it.
    """
    texts = [*earlier, text]
    references: dict[int, dict[int, list[int]]] = {}
    pending = [len(texts)]
    while pending:
        set_number = pending.pop()
        if set_number not in references:
            references[set_number] = _find_references(texts[set_number - 1], set_number - 1)
            pending += [used for set_numbers in references[set_number].values() for used in set_numbers]
    sets: dict[int, str] = {}
    for set_number in sorted(references)[:-1]:
        sets[set_number] = _to_operand(
            _substitute_sets(texts[set_number - 1], references[set_number], sets), match
        )
    return _substitute_sets(text, references[len(texts)], sets)
