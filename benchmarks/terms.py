"""Pressmark's terms for the other engines, so that all of them search the same thing.

The text is analysed beforehand, so their build times leave out tokenising and stemming while Pressmark's
includes them. All fields but the author are stemmed as English, which lets them look up one term a word.
Pressmark stems each record in its own language, so totals can differ by records in other languages.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat
from pathlib import Path

import msgspec

from benchmarks.marc import Row
from benchmarks.workload import FIELDS
from pressmark.analysis.stemming import get_stemmer_id, stem_term, stem_terms
from pressmark.analysis.tokenizer import analyze_chunk
from pressmark.formats.mapping.normalization import clean_text

LANGUAGE = "eng"
UNSTEMMED_FIELD = "author"
_STEMMER = get_stemmer_id(LANGUAGE)


def to_query_term(word: str, field: str) -> str:
    return word if field == UNSTEMMED_FIELD else stem_term(_STEMMER, word)


@lru_cache(maxsize=1 << 20)
def _join_chunk_terms(text: str, is_stemmed: bool) -> str:
    chunk = analyze_chunk(text)
    terms = [*chunk.terms, *(term for _, term in chunk.stacked)]
    return " ".join(stem_terms(_STEMMER, terms) if is_stemmed else terms)


@lru_cache(maxsize=1 << 20)
def _split_chunk_terms(text: str) -> tuple[str, list[str]]:
    chunk = analyze_chunk(text)
    return " ".join(chunk.terms), [term for _, term in chunk.stacked]


def _list_values(row: Row, field: str) -> list[str]:
    return list(map(clean_text, [row["title"]] if field == "title" else row.get(field, [])))


def _get_metadata(row: Row) -> Row:
    metadata = {name: row[name] for name in ("id", "language", "type", "collection")}
    return metadata | ({"year": row["year"], "decade": row["year"] // 10 * 10} if "year" in row else {})


def write_terms(records: Path, output: Path) -> None:
    with records.open("rb") as source, output.open("wb") as target:
        for row in map(msgspec.json.decode, source):
            terms = {
                name: " ".join(
                    map(
                        _join_chunk_terms,
                        " ".join(_list_values(row, name)).split(),
                        repeat(name != UNSTEMMED_FIELD),
                    )
                )
                for name in FIELDS
            }
            target.write(msgspec.json.encode(terms | _get_metadata(row)) + b"\n")


def read_terms(records: Path, terms: Path) -> Iterator[tuple[Row, bytes]]:
    """Each record's terms and facet values, with the record to store."""
    with records.open("rb") as record_file, terms.open("rb") as term_file:
        for record, line in zip(record_file, term_file, strict=True):
            yield msgspec.json.decode(line), record


def _list_unstemmed_values(value: str) -> list[str]:
    """A solid spelling, such as "email" for "e-mail", becomes a value of its own, to leave phrases whole."""
    chunks = list(map(_split_chunk_terms, value.split()))
    return [" ".join(words for words, _ in chunks), *(term for _, stacked in chunks for term in stacked)]


def read_unstemmed(records: Path) -> Iterator[tuple[Row, bytes]]:
    """As `read_terms`, but the words are as written and a field is a list of values."""
    with records.open("rb") as file:
        for record in file:
            row = msgspec.json.decode(record)
            words = {
                name: [part for value in _list_values(row, name) for part in _list_unstemmed_values(value)]
                for name in FIELDS
            }
            yield words | _get_metadata(row), record
