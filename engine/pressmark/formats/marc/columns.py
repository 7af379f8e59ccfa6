"""The values that one kind of field has in a batch of records."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any

import numpy as np

from pressmark.util.arrays import Array, concatenate_ranges, find_run_offsets


def to_object_array(values: Iterable[object], count: int = -1) -> Array:
    """Return `values` as a one-dimensional array, even if they are tuples."""
    return np.fromiter(values, object, count)


@dataclass(slots=True)
class Column[T]:
    """A dictionary-encoded, multi-valued column, so that a function runs once for each distinct value.

    Entry `i` is `values[value_ids[i]]`, which came from the field `fields[i]` of the record `rows[i]`.
    `rows` is ascending.
    """

    row_count: int
    rows: Array
    fields: Array
    value_ids: Array
    values: list[T]

    def take(self, entries: Array) -> Column[T]:
        """Return the `entries`, which are indexes or a mask."""
        return Column(
            self.row_count, self.rows[entries], self.fields[entries], self.value_ids[entries], self.values
        )

    def map[U](self, function: Callable[[T], U]) -> Column[U]:
        """Replace each value by the result of `function`."""
        return Column(self.row_count, self.rows, self.fields, self.value_ids, [*map(function, self.values)])

    def flat_map[U](self, function: Callable[[T], Sequence[U]]) -> Column[U]:
        """Replace each value by all the values that `function` returns for it."""
        results = [*map(function, self.values)]
        lengths, values = [*map(len, results)], [*chain.from_iterable(results)]
        if lengths.count(1) == len(lengths):
            return Column(self.row_count, self.rows, self.fields, self.value_ids, values)
        counts = np.array(lengths)
        starts, counts = (counts.cumsum() - counts)[self.value_ids], counts[self.value_ids]
        value_ids = concatenate_ranges(starts, counts)
        return Column(self.row_count, self.rows.repeat(counts), self.fields.repeat(counts), value_ids, values)

    def filter(self, predicate: Callable[[T], object] = bool) -> Column[T]:
        """Return the entries whose value satisfies `predicate`."""
        flags = [*map(predicate, self.values)]
        if all(flags):
            return self
        is_kept = np.fromiter(map(bool, flags), np.bool_, len(flags))
        kept = self.take(is_kept[self.value_ids])
        kept.value_ids, kept.values = is_kept.cumsum()[kept.value_ids] - 1, [*compress(self.values, flags)]
        return kept

    def to_list(self) -> list[T]:
        """Return the value of each entry."""
        values: list[T] = to_object_array(self.values, len(self.values))[self.value_ids].tolist()
        return values

    def flag_rows(self) -> Array:
        """Return for each record whether it has any entry."""
        flags = np.zeros(self.row_count, np.bool_)
        flags[self.rows] = True
        return flags

    def split_first(self) -> tuple[Column[T], Column[T]]:
        """Return the first entry of each record, and the other entries."""
        is_first = np.ones(len(self.rows), np.bool_)
        is_first[1:] = self.rows[1:] != self.rows[:-1]
        return self.take(is_first), self.take(~is_first)

    def list_first[U](self, default: U) -> list[T | U]:
        """Return the first value of each record, or `default` if it has none."""
        if not len(self.rows):
            return [default] * self.row_count
        firsts, value_ids = find_run_offsets(self.rows)[:-1], np.full(self.row_count, len(self.values))
        value_ids[self.rows[firsts]] = self.value_ids[firsts]
        values: list[T | U] = to_object_array([*self.values, default])[value_ids].tolist()
        return values

    def list_groups(self, merge: Callable[[tuple[T, ...]], Any] | None = None) -> list[tuple[T, ...]]:
        """Return the values of each record. Where there are several, `merge` replaces them."""
        groups: list[tuple[T, ...]] = [()] * self.row_count
        if len(self.rows):
            values, offsets = tuple(self.to_list()), find_run_offsets(self.rows)
            bounds = offsets.tolist()
            for row, start, end in zip(self.rows[offsets[:-1]].tolist(), bounds, bounds[1:], strict=False):
                groups[row] = merge(values[start:end]) if merge and end - start > 1 else values[start:end]
        return groups


def concatenate_columns[T](columns: Sequence[Column[T]], *, by_field: bool = False) -> Column[T]:
    """Return the entries of `columns`, of which there is at least one.

    A record's entries are in the order of `columns`, or if `by_field`, in the order of its fields.
    """
    columns = [column for column in columns if len(column.rows)] or columns[:1]
    if len(columns) == 1:
        return columns[0]
    values: list[T] = []
    value_ids = []
    for column in columns:
        value_ids.append(column.value_ids + len(values))
        values += column.values
    rows = np.concatenate([column.rows for column in columns])
    fields = np.concatenate([column.fields for column in columns])
    joined = Column(columns[0].row_count, rows, fields, np.concatenate(value_ids), values)
    return joined.take((fields if by_field else rows).argsort(kind="stable"))
