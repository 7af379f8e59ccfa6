"""The columns of a table: what each heading maps to, and how a row's cells become values."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import zip_longest
from typing import Any

from pressmark.formats.mapping.cells import (
    NAME_FIELDS,
    SEPARATOR,
    clean_cell,
    create_contributor,
    is_direct_order_column,
    may_end_in_role,
    split_cell,
)
from pressmark.formats.mapping.column_mapping import (
    ACCESS_FIELDS,
    IGNORE,
    STAFF,
    ColumnOverrides,
    guess_flag_field,
    map_headings,
    normalize_heading,
)
from pressmark.formats.mapping.dates import DateOrder, infer_date_order, parse_day, parse_serial_date
from pressmark.formats.mapping.dialects import Dialect, detect_dialect
from pressmark.formats.mapping.record_builder import NO_NUMBER, ROLE_FIELDS, FieldValues
from pressmark.records.names import Contributor
from pressmark.records.series import split_series_statement

STAFF_NOTES = "Staff notes (Pressmark)"
"""The heading of an export's column of labelled notes."""
ERROR_VALUES = frozenset(("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"))
CONTROL_FIELDS = ACCESS_FIELDS | {"id", "title", "deleted", "record_source", "partial"}
"""The fields that a column keeps even if it is hidden or stands under a private heading."""

_NULL_VALUES = ERROR_VALUES | {
    "N/A",
    "n/a",
    "NA",
    "NULL",
    "null",
    "NaN",
    "nan",
    "None",
    "-",
    "--",
    "[]",
    "—",
    "\\N",
    "?",
}
_TAG_HEADINGS = frozenset(("tags", "keywords", "genres", "categories", "topics", "collections"))
_DEWEY_HEADING = re.compile("dewey|ddc", re.IGNORECASE)
_DECIMAL = re.compile(r"([0-9]{1,3})(?:[.,]([0-9]+))?")
_DATE_FIELDS = ("due_date", "date_added")
_UNCACHED_FIELDS = frozenset(("id", "title", "isbn", "barcode", "abstract", "fulltext"))
"""Their cells seldom repeat."""
_CACHED_CELLS = 1024

type _CellReader = Callable[[str], Sequence[Any]]
"""Returns the values in a cell. The result may be cached, so callers must not change it."""


def _split_staff_notes(text: str) -> list[tuple[str, str]]:
    notes = (note.partition(": ") for note in text.split(SEPARATOR))
    return [(label, note) if note else (STAFF_NOTES, label) for label, _, note in notes]


def _restore_dewey(text: str) -> list[str]:
    """A spreadsheet takes 005.13 for a number, and may write it as 5,13."""
    match = _DECIMAL.fullmatch(text)
    return [match[1].zfill(3) + (f".{match[2]}" if match[2] else "")] if match else []


def _create_splitter(field: str, heading: str, commas_separate: bool, date_order: DateOrder) -> _CellReader:
    """Return the function from the clean, non-null text of a cell in one column to its values."""
    if field == STAFF:
        return _split_staff_notes if heading == STAFF_NOTES else lambda text: [(heading, text)]
    if field in _DATE_FIELDS:
        return lambda text: [parse_serial_date(text) or parse_day(text, date_order) or text]
    if field in ("call_number", "classification") and _DEWEY_HEADING.search(heading):
        return lambda text: _restore_dewey(text) or split_cell(field, text, commas_separate)
    return lambda text: split_cell(field, text, commas_separate)


def _create_cell_reader(field: str, split: _CellReader) -> _CellReader:
    nulls = () if field in ACCESS_FIELDS else ERROR_VALUES if field in ("title", "id") else _NULL_VALUES

    def read_cell(cell: str) -> Sequence[Any]:
        return split(text) if (text := clean_cell(cell)) and text not in nulls else ()

    return read_cell if field in _UNCACHED_FIELDS else lru_cache(_CACHED_CELLS)(read_cell)


@dataclass(frozen=True)
class Columns:
    headings: list[str]
    """Distinct, with "Column 3" for a blank one."""
    fields: list[str]
    dialect: Dialect
    comma_separated: frozenset[int] = frozenset()
    """The indexes of the columns in which a comma separates values."""
    date_order: DateOrder = ""

    @cached_property
    def mapped_columns(self) -> list[tuple[int, str, str]]:
        """The index, field and heading of each column that is not left out."""
        columns = zip(range(len(self.fields)), self.fields, self.headings, strict=True)
        # Authors come before editors and translators, wherever their columns stand.
        return sorted(
            (column for column in columns if column[1] != IGNORE), key=lambda column: column[1] in ROLE_FIELDS
        )

    @cached_property
    def keys(self) -> list[str]:
        """The normalised headings."""
        return list(map(normalize_heading, self.headings))

    @cached_property
    def field_set(self) -> frozenset[str]:
        return frozenset(self.fields)

    @cached_property
    def role_columns(self) -> dict[int, int]:
        """For the index of an author column, that of the role column which follows it."""
        pairs, author_index = {}, self.fields.index("author") if "author" in self.fields else -1
        for index, field in enumerate(self.fields):
            if field == "author":
                author_index = index
            elif field == "role":
                pairs[author_index] = index
        return pairs

    @cached_property
    def _cell_readers(self) -> list[tuple[int, str, _CellReader]]:
        """The index, field and reader of each column that gives values of its own."""
        readers = []
        for index, field, heading in self.mapped_columns:
            if field != "role":
                split = _create_splitter(field, heading, index in self.comma_separated, self.date_order)
                readers.append((index, field, _create_cell_reader(field, split)))
        return readers

    def __getstate__(self) -> dict[str, Any]:
        """Closures cannot be pickled, so each process creates its own readers."""
        return {name: value for name, value in vars(self).items() if name != "_cell_readers"}

    def _add_names(self, values: FieldValues, index: int, names: Sequence[str], cells: list[str]) -> None:
        field, role_index = self.fields[index], self.role_columns.get(index, len(cells))
        roles = re.split("[|;]", clean_cell(cells[role_index])) if role_index < len(cells) else []
        if (
            field == "author"
            and not roles
            and "credits" not in values
            and not any(map(may_end_in_role, names))
        ):
            values.setdefault(field, []).extend(names)
            return
        for name, role in zip_longest(names, roles[: len(names)], fillvalue=""):
            role = "" if role.strip() in _NULL_VALUES else role
            contributor = create_contributor(name, role or ("" if field == "author" else field))
            if contributor.name != name and SEPARATOR in clean_cell(cells[index]) + " ":
                contributor = Contributor(name, create_contributor("", role).roles)
            values.setdefault("credits", []).append(contributor)

    def read_values(self, cells: list[str]) -> FieldValues:
        """Return the values in a row of `cells`, which may be fewer than the columns."""
        values: FieldValues = {}
        cell_count = len(cells)
        for index, field, read_cell in self._cell_readers:
            if index >= cell_count or not cells[index] or not (texts := read_cell(cells[index])):
                continue
            if field in NAME_FIELDS:
                self._add_names(values, index, texts, cells)
            elif field in values:
                values[field] += texts
            else:
                values[field] = [*texts]
        if "shown" in self.field_set:
            values.setdefault("shown", ["no"])
        if "series" in values and "series_number" not in self.field_set:
            names, numbers = zip(*map(split_series_statement, values["series"]), strict=True)
            if any(numbers):
                values |= {
                    "series": list(names),
                    "series_number": [number or NO_NUMBER for number in numbers],
                }
        if self.dialect.adjust_values:
            named_cells = zip(self.keys, map(clean_cell, cells), strict=False)
            self.dialect.adjust_values(
                values, {key: text for key, text in named_cells if text not in _NULL_VALUES}
            )
            return {field: texts for field, texts in values.items() if texts}
        return values


def create_columns(
    heading_cells: list[str],
    overrides: ColumnOverrides,
    sample_rows: Sequence[list[str]] = (),
    private_indexes: frozenset[int] = frozenset(),
) -> Columns:
    """Return the columns under `heading_cells`.

    `sample_rows` show how names and dates are written. A column in `private_indexes` is for staff, unless
    `overrides` maps it.
    """
    headings = [
        " ".join(clean_cell(cell).split()) or f"Column {n}" for n, cell in enumerate(heading_cells, 1)
    ]
    dialect = detect_dialect(headings)
    fields = map_headings(headings, {**dialect.fields, **overrides})
    seen, comma_separated = set(), set()
    dates: list[str] = []
    for index, heading in enumerate(headings):
        key = normalize_heading(heading)
        if index in private_indexes and key not in overrides and fields[index] not in CONTROL_FIELDS:
            fields[index] = STAFF
        if heading in seen:
            # Two columns under one heading can still be mapped apart.
            headings[index] = f"{heading} (column {index + 1})"
            fields[index] = overrides.get(normalize_heading(headings[index]), fields[index])
        seen.add(heading)
        texts = (text for row in sample_rows if index < len(row) and (text := clean_cell(row[index])))
        if key in _TAG_HEADINGS or (fields[index] in NAME_FIELDS and is_direct_order_column(heading, texts)):
            comma_separated.add(index)
        elif fields[index] in _DATE_FIELDS:
            dates += texts
        elif fields[index] == STAFF and key not in overrides and key not in dialect.fields:
            fields[index] = guess_flag_field(heading, texts)
    return Columns(headings, fields, dialect, frozenset(comma_separated), infer_date_order(dates))
