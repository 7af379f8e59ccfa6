"""Count or average a search's matches by two facets, from the index's columns alone.

The units are docs, or with the measure "copies" the entries of the copies column. A facet value's docs are
those that its filter passes, so a cell always agrees with the search that opens it.
"""

from collections.abc import Sequence
from datetime import date
from typing import Literal

import numpy as np

from pressmark.index.doc_values import COPIES_COLUMN
from pressmark.index.kernels import bitsets
from pressmark.index.reader import IndexReader
from pressmark.index.segment_reader import SegmentReader
from pressmark.query.filters import FilterSet
from pressmark.records.copy_lists import CopyCount, parse_copy_key
from pressmark.retrieval.filters import compute_filter_bitmap, expand_filters
from pressmark.util.arrays import Array, counts_to_offsets, gather_ranges

type Measure = Literal["titles", "copies", "median_age"]

COPY_FACETS = ("location", "collection", "status")
"""Filters on several of these must hold for one and the same copy."""
_AGE_BITS = 16


class Units:
    """The matching docs of `reader`, each counted as one title."""

    def __init__(self, reader: IndexReader, matches: Array) -> None:
        self._reader, self._matches = reader, matches
        self.unit_count = len(matches) * 64

    def select(self, filters: FilterSet) -> Array:
        """Return the ascending ids of the units that pass `filters`."""
        bitmap = compute_filter_bitmap(self._reader, expand_filters(filters))
        return bitsets.to_doc_ids(bitmap & self._matches)

    def aggregate(self, units: Array, groups: Array, group_count: int) -> list[int | float | None]:
        """Return the measure of each group. `groups` has the group of each of `units`."""
        return list(np.bincount(groups, minlength=group_count).tolist())


class AgeUnits(Units):
    """The matching docs that have a date, each with the years since its first year."""

    def __init__(self, reader: IndexReader, matches: Array) -> None:
        super().__init__(reader, matches)
        current_year = date.today().year

        def get_ages(_: int, segment: SegmentReader) -> Array:
            first, last = segment.facet_groups.years.astype(np.int32)
            ages: Array = np.where(first <= last, np.maximum(current_year - first, 0), -1)
            return np.repeat(ages, np.diff(segment.facet_groups.starts))

        self._ages = reader.join_column(get_ages)

    def aggregate(self, units: Array, groups: Array, group_count: int) -> list[int | float | None]:
        """Return the median age of each group, or None for one with no dated unit."""
        ages = self._ages[units]
        packed = np.sort((groups.astype(np.int64) << _AGE_BITS | ages)[ages >= 0])
        offsets = packed.searchsorted(np.arange(group_count + 1) << _AGE_BITS)
        medians: list[int | float | None] = [None] * group_count
        for group in np.flatnonzero(np.diff(offsets)).tolist():
            total = int(offsets[group] + offsets[group + 1])
            middle_sum = int(packed[(total - 1) // 2] + packed[total // 2]) - (2 * group << _AGE_BITS)
            medians[group] = middle_sum / 2 if middle_sum % 2 else middle_sum // 2
        return medians


class CopyUnits(Units):
    """The copies of the matching docs. A filter on a copy's own attribute selects copies, not just docs."""

    def __init__(self, reader: IndexReader, matches: Array) -> None:
        super().__init__(reader, matches)
        self._keys: list[CopyCount] = []
        parts = [np.empty(0, np.int64)]
        for segment in reader.segments:
            table = segment.get_string_table(COPIES_COLUMN)
            parts.append(table.row_ordinals.members.astype(np.int64) + len(self._keys))
            self._keys += (parse_copy_key(table[ordinal]) for ordinal in range(len(table)))
        self._key_of_unit = np.concatenate(parts)
        self._offsets = counts_to_offsets(
            reader.join_column(
                lambda _, segment: np.diff(segment.get_string_table(COPIES_COLUMN).row_ordinals.starts)
            )
        )
        self._copy_counts = np.array([key.copy_count for key in self._keys], np.int64)
        self._values = {
            facet: np.array([getattr(key, facet).casefold() for key in self._keys], np.str_)
            for facet in COPY_FACETS
        }
        self.unit_count = len(self._key_of_unit)

    def select(self, filters: FilterSet) -> Array:
        copy_filters = [item for item in filters.filters if item.facet in COPY_FACETS]
        passes = np.ones(len(self._keys), np.bool_)
        for item in copy_filters:
            passes &= (
                np.isin(self._values[item.facet], [value.casefold() for value in item.values])
                ^ item.is_negated
            )
        # A record may have both an excluded copy and others.
        doc_ids = super().select(filters.omit([f"-{facet}" for facet in COPY_FACETS]))
        units = gather_ranges(self._offsets, doc_ids)
        return units[passes[self._key_of_unit[units]]] if copy_filters else units

    def aggregate(self, units: Array, groups: Array, group_count: int) -> list[int | float | None]:
        weights = self._copy_counts[self._key_of_unit[units]]
        return list(np.bincount(groups, weights, group_count).astype(np.int64).tolist())


UNITS_BY_MEASURE: dict[Measure, type[Units]] = {"titles": Units, "copies": CopyUnits, "median_age": AgeUnits}


def concatenate_groups(unit_lists: Sequence[Array]) -> tuple[Array, Array]:
    """Return all the units of `unit_lists`, and for each the index of its list."""
    groups = np.repeat(np.arange(len(unit_lists), dtype=np.int32), [len(units) for units in unit_lists])
    return np.concatenate([np.empty(0, np.int32), *unit_lists]), groups


class ColumnIndex:
    """For each unit, the columns that have it."""

    def __init__(self, unit_lists: Sequence[Array], unit_count: int) -> None:
        self._counts = np.zeros(unit_count, np.int32)
        for units in unit_lists:
            self._counts[units] += 1
        self._offsets = counts_to_offsets(self._counts)
        self._columns, cursors = np.empty(self._offsets[-1], np.int32), self._offsets.copy()
        for column, units in enumerate(unit_lists):
            self._columns[cursors[units]] = column
            cursors[units] += 1

    def expand(self, units: Array) -> tuple[Array, Array]:
        """Return each of `units` once for each of its columns, and those columns."""
        return np.repeat(units, self._counts[units]), self._columns[gather_ranges(self._offsets, units)]
