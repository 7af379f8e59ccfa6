"""The word lists in pressmark_data/wording, merged over all languages.

A query names no language, so every list applies, and the catalogue's contents decide what is accepted.
A phrase is held as its index terms, joined by spaces.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from pressmark.query.ast import CompoundQuery, PhraseQuery, TermQuery
from pressmark.query.builders import build_term_queries
from pressmark.retrieval.known_item import get_clause_terms

MAX_PHRASE_LENGTH = 5
"""The greatest number of typed words in a listed phrase."""

_SEPARATOR = re.compile("[,\n]")


def normalize_phrase(text: str) -> str:
    """Return the index terms of `text`, joined by spaces."""
    clauses = (
        clause
        for clause in build_term_queries(text)
        if isinstance(clause, (TermQuery, CompoundQuery, PhraseQuery))
    )
    return " ".join(term for clause in clauses for term in get_clause_terms(clause))


def _split_list(text: str) -> list[str]:
    return [item.strip() for item in _SEPARATOR.split(text) if item.strip()]


class Wording:
    """The lists of all the files. docs/searching.md describes their keys."""

    def __init__(self, documents: list[dict[str, Any]]) -> None:
        self._documents = documents
        self.small_words = self._read_phrases("request", "small_words")
        self.openings = self._read_phrases("request", "openings")
        self.weak_openings = self._read_phrases("request", "weak_openings")
        self.fillers = self._read_phrases("request", "fillers")
        self.connectives = self._read_phrases("request", "connectives")
        self.closings = self._read_phrases("request", "closings")
        self.author_markers = self._read_phrases("request", "by")
        self.order_phrases = self._read_phrases("request", "in_order")
        self.edition_captions = self._read_phrases("numbering", "edition")
        self.volume_captions = self._read_phrases("numbering", "volume")
        self.year_captions = self._read_phrases("numbering", "year")
        self.cardinals = self._read_numbers("cardinals")
        self.ordinals = self._read_numbers("ordinals")
        self.number_values = {
            **self.cardinals,
            **{term: int(value) for term, value in self._read_pairs("numbering", "round_numbers", None)},
        }
        """By term, the numbers from which all others are composed."""
        self.formats = self._read_named_lists("formats")
        """By phrase, the type of material."""
        self.names = self._read_named_lists("names")
        """By phrase, the heading."""
        self.name_starts = frozenset(phrase.split()[0] for phrase in self.names)
        self.opening_starts = frozenset(
            phrase.split()[0] for phrase in self.openings | self.weak_openings if phrase
        )
        self.closing_ends = frozenset(
            phrase.split()[-1] for phrase in self.closings | self.order_phrases if phrase
        )
        self.qualifier_terms = frozenset(
            phrase.split()[-1]
            for phrase in (*self.formats, *self.edition_captions, *self.volume_captions)
            if phrase
        )
        """Every qualifier but a year has one of these."""

        self.spelling_fragments: dict[str, list[str]] = defaultdict(list)
        for first, second in self._read_pairs("spelling", "fragments", None):
            self.spelling_fragments[first].append(second)
            self.spelling_fragments[second].append(first)
        self.fragment_pattern = re.compile("|".join(sorted(self.spelling_fragments, key=len, reverse=True)))
        self.spelling_rules, self.sound_rules = self._read_rules("rules"), self._read_rules("sounds")
        self.abbreviations: dict[str, list[str]] = defaultdict(list)
        """By term, the phrases that may stand for it."""
        for short, full in self._read_pairs("abbreviations", "one_way", " = "):
            self.abbreviations[short].append(full)
        for short, full in self._read_pairs("abbreviations", "interchangeable", " = "):
            self.abbreviations[short].append(full)
            self.abbreviations[full].append(short)
        self.contextual_abbreviations = self._read_pairs("abbreviations", "in_context", " = ")

    def _iter_values(self, table: str, key: str) -> Iterator[Any]:
        return (document[table][key] for document in self._documents if key in document.get(table, ()))

    def _read_phrases(self, table: str, key: str) -> frozenset[str]:
        return frozenset(
            normalize_phrase(item) for text in self._iter_values(table, key) for item in _split_list(text)
        )

    def _read_pairs(self, table: str, key: str, separator: str | None) -> list[list[str]]:
        return [item.split(separator) for text in self._iter_values(table, key) for item in _split_list(text)]

    def _read_rules(self, key: str) -> list[tuple[re.Pattern[str], str]]:
        return [
            (re.compile(pattern), replacement)
            for rules in self._iter_values("spelling", key)
            for pattern, replacement in rules
        ]

    def _read_numbers(self, key: str) -> Mapping[str, int]:
        """Return the value of each form in the lists `key`, whose items count from 1."""
        return {
            normalize_phrase(form): number
            for text in self._iter_values("numbering", key)
            for number, forms in enumerate(_split_list(text), 1)
            for form in forms.split()
        }

    def _read_named_lists(self, table: str) -> Mapping[str, str]:
        return {
            normalize_phrase(item): name
            for document in self._documents
            for name, text in document.get(table, {}).items()
            for item in _split_list(text)
        }


@cache
def load_wording() -> Wording:
    """Return the word lists, which are read on first use."""
    paths = sorted(files("pressmark_data").joinpath("wording").iterdir(), key=lambda path: path.name)
    return Wording([tomllib.loads(path.read_text(encoding="utf-8")) for path in paths])
