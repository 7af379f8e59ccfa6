"""Aggregations over the works of a cluster's records, by scripts, since `cardinality` only estimates.

Each runs once for each partition of the works, which bounds the memory that it needs.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pressmark.backends.opensearch.client import Json
from pressmark.backends.opensearch.mappings import YEARS
from pressmark.backends.opensearch.view_client import ViewClient
from pressmark.index.doc_values import join_key
from pressmark.index.work_hashes import HASH_SHIFT, MAX_COPIES

WORKS_FIELD, _VALUES_FIELD = "works", "facets"
_PARTITION_SIZE = 100_000

_MAP_PARTITION = """
    long work = 0;
    for (long entry : doc[params.column]) {
        if ((entry & params.copies_mask) != 0) { work = entry >> params.hash_shift }
    }
    work = params.aliases.getOrDefault(Long.toString(work), work);
    if (work % params.partition_count != params.partition) { return }
"""
_LIST_ENTRIES: Json = {
    "init_script": "state.rows = []",
    "map_script": _MAP_PARTITION + "state.rows.add(new ArrayList(doc[params.column]))",
    "combine_script": "return state.rows",
    "reduce_script": "List rows = []; for (shard in states) { rows.addAll(shard ?: []) } return rows",
}
_COUNT_WORKS: Json = {
    "init_script": "state.works = [:]",
    "map_script": _MAP_PARTITION
    + """
    List values = state.works.computeIfAbsent(Long.toString(work), key -> new ArrayList());
    for (String field : params.fields) { values.addAll(doc[field]) }
    """,
    "combine_script": "return state.works",
    "reduce_script": """
    Map works = [:], counts = [:], spans = [:];
    for (shard in states) {
        for (work in (shard ?: [:]).entrySet()) {
            works.computeIfAbsent(work.getKey(), key -> new TreeSet()).addAll(work.getValue());
        }
    }
    for (values in works.values()) {
        String years = '';
        for (String value : values) {
            if (value.startsWith(params.years)) { years += ' ' + value.substring(params.years.length()) }
            else { counts[value] = counts.getOrDefault(value, 0) + 1 }
        }
        spans[years] = spans.getOrDefault(years, 0) + 1;
    }
    return ['total': works.size(), 'counts': counts, 'spans': spans];
    """,
}


@dataclass(slots=True)
class ValueCounts:
    """The numbers of works among the matches of one query."""

    total: int = 0
    by_value: Counter[str] = field(default_factory=Counter)
    """By facet and value, as `join_key` joins them."""
    by_spans: Counter[str] = field(default_factory=Counter)
    """By the first and last years of all of a work's matches, separated by spaces."""


def _run_script(
    client: ViewClient, queries: Sequence[Json], record_count: int, script: Json, params: Json
) -> Iterator[list[Any]]:
    """Yield for each partition the results of `script` on `queries`, which match `record_count` at most."""
    partition_count = -(-record_count // _PARTITION_SIZE)
    params = params | {"column": WORKS_FIELD, "copies_mask": MAX_COPIES, "hash_shift": HASH_SHIFT}
    for partition in range(partition_count):
        metric = script | {"params": params | {"partition": partition, "partition_count": partition_count}}
        requests = ({"query": query, "aggs": {"works": {"scripted_metric": metric}}} for query in queries)
        yield [response["aggregations"]["works"]["value"] for response in client.search_all(requests)]


def read_work_hashes(client: ViewClient) -> Iterator[list[list[int]]]:
    """Yield in batches the work hashes of every record of the view."""
    for (rows,) in _run_script(
        client, [{"match_all": {}}], client.summary.records, _LIST_ENTRIES, {"aliases": {}}
    ):
        yield rows


def count_distinct_works(
    client: ViewClient,
    queries: Sequence[Json],
    record_count: int,
    aliases: Mapping[str, int],
    *,
    by_value: bool,
) -> list[ValueCounts]:
    """Return the counts for each of `queries`, of which none matches more than `record_count` records.

    `aliases` maps the hash of a primary key to another of its work. Without `by_value`, only totals count.
    """
    params = {"aliases": aliases, "fields": [_VALUES_FIELD] * by_value, "years": join_key(YEARS, "")}
    all_counts = [ValueCounts() for _ in queries]
    for parts in _run_script(client, queries, record_count, _COUNT_WORKS, params):
        for counts, part in zip(all_counts, parts, strict=True):
            counts.total += part["total"]
            counts.by_value.update(part["counts"])
            counts.by_spans.update(part["spans"])
    return all_counts
