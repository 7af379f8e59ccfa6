"""Split text into terms. docs/text-rules.md states the rules."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

import regex

from pressmark.analysis.folding import fold_text

MAX_TERM_LENGTH = 100

# Joins the parts of a token and is dropped from its term. Unicode classes it as a letter.
WORD_JOINER = "\N{MODIFIER LETTER APOSTROPHE}"
_UNSPACED = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Bopomofo}\p{Yi}\p{Line_Break=SA}ー〆]&&[\p{L}\p{N}]]"
)
LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]"
_CLITIC = rf"(?:s|t|d|m|ll|re|ve)(?!{LETTER})"
SYMBOL_TERM = rf"(?:[a-z]{{1,2}}\+\+|[a-z]\#|[a-z]\+(?!{LETTER}))"
_TOKEN = regex.compile(
    rf"""(?P<unspaced>{_UNSPACED}\p{{M}}*)
    | {SYMBOL_TERM} | &+
    | (?!{WORD_JOINER}*+\p{{M}}){LETTER}+
      (?: (?<=[0-9]) (?: \.(?=[0-9]) | (?<![0-9]{{4}}),(?=[0-9]{{3}}(?![0-9])) ) {LETTER}+ )*
      (?P<ending>'{_CLITIC})?""",
    regex.VERBOSE | regex.VERSION1,
)
# Each of these replaces one character with one, so that offsets are preserved.
_CONTEXTUAL_CHARACTER = regex.compile(
    rf"""(?P<apostrophe>(?<=(?<!{LETTER})(?:[cdjlmnost]|qu)){WORD_JOINER}|{WORD_JOINER}(?=s(?!{LETTER}))|(?<=n){WORD_JOINER}(?=t\b))
    | (?P<hyphen>(?<=\p{{Arabic}})\u200c)
    | \u200c | (?<=l)·(?=l) | (?<=\p{{Hebrew}})["'](?=\p{{Hebrew}})""",
    regex.VERBOSE | regex.VERSION1,
)
_DOTTED_THOUSANDS = regex.compile(r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+")
_ACCIDENTALS = {"sharp": "#", "flat": "b"}
_DIGRAPHS = str.maketrans(dict(zip("äöüåøÄÖÜÅØ", ("ae", "oe", "ue", "aa", "oe") * 2, strict=True)))
_HAS_DIGRAPH_LETTER = re.compile("[äöüåøÄÖÜÅØ\u0308\u030a\u212b]")
_DOTTED_NAME = re.compile(r"[a-z][a-z0-9]+\.[a-z]{2,3}")
# In text without these, only hyphens join tokens.
_NEEDS_FULL_ANALYSIS = re.compile(r"[^ -~]|['+#&]|[.,](?<=[a-z0-9].)[a-z0-9]|-(?:sharp|flat)")
_HYPHENATED = re.compile("[a-z0-9]+(?:-[a-z0-9]+)*")
_NUMBER_RANGE = re.compile("-(?<=[0-9]-)[0-9]")
_OUTER_PUNCTUATION = ".,:;()[]\"'?!/-"


class AnalyzedChunk(NamedTuple):
    """The index terms of one whitespace-delimited chunk of text."""

    terms: tuple[str, ...]
    """Each takes one position and counts towards the field's length."""
    stacked: tuple[tuple[int, str], ...]
    """Same-position terms, as (index into `terms`, term)."""


class Token(NamedTuple):
    """One term with its offsets in the folded text."""

    term: str
    start: int
    end: int
    alternate: str
    """Another spelling, such as a possessive without its ending, or empty."""
    is_unspaced: bool


class TokenGroup(NamedTuple):
    """Tokens written as one word, or as one run of a script without spaces."""

    tokens: tuple[Token, ...]
    catenated: str
    """The joined tokens. Empty for a single token, or if joining would form another word or number."""


def resolve_contextual_characters(folded: str) -> str:
    """Return `folded` with the characters that depend on their neighbours resolved, at the same length."""
    if folded.isascii():
        return folded
    return _CONTEXTUAL_CHARACTER.sub(
        lambda match: "'" if match["apostrophe"] else "-" if match["hyphen"] else WORD_JOINER, folded
    )


def _iter_tokens(text: str) -> Iterator[Token]:
    """Yield the tokens of `text`, which is folded and has its contextual characters resolved."""
    for match in _TOKEN.finditer(text):
        term, alternate = match[0].replace(WORD_JOINER, "").replace(",", ""), ""
        if match["ending"]:
            base, _, ending = term.partition("'")
            # "Don't" is no form of "don".
            term, alternate = base + ending, "" if ending == "t" else base
        elif term.startswith("&"):
            term = "and"
        elif "." in term and _DOTTED_THOUSANDS.fullmatch(term):
            alternate = term.replace(".", "")
        if term:
            alternate = alternate if len(alternate) < MAX_TERM_LENGTH else ""
            yield Token(
                term[:MAX_TERM_LENGTH], match.start(), match.end(), alternate, match["unspaced"] is not None
            )


def _get_connector(text: str, left: Token, right: Token) -> str:
    """Return what joins two adjacent tokens: "." (U.S., Node.js), "-" (a compound), "+" (a run) or ""."""
    gap = text[left.end : right.start]
    if left.is_unspaced or right.is_unspaced:
        return "+" if left.is_unspaced and right.is_unspaced and not gap else ""
    if "&" in (text[left.start], text[right.start]):
        return "" if gap else "+"
    if gap in ("-", "'"):
        # 1-2 is not 12.
        return "+" if left.term[-1].isdigit() and right.term[0].isdigit() else "-"
    if gap == "." and all(len(token.term) <= 2 and token.term.isalpha() for token in (left, right)):
        return "."
    return "." if gap == "." and _DOTTED_NAME.fullmatch(text, left.start, right.end) else ""


def _make_token_group(tokens: list[Token], connectors: list[str]) -> TokenGroup:
    """Return the group of `tokens` that `connectors` join."""
    if not connectors or "+" in connectors:
        return TokenGroup(tuple(tokens), "")
    if len(tokens) == 2 and tokens[0].term in tuple("abcdefg") and tokens[1].term in _ACCIDENTALS:
        return TokenGroup(tuple(tokens), tokens[0].term + _ACCIDENTALS[tokens[1].term])
    catenated = "".join(token.term for token in tokens)
    return TokenGroup(tuple(tokens), catenated if len(catenated) <= MAX_TERM_LENGTH else "")


def split_token_groups(folded: str) -> list[TokenGroup]:
    """Return the token groups of the `folded` text."""
    text = resolve_contextual_characters(folded)
    tokens = list(_iter_tokens(text))
    connectors = ["", *(_get_connector(text, *pair) for pair in pairwise(tokens)), ""]
    groups, start = [], 0
    for stop in range(1, len(tokens) + 1):
        # Initials bind more tightly than a hyphen: "non-U.S." has the term "us".
        if not connectors[stop] or (
            connectors[stop] != "." and "." in (connectors[stop - 1], connectors[stop + 1])
        ):
            groups.append(_make_token_group(tokens[start:stop], connectors[start + 1 : stop]))
            start = stop
    return groups


def iter_stacked_terms(group: TokenGroup) -> Iterator[tuple[int, int, str]]:
    """Yield (first token index, last token index, term) for each same-position term of `group`."""
    last = len(group.tokens) - 1
    if group.catenated:
        yield 0, last, group.catenated
        if (last_token := group.tokens[last]).alternate:
            yield 0, last, group.catenated.removesuffix(last_token.term) + last_token.alternate
    for index, token in enumerate(group.tokens):
        if token.alternate:
            yield index, index, token.alternate


def analyze_chunk_fully(chunk: str) -> AnalyzedChunk:
    """Analyse `chunk` as spelt, without the ASCII fast path."""
    chunk_terms: list[str] = []
    stacked: list[tuple[int, str]] = []
    for group in split_token_groups(fold_text(chunk)):
        stacked += [(len(chunk_terms) + first, term) for first, _, term in iter_stacked_terms(group)]
        chunk_terms += [token.term for token in group.tokens]
    return AnalyzedChunk(tuple(chunk_terms), tuple(stacked))


def get_simple_term(chunk: str) -> str:
    """Return the term of a `chunk` that folds to ASCII letters and digits within punctuation, or else ""."""
    term = fold_text(chunk).strip(_OUTER_PUNCTUATION)
    return term[:MAX_TERM_LENGTH] if term.isascii() and term.isalnum() else ""


def _analyze_spelling(chunk: str) -> AnalyzedChunk:
    """Analyse `chunk` as spelt, with a fast path for plain and hyphenated ASCII."""
    folded = fold_text(chunk)
    if len(folded) > MAX_TERM_LENGTH or _NEEDS_FULL_ANALYSIS.search(folded):
        return analyze_chunk_fully(chunk)
    chunk_terms: list[str] = []
    stacked = []
    for word in _HYPHENATED.findall(folded):
        if "-" in word and not _NUMBER_RANGE.search(word):
            stacked.append((len(chunk_terms), word.replace("-", "")))
        chunk_terms += word.split("-")
    return AnalyzedChunk(tuple(chunk_terms), tuple(stacked))


def expand_digraphs(text: str) -> str:
    """Return Mueller for Müller and Aarhus for Århus, or "" if `text` has no such letter."""
    if text.isascii() or not _HAS_DIGRAPH_LETTER.search(text):
        return ""
    composed = normalize("NFC", text)
    return expanded if (expanded := composed.translate(_DIGRAPHS)) != composed else ""


def analyze_chunk(chunk: str) -> AnalyzedChunk:
    """Analyse one item of `text.split()`, independently of its neighbours, stacking digraph spellings."""
    written, expanded = _analyze_spelling(chunk), expand_digraphs(chunk)
    if not expanded or len((alternate_chunk := _analyze_spelling(expanded)).terms) != len(written.terms):
        return written
    differing = [
        (index, term) for index, term in enumerate(alternate_chunk.terms) if term != written.terms[index]
    ]
    return AnalyzedChunk(
        written.terms, tuple(dict.fromkeys((*written.stacked, *differing, *alternate_chunk.stacked)))
    )


analyze_chunk_cached = lru_cache(maxsize=8192)(analyze_chunk)


def tokenize_text(text: str) -> list[str]:
    """Return the terms of `text` in order, without same-position terms."""
    return [term for chunk in text.split() for term in analyze_chunk_cached(chunk).terms]
