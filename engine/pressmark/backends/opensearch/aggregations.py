"""Facet counts from a cluster's aggregations."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pressmark.backends.opensearch.client import Json
from pressmark.backends.opensearch.mappings import YEARS
from pressmark.backends.opensearch.query_dsl import (
    match_all_of,
    match_key_ranges,
    match_name_forms,
    match_values,
)
from pressmark.backends.opensearch.term_source import (
    OpenSearchTermSource,
    read_buckets,
    request_buckets,
    request_top_headings,
)
from pressmark.errors import CatalogueError
from pressmark.index.authors import group_forms
from pressmark.query.filters import PERIOD_LENGTHS
from pressmark.records.fields import CLASS_FACETS, CLASSIFICATION_FACETS
from pressmark.retrieval.facets import (
    FACET_COLUMNS,
    MAX_CLASSES,
    MAX_HEADINGS,
    FacetCounts,
    count_periods,
    select_top_headings,
    sort_by_count,
)
from pressmark.retrieval.filters import get_subject_range

type QueryCounter = Callable[[Sequence[Json]], list[int]]
"""Returns a count for each of some queries."""

_MAX_VALUES = 65_000
_VALUES_FIELD = "facets"
"""Holds the values of every facet that is not in `FACET_COLUMNS`."""


def _get_limit(name: str) -> int:
    return MAX_CLASSES if name in CLASSIFICATION_FACETS else MAX_HEADINGS


def create_facet_requests(query: Json, names: Sequence[str]) -> dict[str, Json]:
    """Return the requests, by key, that count the facets `names` among the matches of `query`."""
    requests = {
        name: request_top_headings(query, FACET_COLUMNS[name], _get_limit(name))
        for name in names
        if name in FACET_COLUMNS
    }
    if any(name not in FACET_COLUMNS for name in names):
        requests[_VALUES_FIELD] = request_buckets(query, _VALUES_FIELD, _MAX_VALUES, shard_size=_MAX_VALUES)
    return requests


def read_facet_counts(
    terms: OpenSearchTermSource,
    query: Json,
    names: Sequence[str],
    responses: Mapping[str, Json],
    count_distinct: QueryCounter | None = None,
) -> FacetCounts:
    """Return the counts of `names` from the `responses` to `create_facet_requests(query, names)`.

    For the facets in `FACET_COLUMNS`, `count_distinct` can count something other than records, such as works.
    """
    values = _read_values(responses[_VALUES_FIELD]) if _VALUES_FIELD in responses else {}

    def get_counts(name: str) -> dict[str, int]:
        if name in CLASS_FACETS:
            return sort_by_count(values[name])
        if name in PERIOD_LENGTHS:
            years = np.array([span.split() for span in values[YEARS]], np.int32).reshape(-1, 2).T.copy()
            group_counts = np.array([*enumerate(values[YEARS].values())], np.int64).reshape(-1, 2)
            return count_periods(name, [(group_counts, years)])
        return _count_column(terms, query, name, responses[name], count_distinct)

    return {name: get_counts(name) for name in names}


def _count_column(
    terms: OpenSearchTermSource, query: Json, name: str, response: Json, count_distinct: QueryCounter | None
) -> dict[str, int]:
    """Return the counts of `name`, one of `FACET_COLUMNS`, given the `response` to its first request."""
    column = FACET_COLUMNS[name]

    def count_keys(limit: int) -> dict[str, int]:
        is_first = limit == _get_limit(name)
        buckets = response if is_first else terms.search(request_top_headings(query, column, limit))
        return terms.read_top_headings(query, column, limit, buckets)

    def recount(keys: Sequence[str]) -> dict[str, int]:
        clauses = _create_value_clauses(terms, name, keys)
        queries = [match_all_of([query, clause]) for clause in clauses.values()]
        counts = (count_distinct or terms.count_matches)(queries)
        return {value: count for value, count in zip(clauses, counts, strict=True) if count}

    if name not in CLASSIFICATION_FACETS:
        return select_top_headings(count_keys, recount)
    counts = count_keys(MAX_CLASSES)
    return sort_by_count(recount(list(counts)) if count_distinct else counts)


def _create_value_clauses(terms: OpenSearchTermSource, name: str, keys: Sequence[str]) -> dict[str, Json]:
    """Return the values of the facet `name` that `keys` of its column stand for, each with its query."""
    column = FACET_COLUMNS[name]
    if name == "author":
        groups = map(group_forms, terms.find_name_forms(keys))
        return {author: match_name_forms(forms) for group in groups for author, forms in group.items()}
    if name == "subject":
        labels = terms.get_heading_labels([(name, key) for key in keys])
        return {
            label.text: match_key_ranges(column, [get_subject_range(key)])
            for label, key in zip(labels, keys, strict=True)
        }
    return {key: match_values(column, [key]) for key in keys}


def _read_values(response: Json) -> FacetCounts:
    if response["aggregations"]["values"]["sum_other_doc_count"]:
        raise CatalogueError(t"The results have more than {_MAX_VALUES:,} facet values. Narrow the search.")
    counts: FacetCounts = {name: {} for name in (*CLASS_FACETS, YEARS)}
    for key, count in read_buckets(response).items():
        facet, _, value = key.partition("\0")
        counts[facet][value] = count
    return counts
