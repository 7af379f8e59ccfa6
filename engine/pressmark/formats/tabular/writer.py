"""Writes rows as CSV or as a workbook. No cell becomes a formula, and no ISBN a number."""

import csv
import io
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from tempfile import TemporaryDirectory
from typing import IO, Any

from msgspec.structs import replace
lazy import xlsxwriter
lazy from stdnum import isbn

from pressmark.errors import InputError
from pressmark.formats.mapping.cells import SEPARATOR, clean_cell, join_values
from pressmark.formats.mapping.record_builder import NO_NUMBER
from pressmark.formats.tabular.columns import STAFF_NOTES
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import Copy, Host, Record
from pressmark.records.redaction import COPY_FIELDS, exceeds_flat_format, redact
from pressmark.records.roles import get_role_name

type Cell = str | int | float
type ExportDates = Mapping[str, date]
"""By source, the date of the library system's export, on which its copies had their statuses."""

_ATTRIBUTES = {
    "Id": "id", "Title": "title", "Author": "author", "Year": "year", "Call number": "call_number",
    "Location": "location", "Collection": "collection", "Barcode": "barcode", "Type": "type",
    "Language": "language", "ISBN": "isbn", "ISSN": "issn", "DOI": "doi", "Number": "number",
    "Publisher": "publisher", "Place": "place", "Edition": "edition", "Extent": "extent", "Series": "series",
    "Subject": "subject", "Abstract": "abstract", "Notes": "notes", "Other title": "other_title",
    "Parallel title": "parallel_title", "Online or print": "availability", "Citations": "citations",
    "Record source": "source", "Access": "access",
}  # fmt: skip
_PARTIAL_HEADING = "Partial record"
_HEADINGS = [
    *_ATTRIBUTES, "URL", "Embargo", STAFF_NOTES, _PARTIAL_HEADING, "Author roles",
    "Statement of responsibility", "Series number", "Host title", "Volume", "Issue", "Page range",
    "Classification", "Holdings statement", "Status", "Due date", "Date added",
]  # fmt: skip
_COPY_HEADINGS = [*_HEADINGS, "Copy volume", "Exported on"]
_PARTIAL_INDEX = _HEADINGS.index(_PARTIAL_HEADING)
_MAX_SHEET_ROWS = 1_048_576
_MAX_CELL_LENGTH = 32_767


def _format_attribute(name: str, value: object) -> str:
    if isinstance(value, tuple):
        return join_values(name, value)
    return "" if value is None else str(value)


def _format_roles(record: Record) -> str:
    """Return the roles of each name in `record.author`, in its order, or "" if all are authors."""
    roles = {credit.name: ", ".join(map(get_role_name, credit.roles)) for credit in record.credits}
    return (
        SEPARATOR.join(roles.get(name) or "author" for name in record.author) if any(roles.values()) else ""
    )


def _format_series_numbers(record: Record) -> str:
    numbers = dict(reversed(record.series_numbers))
    return SEPARATOR.join(numbers.get(name, NO_NUMBER) for name in record.series) if numbers else ""


def _format_row(record: Record) -> list[str]:
    """Return the cells under `_HEADINGS`. Hidden copies become staff notes, so that they stay hidden."""
    public = redact(record)
    hidden_copies = (
        ", ".join(filter(None, (copy.location, copy.collection, copy.call_number, copy.barcode)))
        for copy in record.copies
        if copy.access == "staff"
    )
    notes = [
        *record.staff_notes,
        *(("Hidden copy", text) for text in hidden_copies),
        *(("Hidden link", link.url) for link in record.links if link.access == "staff"),
    ]
    host = record.host or Host()
    # One row has room for a status only if all copies share it.
    is_uniform = len({(copy.status, copy.due_date) for copy in public.copies}) == 1
    copy = public.copies[0] if is_uniform else Copy()
    return [
        *(_format_attribute(name, getattr(public, name)) for name in _ATTRIBUTES.values()),
        join_values("url", [link.url for link in public.links]),
        (record.embargo_end or "yes") * (record.fulltext_access == "staff"),
        SEPARATOR.join(f"{label}: {text}" for label, text in notes),
        "yes" * (record.partial or exceeds_flat_format(record)),
        _format_roles(record),
        record.responsibility,
        _format_series_numbers(record),
        *(host.title, host.volume, host.issue, host.pages),
        join_values("classification", record.classification),
        join_values("holdings", public.holdings),
        *(copy.status, copy.due_date, public.date_added),
    ]


def _escape_formula(cell: str) -> str:
    """Put an apostrophe, which an import removes, before a `cell` that would be read as a formula."""
    is_unsafe = cell.lstrip().startswith(("=", "+", "-", "@")) or clean_cell(cell) != cell.strip()
    return "'" + cell if is_unsafe else cell


def _hyphenate_isbn(cell: str) -> str:
    """Return `cell` hyphenated if it is all digits, which a spreadsheet would round or strip of zeros."""
    if not cell.isdecimal():
        return cell
    return str(isbn.format(cell)) if isbn.is_valid(cell) and len(cell) > 9 else f"{cell[:-1]}-{cell[-1]}"


def _format_csv_cell(heading: str, cell: Cell) -> str:
    if not (cell and isinstance(cell, str)):
        return str(cell)
    return _escape_formula(_hyphenate_isbn(cell) if heading == "ISBN" else cell)


def write_csv_rows(headings: Sequence[str], rows: Iterable[Sequence[Cell]], file: IO[bytes]) -> None:
    """Write `headings` and `rows` to `file` as CSV in UTF-8, with the byte-order mark that Excel needs."""
    line = io.StringIO()
    writer = csv.writer(line, quoting=csv.QUOTE_ALL)
    writer.writerow(map(_escape_formula, headings))
    file.write(line.getvalue().encode("utf-8-sig"))
    for row in rows:
        line.seek(0)
        line.truncate()
        cells = zip(headings, row, strict=True)
        writer.writerow(_format_csv_cell(heading, cell) for heading, cell in cells)
        file.write(line.getvalue().encode())


def _escape_xlsx_cell(cell: str) -> str:
    # XlsxWriter would copy text between <r> and </r> into the sheet as markup.
    if cell.startswith("<r>"):
        return cell + " "
    return cell if clean_cell(cell) == cell else _escape_formula(cell)


def write_xlsx_rows(
    headings: Sequence[str], rows: Iterable[Sequence[Cell]], file: IO[bytes], sheet_name: str = "Records"
) -> None:
    """Write `headings` and `rows` to `file` as a workbook. Raise OSError if a disk is full."""
    # The zip file is built in memory: if its stream failed, it would complain again when collected.
    content = io.BytesIO()
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        book = xlsxwriter.Workbook(content, {"constant_memory": True, "use_zip64": True, "tmpdir": directory})
        sheet, text_format = book.add_worksheet(sheet_name), book.add_format({"num_format": "@"})
        try:
            heading_format, number_format = book.add_format({"bold": True}), book.add_format()
            for index, heading in enumerate(headings):
                sheet.write_string(0, index, _escape_xlsx_cell(heading), heading_format)
                sheet.set_column(index, index, 45 if heading in ("Title", "Author") else 18, text_format)
            sheet.freeze_panes(1, 0)
            for row_index, row in enumerate(rows, 1):
                if row_index >= _MAX_SHEET_ROWS:
                    raise InputError(
                        t"A workbook holds at most {_MAX_SHEET_ROWS - 1:,} rows. Export as CSV instead."
                    )
                for index, cell in enumerate(row):
                    if not isinstance(cell, str):
                        sheet.write_number(row_index, index, cell, number_format)
                    elif cell:
                        sheet.write_string(
                            row_index, index, _escape_xlsx_cell(cell)[:_MAX_CELL_LENGTH], text_format
                        )
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            # Its half-written zip file must be released while `content` is still open.
            traceback.clear_frames(error.args[0].__traceback__)
            raise error.args[0] from None
        finally:
            # XlsxWriter leaves its temporary files open after a failure, and they cannot be flushed later.
            for stream in (sheet.row_data_fh, sheet.fh):
                with suppress(OSError):
                    stream.close()
    file.write(content.getbuffer())


def _split_copies(record: Record) -> Iterator[tuple[Record, str]]:
    """Yield for each copy `record` with that copy alone, and the copy's volume."""
    copies = record.copies
    if not copies and len(record.barcode) > 1:
        yield from ((replace(record, barcode=(barcode,), partial=True), "") for barcode in record.barcode)
    elif not copies:
        yield record, ""
    for copy in copies:
        fields: dict[str, Any] = {
            name: (text,) if (text := getattr(copy, name)) else () for name in COPY_FIELDS
        }
        fields["call_number"] = fields["call_number"] or redact(record).call_number[:1]
        # The row of a hidden copy is hidden as a whole, so it can show the copy in full.
        access = "staff" if "staff" in (record.access, copy.access) else "public"
        yield replace(record, copies=(replace(copy, access="public"),), access=access, **fields), copy.volume


def _format_rows(
    records: Iterable[StoredRecord], per_copy: bool, export_dates: ExportDates | None
) -> Iterator[list[str]]:
    for stored in records:
        if per_copy:
            export_date = str((export_dates or {}).get(stored.record.source, ""))
            yield from (
                [*_format_row(record), volume, export_date] for record, volume in _split_copies(stored.record)
            )
        else:
            yield _format_row(stored.record)


def write_csv(
    records: Iterable[StoredRecord],
    file: IO[bytes],
    *,
    per_copy: bool = False,
    export_dates: ExportDates | None = None,
) -> None:
    """Write `records` to `file` as CSV, one row each, or with `per_copy` one dated row for each copy."""
    write_csv_rows(
        _COPY_HEADINGS if per_copy else _HEADINGS, _format_rows(records, per_copy, export_dates), file
    )


def _mark_truncation(row: list[str]) -> list[str]:
    if max(map(len, row)) >= _MAX_CELL_LENGTH:
        row[_PARTIAL_INDEX] = "yes"
    return row


def write_workbook(
    records: Iterable[StoredRecord],
    file: IO[bytes],
    *,
    per_copy: bool = False,
    export_dates: ExportDates | None = None,
) -> None:
    """Write `records` to `file` as a workbook, with the rows of `write_csv`."""
    rows = map(_mark_truncation, _format_rows(records, per_copy, export_dates))
    write_xlsx_rows(_COPY_HEADINGS if per_copy else _HEADINGS, rows, file)
