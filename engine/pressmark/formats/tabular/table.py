"""Rows under headings, whether they come from delimited text or a workbook."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice

from msgspec import Struct
from msgspec.structs import replace

from pressmark.errors import InputError
from pressmark.formats.io.batches import (
    Batch,
    UnknownFormatError,
    batch_records,
    create_batch,
    format_excerpt,
)
from pressmark.formats.mapping.column_mapping import ACCESS_FIELDS, STAFF, ColumnOverrides
from pressmark.formats.mapping.record_builder import FieldValues, build_entry
from pressmark.formats.tabular.columns import Columns, create_columns
from pressmark.formats.tabular.headers import (
    HeaderDetector,
    find_header,
    find_private_groups,
    find_unmapped_name_column,
    get_filled_cells,
    merge_subheader,
)
from pressmark.i18n import tr
from pressmark.records.parse_results import Notice, ParsedRecord, ParseResult, Skipped

FORMAT = "spreadsheet"
HEADER_SEARCH_ROWS = 30
_SAMPLE_ROWS = 500
_HIDING_FIELDS = ACCESS_FIELDS - {"fulltext_access"} | {"status"}
_STRAY_CELL_GAP = 3
"""A cell this many empty columns past the last heading is a stray one, not a shifted one."""

_TOTAL_LABEL = re.compile(
    r"(?:(?:grand |sub[- ]?)?totals?(?: (?:number|no\.?|count))?(?: of)?"
    r"(?: (?:books|items|records|rows|titles|copies|volumes|value|cost|price))?"
    r"|(?:number|no\.?) of (?:books|items|records|titles|copies)"
    r"|sum|count|gesamt|(?:gesamt|zwischen)?summe|totale|totaal|sous-total|total général)\b[\s:=]*[0-9,.]*",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"\W*[0-9][0-9,.' ]*\W*(?:books|items|titles|copies|[A-Z]{3})?|\W+")
_YEAR = re.compile(r"(?:1[5-9]|20)[0-9]{2}")


class Row(Struct, frozen=True, gc=False):
    number: int
    """As a spreadsheet program shows it, from 1."""
    cells: list[str]
    is_hidden: bool = False


class _BoundRow(Struct, frozen=True, gc=False):
    """A row of data with the columns of the last header above it."""

    columns: Columns
    row: Row

    def __str__(self) -> str:
        return ", ".join(self.row.cells)


@dataclass(slots=True)
class Table:
    """A sheet or a delimited file, whose `rows` follow its first header and can be read once."""

    sheet_name: str
    columns: Columns
    rows: Iterator[Row]
    is_recognised: bool
    """Whether the header has a title column, or otherwise describes works."""
    overrides: ColumnOverrides
    hidden_columns: frozenset[int] = frozenset()
    notices: list[Notice] = field(default_factory=list)

    def create_refusal(self) -> UnknownFormatError:
        """Return the error for a table that is not recognised."""
        headings = ", ".join(repr(heading[:30]) for heading in self.columns.headings[:8])
        return UnknownFormatError(
            t"it is in no format that Pressmark reads, or it is a spreadsheet with no title column among "
            t"{headings or t'its headings'}; give it a row of headings, or say which column is the title"
        )

    def get_location(self, row: Row) -> str:
        return (
            tr(t"sheet {self.sheet_name}, row {row.number}") if self.sheet_name else tr(t"row {row.number}")
        )

    def _assign_columns(self) -> Iterator[tuple[str, _BoundRow]]:
        """Yield each row of data with its location, switching columns at each further header."""
        columns, detector = self.columns, HeaderDetector(self.columns, self.overrides)
        for row in self.rows:
            if not detector.is_header(row.cells):
                yield self.get_location(row), _BoundRow(columns, row)
                continue
            # Files that were joined end to end repeat their header.
            new_columns = create_columns(row.cells, self.overrides, (), self.hidden_columns)
            if new_columns.keys != columns.keys:
                columns, detector = new_columns, HeaderDetector(new_columns, self.overrides)
                cause = tr(t"the row was read as a new row of headings: {format_excerpt(row.cells)!r}")
                self.notices.append(Notice(self.get_location(row), cause))

    def split_batches(self, source: str) -> Iterator[Batch]:
        """Yield the rows as batches of records in `source`, then any notices about the table."""
        # A workbook can hide a row, and only a workbook has sheet names.
        omits_access = not self.sheet_name and self.columns.field_set.isdisjoint(_HIDING_FIELDS)
        parse = partial(_parse_row, source, "title" in self.columns.field_set, omits_access)
        yield from batch_records(
            parse, self._assign_columns(), lambda bound: sum(map(len, bound.row.cells)) + len(bound.row.cells)
        )
        if self.notices:
            yield create_batch(*self.notices)


def read_table(
    sheet_name: str,
    rows: Iterable[Row],
    overrides: ColumnOverrides,
    hidden_columns: frozenset[int] = frozenset(),
) -> Table:
    """Return the table in `rows`, whose header may follow titles and blank rows and may take two rows."""
    filled = (row for row in rows if any(map(str.strip, row.cells)) and not row.cells[0].startswith("```"))
    head = list(islice(filled, HEADER_SEARCH_ROWS))
    index, is_recognised = find_header([row.cells for row in head], overrides)
    header, body, private_indexes = head[index].cells if head else [], head[index + 1 :], hidden_columns
    if index:
        private_indexes |= find_private_groups(head[index - 1].cells, len(header))
    columns, notices = create_columns(header, overrides), []
    if is_recognised:
        if body and (merged := merge_subheader(header, body[0].cells, columns)):
            header, body = merged, body[1:]
        body += islice(filled, _SAMPLE_ROWS)
        sample = [row.cells for row in body]
        columns = create_columns(header, overrides, sample, private_indexes)
        if heading := find_unmapped_name_column(columns, overrides, sample):
            cause = tr(
                t"no column gives authors; if {heading!r} does, map it to author, as it is now for staff"
            )
            notices.append(Notice(tr(t"sheet {sheet_name}") if sheet_name else "", cause))
    return Table(sheet_name, columns, chain(body, filled), is_recognised, overrides, hidden_columns, notices)


def _is_totals_row(cells: list[str], columns: Columns) -> bool:
    """Whether `cells` are a label such as "Total" and amounts. "Sum" with an ISBN or a year is a book."""
    label = next(filter(None, map(str.strip, cells)))
    if len(columns.fields) < 2 or not _TOTAL_LABEL.fullmatch(label):
        return False
    others = [
        (name, text) for name, cell in zip(columns.fields, cells, strict=False) if (text := cell.strip())
    ][1:]
    return all(
        _AMOUNT.fullmatch(text)
        and not (name in ("isbn", "barcode") and len(text) > 7)
        and not (name == "year" and _YEAR.fullmatch(text) and label.casefold() in ("sum", "count", "total"))
        for name, text in others
    )


def _read_row_values(columns: Columns, cells: list[str]) -> FieldValues:
    """Return the values of `cells`. Raise InputError if they have shifted against `columns`."""
    width = len(columns.fields)
    if len(cells) > width and get_filled_cells(cells[width : width + _STRAY_CELL_GAP]):
        raise InputError(
            t"it has {len(cells)} cells under {width} headings; a cell that holds the separator needs quotes"
        )
    if len(cells) < width and not ACCESS_FIELDS.isdisjoint(columns.fields[len(cells) :]):
        # A missing separator, or a file cut off here, may have taken the word "staff" with it.
        cells = cells + ["missing" if name in ACCESS_FIELDS else "" for name in columns.fields[len(cells) :]]
    values = columns.read_values(cells)
    if len(cells) > width and (stray_texts := get_filled_cells(cells[width:])):
        values.setdefault(STAFF, []).extend(("Unlabelled cell", text) for text in stray_texts)
    return values


def _parse_row(
    source: str, needs_title: bool, omits_access: bool, location: str, bound: _BoundRow
) -> ParseResult:
    columns, row = bound.columns, bound.row
    if needs_title and "title" not in columns.field_set:
        raise InputError(t"it stands under a later row of headings that has no title column")
    if _is_totals_row(row.cells, columns):
        return Skipped(location, tr(t"a row of totals"))
    values = _read_row_values(columns, row.cells)
    if not row.is_hidden:
        entry = build_entry(location, values, source, FORMAT)
        return replace(entry, omits_access=omits_access) if isinstance(entry, ParsedRecord) else entry
    entry = build_entry(location, values | {"suppressed": ["yes"]}, source, FORMAT)
    if not isinstance(entry, ParsedRecord):
        return entry
    return replace(
        entry, warnings=(*entry.warnings, tr(t"the row is hidden or filtered out, so it is for staff only"))
    )
