"""tantivy: one segment, fast fields, and the quickest form of each query that we found."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import msgspec
from tantivy import Document, FieldType, Index, Occur, Query, Schema, SchemaBuilder

from benchmarks.marc import Row
from benchmarks.terms import UNSTEMMED_FIELD, read_terms, to_query_term
from benchmarks.workload import FACETS, FIELDS, NO_FACETS, PAGE_SIZE, WEIGHTS, Request, Response, Search

Clauses = Callable[[Schema, Request, Mapping[str, float]], list[Query]]

# A further field that repeats the stemmed ones of `WEIGHTS`, for matching without scoring. It saves work,
# but fixes at indexing time which fields are searched.
COMBINED = "combined field"
# The Python API cannot ask for a merge, so one thread gets the largest heap allowed and writes one segment.
_HEAP_BYTES = 4_200_000_000
_AGGREGATIONS = {name: {"terms": {"field": name, "size": 1000}} for name in FACETS}


def create_schema_builder(tokenizer: str) -> SchemaBuilder:
    builder = SchemaBuilder()
    for name in FIELDS:
        builder.add_text_field(name, tokenizer_name=tokenizer)
    builder.add_text_field("id", tokenizer_name="raw", index_option="basic")
    for name in ("language", "type", "collection"):
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
    builder.add_unsigned_field("year", fast=True, indexed=True)
    builder.add_unsigned_field("decade", fast=True)
    return builder.add_bytes_field("record", stored=True)


def write_index(rows: Iterable[tuple[Row, bytes]], directory: Path, combined_detail: str) -> None:
    builder = create_schema_builder("whitespace")
    schema = builder.add_text_field(
        "combined", tokenizer_name="whitespace", index_option=combined_detail
    ).build()
    directory.mkdir()
    index = Index(schema, str(directory))
    writer = index.writer(_HEAP_BYTES, 1)
    for row, record in rows:
        document = Document.from_dict(row, schema)
        document.add_bytes("record", record)
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    if (segments := index.searcher().num_segments) > 1:
        print(f"tantivy's index has {segments} segments, which slows it a little.")


def build_index(records: Path, terms: Path, directory: Path) -> None:
    rows = (
        (row | {"combined": " ".join(row[name] for name in WEIGHTS if name != UNSTEMMED_FIELD)}, record)
        for row, record in read_terms(records, terms)
    )
    write_index(rows, directory, "basic")


def list_variants() -> list[str]:
    return ["bm25", NO_FACETS, COMBINED]


def join_queries(occur: Occur, queries: list[Query]) -> Query:
    return queries[0] if len(queries) == 1 else Query.boolean_query([(occur, query) for query in queries])


def _create_filters(schema: Schema, request: Request) -> list[Query]:
    if not request.language:
        return []
    language = Query.term_query(schema, "language", request.language, "basic")
    # The fast field is quicker for checking a few matches, and the inverted index for many.
    has_many_matches = request.kind in ("any", "truncation")
    years = Query.range_query(
        schema, "year", FieldType.Unsigned, request.first_year, None, use_inverted_index=has_many_matches
    )
    return [Query.const_score_query(query, 0.0) for query in (language, years)]


def create_page_searcher(
    directory: Path, variant: str, weights: Mapping[str, float], create_clauses: Clauses
) -> Search:
    """`create_clauses` returns the required clauses of a request, over the given fields and boosts."""
    if variant == COMBINED and weights.keys() != WEIGHTS.keys():
        raise SystemExit(f'"{COMBINED}" holds only {", ".join(WEIGHTS)}. Leave it out with --variants.')
    index = Index.open(str(directory))
    schema, reader = index.schema, index.searcher()

    def search(request: Request) -> Response:
        filters = _create_filters(schema, request)
        ranking = counting = join_queries(Occur.Must, create_clauses(schema, request, weights) + filters)
        # The Python API counts facets in a second pass. That gives the total too, so the first may skip.
        result = reader.search(ranking, PAGE_SIZE, count=variant == NO_FACETS)
        ids = [msgspec.json.decode(reader.doc(hit).get_first("record"))["id"] for _, hit in result.hits]
        if variant == NO_FACETS:
            return Response(result.count, {}, ids)
        if variant == COMBINED:
            counting = join_queries(
                Occur.Must, create_clauses(schema, request, {"combined": 1.0, UNSTEMMED_FIELD: 1.0}) + filters
            )
        facets = {
            name: {str(bucket["key"]): bucket["doc_count"] for bucket in counts["buckets"]}
            for name, counts in reader.aggregate(counting, _AGGREGATIONS).items()
        }
        return Response(sum(facets["type"].values()), facets, ids)

    return search


def _create_word_clauses(schema: Schema, request: Request, weights: Mapping[str, float]) -> list[Query]:
    words = [
        [
            Query.boost_query(Query.term_query(schema, name, to_query_term(word, name), "freq"), weight)
            for name, weight in weights.items()
        ]
        for word in request.words
    ]
    if request.kind == "all":
        return [join_queries(Occur.Should, fields) for fields in words]
    # One flat union of terms is the shape in which tantivy can skip blocks that cannot reach the top.
    return [join_queries(Occur.Should, [query for fields in words for query in fields])]


def create_searcher(directory: Path, variant: str, weights: Mapping[str, float]) -> Search:
    return create_page_searcher(directory, variant, weights, _create_word_clauses)
