"""From facet filters to the bitmap of the records that pass them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import product
from typing import get_args

import numpy as np

from pressmark.analysis.sort_keys import SUBDIVISION
from pressmark.index.authors import find_docs_by_name
from pressmark.index.doc_sets import DocSet, intersect_docs, is_bitmap
from pressmark.index.doc_values import (
    COPIES_COLUMN,
    INDEXED_PRESENCE_FIELDS,
    PRESENCE_COLUMN,
    SHELVED,
    get_heading_column,
    join_key,
    make_heading_key,
)
from pressmark.index.kernels.facets import find_groups, set_group_ranges
from pressmark.index.reader import IndexReader
from pressmark.index.segment_reader import SegmentReader
from pressmark.query.ast import ExistsQuery, FacetQuery, NameQuery, RangeQuery, YearRangeQuery
from pressmark.query.filters import PERIOD_LENGTHS, FacetFilter, FilterSet, YearRange, close_year_range
from pressmark.records.availability import Availability
from pressmark.records.copy_lists import parse_copy_key
from pressmark.records.fields import CLASS_FACETS
from pressmark.util.arrays import Array

FilterQuery = YearRangeQuery | FacetQuery | NameQuery | ExistsQuery | RangeQuery
"""The query leaves that `convert_to_filter` accepts."""
GROUP_FACETS = (*CLASS_FACETS, SHELVED)
"""The facets whose values belong to facet groups."""

_MAX_CHARACTER = "\U0010ffff"
_AFTER_SUBDIVISION = chr(ord(SUBDIVISION) + 1)
ANY_STATUS = FacetFilter("status", get_args(Availability)[1:])


def convert_to_filter(query: FilterQuery) -> FacetFilter:
    """Return the filter that passes the same records as `query`."""
    match query:
        case YearRangeQuery(first, last):
            return FacetFilter("year", ((first, last),))
        case RangeQuery(field, first, last):
            return FacetFilter(field, ((first, last),))
        case NameQuery(name):
            return FacetFilter("author", (name,))
        case ExistsQuery(field):
            return FilterSet.parse({"has": [field]}).filters[0]
    return FilterSet.parse({query.facet: [query.value]}).filters[0]


def expand_filters(filter_set: FilterSet) -> list[FacetFilter]:
    """Return the filters to apply. A location, a collection and a status must also hold for one copy."""
    filters = list(filter_set.filters)
    required = {item.facet: item.values for item in filters if not item.is_negated}
    locations, collections = required.get("location", ()), required.get("collection", ())
    if locations and collections:
        filters.append(
            FacetFilter(SHELVED, tuple(join_key(*pair) for pair in product(locations, collections)))
        )
    if "status" in required and (locations or collections):
        filters.append(FacetFilter(COPIES_COLUMN, (locations, collections, required["status"])))
    return filters


def get_key_ranges(facet_filter: FacetFilter) -> tuple[str, list[tuple[str, str]]]:
    """Return the key column and the half-open key ranges of a filter by subject, class, date or shelf."""
    facet, values = facet_filter.facet, facet_filter.values
    if facet == "subject":
        keys = (make_heading_key(facet, value) for value in values)
        return get_heading_column(facet), [get_subject_range(key) for key in keys]
    if facet == "call_number":
        ends = ((make_heading_key(facet, first), make_heading_key(facet, last)) for first, last in values)
        return get_heading_column(facet), [(first, last + _MAX_CHARACTER) for first, last in ends]
    if facet == "added":
        return facet, [(first, last + _MAX_CHARACTER) for first, last in values]
    return facet, [(value, value + "\0") for value in values]


def get_subject_range(key: str) -> tuple[str, str]:
    """Return the half-open range of the subject heading with the filing key `key` and its subdivisions."""
    return key, key + _AFTER_SUBDIVISION


def compute_filter_bitmap(reader: IndexReader, filters: Iterable[FacetFilter]) -> Array:
    """Return the bitmap of the docs that pass all of `filters`. It may include deleted docs."""
    filters, bitmap = list(filters), reader.create_bitmap()
    for segment in reader.segments:
        passes = _select_groups(reader, segment, filters)
        set_group_ranges(bitmap[segment.bitmap_slice], segment.facet_groups.starts, passes)
    for matches in _match_key_columns(reader, filters):
        bitmap &= matches
    return bitmap


def apply_filters(reader: IndexReader, filters: Sequence[FacetFilter], candidates: DocSet) -> DocSet:
    """Return the `candidates` that pass all of `filters`."""
    if is_bitmap(candidates):
        return intersect_docs(candidates, compute_filter_bitmap(reader, filters))
    passes = np.empty(len(candidates), np.bool_)
    for index, span, doc_ids in reader.snapshot.split_docs(candidates):
        segment = reader.segments[index]
        groups = find_groups(doc_ids, segment.facet_groups.starts)
        passes[span] = _select_groups(reader, segment, filters).take(groups)
    return reduce(intersect_docs, _match_key_columns(reader, filters), candidates[passes])


def _select_groups(reader: IndexReader, segment: SegmentReader, filters: Iterable[FacetFilter]) -> Array:
    """Return for each facet group whether it passes those of `filters` that test groups."""
    passes = np.ones(len(segment.facet_groups), np.bool_)
    for item in filters:
        if item.facet in PERIOD_LENGTHS:
            passes &= _select_groups_by_year(segment, item.values) ^ item.is_negated
        elif item.facet in GROUP_FACETS:
            passes &= _select_groups_by_value(reader, segment, item) ^ item.is_negated
    return passes


def _match_key_columns(reader: IndexReader, filters: Iterable[FacetFilter]) -> Iterator[Array]:
    """Yield the bitmap of the docs that pass each of those `filters` that test a key column."""
    for item in filters:
        if item.facet not in PERIOD_LENGTHS and item.facet not in GROUP_FACETS:
            matches = _match_key_column(reader, item)
            yield ~matches if item.is_negated else matches


def _match_key_column(reader: IndexReader, facet_filter: FacetFilter) -> Array:
    """Return the bitmap of the docs that have one of the values of a filter on a key column."""
    facet, values = facet_filter.facet, facet_filter.values
    if facet == "has":
        bitmap: Array = np.bitwise_or.reduce([_match_presence(reader, field) for field in values])
        return bitmap
    if facet == "author":
        doc_ids = np.concatenate([find_docs_by_name(reader, name) for name in values])
    elif facet == COPIES_COLUMN:
        allowed = [{value.casefold() for value in choices} for choices in values]
        doc_ids = reader.find_by_key_test(
            facet,
            lambda key: all(
                not choices or value.casefold() in choices
                for value, choices in zip(parse_copy_key(key)[:3], allowed, strict=True)
            ),
        )
    else:
        doc_ids = reader.find_by_key_ranges(*get_key_ranges(facet_filter))
    return reader.create_bitmap(doc_ids)


def _match_presence(reader: IndexReader, field: str) -> Array:
    """Return the bitmap of the docs that have a value in `field`, which is computed once for each reader."""

    def compute_bitmap() -> Array:
        if field == "status":
            return compute_filter_bitmap(reader, [ANY_STATUS])
        if field in INDEXED_PRESENCE_FIELDS:
            return reader.create_bitmap(
                reader.find_by_key_test(PRESENCE_COLUMN, lambda key: f" {field} " in key)
            )
        return reader.create_bitmap(reader.find_by_key_ranges(field, [("", _MAX_CHARACTER)]))

    return reader.get_cached(("presence", field), compute_bitmap)


def _select_groups_by_year(segment: SegmentReader, year_ranges: Iterable[YearRange]) -> Array:
    """Return for each facet group whether its years overlap one of `year_ranges`."""
    first_years, last_years = segment.facet_groups.years
    selected = np.zeros(len(first_years), np.bool_)
    for first, last in map(close_year_range, year_ranges):
        selected |= (last_years >= first) & (first_years <= last)
    # An undated record's first year is after its last.
    selected &= first_years <= last_years
    return selected


def _select_groups_by_value(reader: IndexReader, segment: SegmentReader, facet_filter: FacetFilter) -> Array:
    """Return for each facet group whether it has one of the filter's values, ignoring case."""
    table = segment.facet_groups.values

    def index_folded_values() -> dict[str, list[int]]:
        indexes: dict[str, list[int]] = {}
        for index in range(len(table)):
            indexes.setdefault(table[index].casefold(), []).append(index)
        return indexes

    value_indexes = reader.get_cached(("facet value indexes", segment), index_folded_values)
    selected = np.zeros(len(segment.facet_groups.starts) - 1, np.bool_)
    for value in facet_filter.values:
        for index in value_indexes.get(join_key(facet_filter.facet, value).casefold(), ()):
            selected[table.rows[index]] = True
    return selected
