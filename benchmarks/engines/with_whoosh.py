"""Whoosh's own matching, scoring and grouping, which Pressmark does not use."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
from whoosh import analysis, fields, index, query, sorting

from benchmarks.terms import read_terms, to_query_term
from benchmarks.workload import FACETS, FIELDS, PAGE_SIZE, Request, Response, Search


def build_index(records: Path, terms: Path, directory: Path) -> None:
    schema = fields.Schema(
        id=fields.ID,
        year=fields.NUMERIC(int),
        record=fields.STORED,
        **{name: fields.TEXT(analysis.SpaceSeparatedTokenizer()) for name in FIELDS},
        **{name: fields.ID(sortable=True) for name in FACETS},
    )
    directory.mkdir()
    with index.create_in(str(directory), schema).writer(limitmb=1024) as writer:
        for row, record in read_terms(records, terms):
            writer.add_document(record=record, **row | {"decade": str(row.get("decade", ""))})


def list_variants() -> list[str]:
    return ["bm25"]


def create_searcher(directory: Path, variant: str, weights: Mapping[str, float]) -> Search:
    reader = index.open_dir(str(directory)).searcher()

    def search(request: Request) -> Response:
        words = [
            query.Or(
                [
                    query.Term(name, to_query_term(word, name), boost=weight)
                    for name, weight in weights.items()
                ]
            )
            for word in request.words
        ]
        clauses = [query.And(words) if request.kind == "all" else query.Or(words)]
        if request.language:
            filters = (
                query.Term("language", request.language),
                query.NumericRange("year", request.first_year, None),
            )
            clauses += [query.ConstantScoreQuery(clause) for clause in filters]
        # Optimising would skip records that cannot reach the top, and leave them out of the facets.
        results = reader.search(
            query.And(clauses), limit=PAGE_SIZE, groupedby=list(FACETS), maptype=sorting.Count, optimize=False
        )
        facets = {name: {value: n for value, n in results.groups(name).items() if value} for name in FACETS}
        ids = [msgspec.json.decode(hit["record"])["id"] for hit in results]
        return Response(sum(facets["type"].values()), facets, ids)

    return search
