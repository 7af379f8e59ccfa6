"""tantivy over the words as written, which is how Pressmark matches phrases and truncations.

tantivy gives a truncation the same score in every record that has it in the same fields, while Pressmark
works out BM25 for it.
"""

from collections.abc import Mapping
from pathlib import Path

from tantivy import Occur, Query, Schema

from benchmarks.engines import with_tantivy
from benchmarks.terms import read_unstemmed
from benchmarks.workload import WEIGHTS, Request, Search

list_variants = with_tantivy.list_variants


def build_index(records: Path, terms: Path, directory: Path) -> None:
    rows = (
        (row | {"combined": [value for name in WEIGHTS for value in row[name]]}, record)
        for row, record in read_unstemmed(records)
    )
    with_tantivy.write_index(rows, directory, "position")


def _create_clauses(schema: Schema, request: Request, weights: Mapping[str, float]) -> list[Query]:
    def create_field_query(field: str) -> Query:
        if request.kind == "phrase":
            return Query.phrase_query(schema, field, list(request.words))
        return Query.regex_query(schema, field, f"{request.words[0]}.*")

    fields = [Query.boost_query(create_field_query(name), weight) for name, weight in weights.items()]
    return [with_tantivy.join_queries(Occur.Should, fields)]


def create_searcher(directory: Path, variant: str, weights: Mapping[str, float]) -> Search:
    return with_tantivy.create_page_searcher(directory, variant, weights, _create_clauses)
