"""SQLite FTS5: an optimised contentless index, a narrow table of facet values, and one pass a page."""

import sqlite3
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import msgspec

from benchmarks.terms import UNSTEMMED_FIELD, read_terms, to_query_term
from benchmarks.workload import FACETS, FIELDS, PAGE_SIZE, Request, Response, Search

_FILE = "index.sqlite"
_FACET_COLUMNS = ", ".join(FACETS)
_TABLES = f"""
    PRAGMA journal_mode = OFF;
    CREATE VIRTUAL TABLE words USING fts5({", ".join(FIELDS)}, content='', tokenize="ascii tokenchars '.+#'");
    INSERT INTO words(words, rank) VALUES ('hashsize', 64000000);
    CREATE TABLE facts(number INTEGER PRIMARY KEY, year, {_FACET_COLUMNS});
    CREATE TABLE records(number INTEGER PRIMARY KEY, record);
"""
_PAGE = f"""
    WITH hits AS MATERIALIZED (
        SELECT number, bm25(words, {", ".join(f":{name}" for name in FIELDS)}) AS score, {_FACET_COLUMNS}
        FROM words CROSS JOIN facts ON number = words.rowid
        WHERE words MATCH :query AND (:language IS NULL OR language = :language AND year >= :first_year)
    )
    SELECT record, NULL, {", ".join("NULL" for _ in FACETS)}
    FROM (SELECT number FROM hits ORDER BY score LIMIT {PAGE_SIZE}) CROSS JOIN records USING (number)
    UNION ALL
    SELECT NULL, count(*), {_FACET_COLUMNS} FROM hits GROUP BY {_FACET_COLUMNS}
"""


def build_index(records: Path, terms: Path, directory: Path) -> None:
    directory.mkdir()
    add_words = f"INSERT INTO words(rowid, {', '.join(FIELDS)}) VALUES (?{', ?' * len(FIELDS)})"
    add_facts = f"INSERT INTO facts VALUES (?, ?{', ?' * len(FACETS)})"
    with closing(sqlite3.connect(directory / _FILE)) as database:
        database.executescript(_TABLES)
        for number, (row, record) in enumerate(read_terms(records, terms)):
            database.execute(add_words, (number, *(row[name] for name in FIELDS)))
            database.execute(add_facts, (number, *(row.get(name) for name in ("year", *FACETS))))
            database.execute("INSERT INTO records VALUES (?, ?)", (number, record))
        database.execute("INSERT INTO words(words) VALUES ('optimize')")
        database.commit()


def list_variants() -> list[str]:
    return ["bm25"]


def create_searcher(directory: Path, variant: str, weights: Mapping[str, float]) -> Search:
    database = sqlite3.connect(directory / _FILE)
    database.executescript(
        f"PRAGMA mmap_size = {1 << 40}; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -262144;"
    )
    boosts = {name: weights.get(name, 0.0) for name in FIELDS}

    stemmed_fields = " ".join(name for name in weights if name != UNSTEMMED_FIELD)

    def format_word(word: str) -> str:
        stemmed = f'{{{stemmed_fields}}}: "{to_query_term(word, "title")}"'
        return f'({stemmed} OR {UNSTEMMED_FIELD}: "{word}")' if UNSTEMMED_FIELD in weights else stemmed

    def search(request: Request) -> Response:
        query = (" AND " if request.kind == "all" else " OR ").join(map(format_word, request.words))
        parameters = boosts | {"query": query, "language": request.language, "first_year": request.first_year}
        ids: list[str] = []
        facets: dict[str, Counter[str]] = {name: Counter() for name in FACETS}
        for record, count, *values in database.execute(_PAGE, parameters):
            if record:
                ids.append(msgspec.json.decode(record)["id"])
            for name, value in zip(FACETS, values, strict=True):
                if value is not None:
                    facets[name][str(value)] += count
        return Response(facets["type"].total(), facets, ids)

    return search
