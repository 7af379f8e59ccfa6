"""The fields of a batch of MARC records, in arrays."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from pressmark.formats.marc.columns import Column
from pressmark.formats.marc.iso2709 import (
    END_OF_FIELD,
    SUBFIELD,
    Marc,
    assemble_records,
    normalize_leader,
    pack_tag,
    unpack_tag,
)
from pressmark.formats.marc.mapping import ALL_CODES, Condition, Selector
from pressmark.util.arrays import Array, counts_to_offsets, find_run_offsets
lazy from pressmark.formats.marc.kernels import find_subfields, intern_texts, walk_directories

_NO_FIELDS = np.zeros(0, np.int64)


@cache
def _flag_codes(codes: str, is_negated: bool = False) -> Array:
    """Return for each byte whether it is one of `codes`, or if `is_negated`, whether it is not."""
    flags: Array = np.isin(np.arange(256), [*codes.encode()], invert=is_negated)
    return flags


def _find_delimiters(data: Array) -> Array:
    return np.flatnonzero(data == ord(SUBFIELD))


@dataclass(frozen=True)
class FieldTable:
    """A record is a row. A field is an index into the five last arrays, which are in record order."""

    leaders: Sequence[str]
    data: Array
    """UTF-8 that contains the text of every field, in the form of `Marc.fields`."""
    delimiters: Array
    """The ascending positions of the subfield delimiters in `data`."""
    rows: Array
    tags: Array
    """Results of `pack_tag`."""
    starts: Array
    ends: Array
    first_delimiters: Array
    """The index of the first of `delimiters` at or after the field's start."""

    @classmethod
    def parse(cls, records: Sequence[bytes]) -> tuple[FieldTable, Array]:
        """Return the table of binary `records`, and for each whether its structure is beyond doubt.

        Results of `assemble_record` are read correctly in any case. Texts can be read only of UTF-8 records.
        """
        data = np.frombuffer(b"".join(records), np.uint8)
        offsets = counts_to_offsets(np.array([*map(len, records)], np.int64))
        fields, is_regular = walk_directories(data, offsets, np.flatnonzero(data == ord(END_OF_FIELD)))
        leaders = [record[:24].decode("latin-1") for record in records]
        rows, tags, starts, ends = fields.T.copy()
        delimiters = _find_delimiters(data)
        return cls(
            leaders, data, delimiters, rows, tags, starts, ends, delimiters.searchsorted(starts)
        ), is_regular

    @cached_property
    def fields_by_tag(self) -> dict[str, Array]:
        """The ascending fields of each tag that occurs."""
        keys = np.sort(self.tags << 32 | np.arange(len(self.tags)))
        tags, fields = keys >> 32, keys & 0xFFFFFFFF
        bounds = pairwise(find_run_offsets(tags).tolist())
        return {unpack_tag(tags.item(start)): fields[start:end] for start, end in bounds}

    @cached_property
    def field_offsets(self) -> Array:
        """The first field of each record, followed by the number of fields."""
        return self.rows.searchsorted(np.arange(len(self.leaders) + 1))

    @cached_property
    def _field_columns(self) -> dict[bytes, Column[str]]:
        """The results of `read_fields`, since several selectors often read the same fields."""
        return {}

    def find_fields(self, *tags: str) -> Array:
        """Return the ascending fields that have any of `tags`."""
        parts = [*map(self.fields_by_tag.__getitem__, self.fields_by_tag.keys() & tags)] or [_NO_FIELDS]
        return parts[0] if len(parts) == 1 else np.sort(np.concatenate(parts))

    def find_fields_with_bytes(self, is_flagged: Array) -> Array:
        """Return the fields that contain a byte of `data` that is true in the mask `is_flagged`."""
        positions = np.flatnonzero(is_flagged)
        return np.flatnonzero(positions.searchsorted(self.starts) < positions.searchsorted(self.ends))

    def find_subfields(self, fields: Array, is_selected: Array, min_length: int, is_coded: bool) -> Array:
        """Return the result of the kernel `find_subfields` for `fields`."""
        arrays = (self.data, self.delimiters, self.first_delimiters, self.ends)
        return find_subfields(*arrays, fields, is_selected, min_length, is_coded)

    def find_fields_with_other_codes(self, fields: Array, codes: str) -> Array:
        """Return those of `fields` that have a subfield with none of `codes`, once for each such subfield."""
        return self.find_subfields(fields, _flag_codes(codes, True), 0, True)[:, 0]

    def flag_rows(self, fields: Array) -> Array:
        """Return for each record whether it has any of `fields`."""
        return np.bincount(self.rows[fields], minlength=len(self.leaders)) > 0

    def create_empty_column(self) -> Column[Any]:
        """Return a column in which no record has an entry."""
        return Column(len(self.leaders), _NO_FIELDS, _NO_FIELDS, _NO_FIELDS, [])

    def intern_spans(self, fields: Array, starts: Array, ends: Array, separator: str = "") -> Column[str]:
        """Return the texts of spans of `fields`. A `separator` joins those of one field."""
        if not len(fields):
            return self.create_empty_column()
        groups = fields if separator else np.arange(len(fields))
        groups, text_ids, texts = intern_texts(self.data, starts, ends, groups, ord(separator or " "))
        fields = groups if separator else fields
        values = str(texts[:-1].data, "utf-8").split(END_OF_FIELD)
        return Column(len(self.leaders), self.rows[fields], fields, text_ids, values)

    def read_fields(self, fields: Array) -> Column[str]:
        """Return the whole text of each of the ascending `fields`."""
        if (key := fields.tobytes()) not in self._field_columns:
            self._field_columns[key] = self.intern_spans(fields, self.starts[fields], self.ends[fields])
        return self._field_columns[key]

    def list_first(self, tag: str) -> list[str]:
        """Return `Marc.get_first(tag)` of each record."""
        return self.read_fields(self.find_fields(tag)).list_first("")

    def select(self, selector: Selector, tags: Iterable[str] = ()) -> Selection:
        """Return the fields that `selector` matches. Any `tags` replace its own."""
        fields = self.find_fields(*tags or (selector.tag,))
        if selector.indicators:
            fields = self.read_fields(fields).filter(selector.indicators.match).fields
        return Selection(self, fields, selector)

    def flag_matches(self, conditions: Iterable[Condition]) -> Array:
        """Return for each record whether any of `conditions` holds for it."""
        matches_any = np.zeros(len(self.leaders), np.bool_)
        for condition in conditions:
            if all(selector.tag in self.fields_by_tag for selector in condition):
                matches_all = np.ones(len(self.leaders), np.bool_)
                for selector, pattern in condition.items():
                    matches_all &= self.select(selector).read_values().filter(pattern.matches).flag_rows()
                matches_any |= matches_all
        return matches_any

    def iter_records(self, fields: Array) -> Iterator[tuple[int, list[int], Marc]]:
        """Yield each row that has any of the ascending `fields`, those fields, and a record of only them."""
        if not len(fields):
            return
        column = self.read_fields(fields)
        tags, texts = [*map(unpack_tag, self.tags[fields].tolist())], column.to_list()
        rows, indexes = column.rows.tolist(), fields.tolist()
        for start, end in pairwise(find_run_offsets(column.rows).tolist()):
            row = rows[start]
            yield row, indexes[start:end], Marc(self.leaders[row], tags[start:end], texts[start:end])

    def take_fields(self, mask: Array) -> FieldTable:
        """Return the same records, with only the fields that are true in `mask`."""
        fields, arrays = (
            np.flatnonzero(mask),
            (self.rows, self.tags, self.starts, self.ends, self.first_delimiters),
        )
        return FieldTable(self.leaders, self.data, self.delimiters, *(array[fields] for array in arrays))

    def take_records(self, rows: Array) -> FieldTable:
        """Return the records at the ascending `rows`."""
        if len(rows) == len(self.leaders):
            return self
        table = self.take_fields(np.isin(self.rows, rows))
        leaders = [*map(self.leaders.__getitem__, rows.tolist())]
        return replace(table, leaders=leaders, rows=rows.searchsorted(table.rows))

    def replace_texts(self, fields: Array, texts: Sequence[str]) -> FieldTable:
        """Return the table in which `fields` have `texts`."""
        if not texts:
            return self
        encoded = [*map(str.encode, texts)]
        offsets = len(self.data) + counts_to_offsets(np.array([*map(len, encoded)]))
        data = np.frombuffer(b"".join([self.data.data, *encoded]), np.uint8)
        delimiters = np.append(self.delimiters, offsets[0] + _find_delimiters(data[offsets[0] :]))
        starts, ends, firsts = self.starts.copy(), self.ends.copy(), self.first_delimiters.copy()
        starts[fields], ends[fields], firsts[fields] = (
            offsets[:-1],
            offsets[1:],
            delimiters.searchsorted(offsets[:-1]),
        )
        return FieldTable(self.leaders, data, delimiters, self.rows, self.tags, starts, ends, firsts)

    def replace_tags(self, fields: Array, tags: Sequence[str]) -> FieldTable:
        """Return the table in which `fields` have `tags`."""
        if not tags:
            return self
        packed = self.tags.copy()
        packed[fields] = [*map(pack_tag, tags)]
        return replace(self, tags=packed)

    def encode_records(self) -> list[bytes]:
        """Return `encode_record` of each record, or b"" if it has no fields."""
        leaders, offsets = map(normalize_leader, self.leaders), self.field_offsets
        records = assemble_records(leaders, offsets, self.tags, self.data, self.starts, self.ends)
        for row in np.flatnonzero(offsets[:-1] == offsets[1:]).tolist():
            records[row] = b""
        return records


@dataclass(slots=True)
class Selection:
    """The `fields` of `table` that `selector` matches, and the ways to read its subfields in them."""

    table: FieldTable
    fields: Array
    selector: Selector

    def _read_subfields(self, codes: str, is_coded: bool, separator: str) -> Column[str]:
        table, flags = self.table, _flag_codes(codes or self.selector.codes or ALL_CODES)
        fields, starts, ends = table.find_subfields(self.fields, flags, 1 + is_coded, is_coded).T.copy()
        return table.intern_spans(fields, starts, ends, separator)

    def read_fields(self) -> Column[str]:
        """Return each whole field."""
        return self.table.read_fields(self.fields)

    def read_texts(self) -> Column[str]:
        """Return each result of `Selector.find_texts`."""
        if self.selector.is_simple:
            return self._read_subfields("", False, "")
        return self.read_fields().flat_map(self.selector.find_texts)

    def read_values(self) -> Column[str]:
        """Return each result of `Selector.find_values`."""
        return self.read_texts().map(str.rstrip)

    def join_texts(self, separator: str = " ") -> Column[str]:
        """Return each field's `Selector.find_texts`, if any, joined by the ASCII character `separator`."""
        if self.selector.is_simple:
            return self._read_subfields("", False, separator)
        return self.read_fields().map(self.selector.find_texts).filter().map(separator.join)

    def join_coded_texts(self, codes: str = "") -> Column[str]:
        """Return each field's `Selector.find_coded_texts`, if any, joined by `SUBFIELD`.

        Any `codes` replace those of the selector.
        """
        return self._read_subfields(codes, True, SUBFIELD)
