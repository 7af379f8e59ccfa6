"""Exact counts of facet values in works.

A value's works are its records, less those whose work has an earlier match with that value. So the counts
of facet groups are corrected by one pass over the few matches that share a work. Headings are recounted.
"""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from pressmark.index.doc_values import join_key
from pressmark.index.kernels.bitsets import count_bits
from pressmark.index.kernels.facets import MAX_YEAR
from pressmark.index.kernels.works import count_repeated_values
from pressmark.index.reader import IndexReader
from pressmark.index.work_table import SharedDocs, get_work_table
from pressmark.query.filters import PERIOD_LENGTHS
from pressmark.records.fields import CLASS_FACETS
from pressmark.retrieval.facets import FacetCounts, count_facets, sort_by_count
from pressmark.util.arrays import Array, concatenate_ranges, counts_to_offsets


class _ValueLists(NamedTuple):
    """For each row, a list of value ids that mean the same in every segment."""

    starts: Array
    values: Array
    value_count: int

    @classmethod
    def create(cls, lengths: Array, values: Array) -> _ValueLists:
        return cls(counts_to_offsets(lengths), values.astype(np.int32), int(values.max(initial=0)) + 1)

    def count_repeats(self, rows: Array, shared: SharedDocs) -> Array:
        """Return by value id how often it repeats within a work. `rows` are those of `shared.doc_ids`."""
        return count_repeated_values(rows, shared.work_ids, *self)


def count_work_facets(
    reader: IndexReader, matches: Array, total: int, names: Sequence[str], shared: SharedDocs
) -> FacetCounts:
    """Return what `count_facets` does, but in works. `shared` are the `matches` that may share a work."""
    if not names or len(shared.doc_ids) == shared.work_count:
        return count_facets(reader, matches, total, names)
    work_ids = get_work_table(reader).work_ids
    facet_counts = count_facets(
        reader, matches, total, names, lambda doc_ids: count_bits(reader.create_bitmap(work_ids[doc_ids]))
    )
    groups = reader.get_cached("facet groups", lambda: _join_facet_groups(reader))[shared.doc_ids]
    value_ids, value_lists = reader.get_cached("facet value lists", lambda: _list_facet_values(reader))
    value_repeats = value_lists.count_repeats(groups, shared).tolist()

    def correct_counts(name: str, counts: dict[str, int]) -> dict[str, int]:
        if name in CLASS_FACETS:
            ids = (value_ids[join_key(name, value)] for value in counts)
            return sort_by_count(
                {
                    value: counts[value] - value_repeats[index]
                    for value, index in zip(counts, ids, strict=True)
                }
            )
        if length := PERIOD_LENGTHS.get(name):
            key = "period lists", length, date.today().year
            repeats = reader.get_cached(key, lambda: _list_group_periods(reader, length)).count_repeats(
                groups, shared
            )
            return {year: count - int(repeats[int(year) // length]) for year, count in counts.items()}
        return counts

    return {name: correct_counts(name, counts) for name, counts in facet_counts.items()}


def list_periods(first_years: Array, last_years: Array, length: int) -> tuple[Array, Array]:
    """Return how many periods of `length` years each span overlaps, and all their numbers from year 0."""
    is_known = (first_years >= 0) & (first_years <= np.minimum(last_years, MAX_YEAR))
    last_years = np.where(last_years <= MAX_YEAR, last_years, np.maximum(first_years, date.today().year))
    counts = (last_years // length - first_years // length + 1) * is_known
    return counts, concatenate_ranges(first_years // length, counts)


def _join_facet_groups(reader: IndexReader) -> Array:
    """Return by doc id its facet group, numbered through all the segments."""
    bases = counts_to_offsets(np.array([len(segment.facet_groups) for segment in reader.segments])).tolist()
    return reader.join_column(lambda index, segment: segment.facet_groups.group_of_doc + bases[index])


def _list_facet_values(reader: IndexReader) -> tuple[dict[str, int], _ValueLists]:
    """Return an id for each joined facet and value, and the ids of each facet group."""
    value_ids: dict[str, int] = {}
    lengths, values = [], []
    for table in (segment.facet_groups.values for segment in reader.segments):
        ids = [value_ids.setdefault(table[ordinal], len(value_ids)) for ordinal in range(len(table))]
        lengths.append(np.diff(table.row_ordinals.starts))
        values.append(np.array(ids, np.int32)[table.row_ordinals.members])
    return value_ids, _ValueLists.create(np.concatenate(lengths), np.concatenate(values))


def _list_group_periods(reader: IndexReader, length: int) -> _ValueLists:
    first_years, last_years = np.hstack([segment.facet_groups.years for segment in reader.segments])
    return _ValueLists.create(*list_periods(first_years, last_years, length))
