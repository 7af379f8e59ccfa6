"""Read the lists that librarians bring: records in any importable format, citations, ISBNs or barcodes."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pressmark.errors import InputError
from pressmark.formats.fulltext.extraction import is_pdf
from pressmark.formats.io.archives import unpack_file
from pressmark.formats.io.batches import UnknownFormatError
from pressmark.formats.io.encoding import decode_text
from pressmark.formats.io.input_file import create_input_file, open_input_file
from pressmark.formats.io.options import PathLike, ReadOptions
from pressmark.formats.reader import attribute_errors_to, validate_read_options
from pressmark.formats.registry import detect_format
from pressmark.formats.tabular import workbook
from pressmark.i18n import tr
from pressmark.records.parse_results import ParsedRecord, Rejected
from pressmark.records.record import Record

MAX_LIST_ROWS = 500_000

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")
_SEPARATORS = "\t;,"
_BARCODE_HEADING = re.compile(r"(?:item[ _]?|copy[ _]?)?bar[ _]?codes?|scans?", re.IGNORECASE)
_ISBN_HEADING = re.compile(r"\D{0,200}\b(?:isbn|ean)(?:\D|1[03](?![0-9])){0,200}", re.IGNORECASE)
_ROUNDED_NUMBER = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+", re.IGNORECASE)
_MAX_BARCODE_LENGTH = 100
_MAX_LINE_LENGTH = 100_000


class ListEntry(NamedTuple):
    """One row of a list: a parsed `record`, or else free text such as a citation or an ISBN."""

    location: str
    """Its position in the file, such as "line 3"."""
    text: str
    record: Record | None = None
    problem: str = ""
    """Why a row of a structured file could not be parsed."""


def _read_members(path: PathLike) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of the file at `path`, or of each member if it is an archive."""
    with (outer := open_input_file(Path(path), None)).stream:
        yield from ((file.name, file.read_bytes()) for file in unpack_file(outer))


def _join_cells(cells: Iterable[str]) -> str:
    return "\t".join(" ".join(cell.split()) for cell in cells)


def _read_lines(name: str, content: bytes, encoding: str | None = None) -> Iterator[tuple[str, str]]:
    """Yield the location and text of each non-blank line, or of each row of a workbook with tabs."""
    file = create_input_file(name, content)
    if workbook.recognise_file(file):
        for table in workbook.read_tables(file, ReadOptions()):
            yield tr(t"sheet {table.sheet_name}, first row"), _join_cells(table.columns.headings)
            yield from ((table.get_location(row), _join_cells(row.cells)) for row in table.rows)
        return
    if is_pdf(file) or _CONTROL_CHARACTER.search(text := decode_text(content, encoding).text):
        raise InputError(t"it is not text or a spreadsheet")
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip(" \t,;\x1a"):
            yield tr(t"line {number}"), line.strip(" ")


def _describe_record(record: Record) -> str:
    """Return one line that identifies `record` in a report."""
    identifiers = (*record.isbn, *record.issn, *record.doi, *record.number)
    return " | ".join(filter(None, (record.title, *record.author[:1], record.year, *identifiers[:1])))


def _read_entries(name: str, content: bytes, options: ReadOptions) -> Iterator[ListEntry]:
    """Yield the records of one file, or its lines if it is in no format of records."""
    file = replace(create_input_file(name, content), encoding=options.encoding)
    try:
        batches = list(detect_format(file, is_one_of_many=True).reader.split_batches(file, options))
    except UnknownFormatError:
        lines = enumerate(_read_lines(name, content, options.encoding))
        yield from (
            ListEntry(*line) for index, line in lines if index or not _ISBN_HEADING.fullmatch(line[1])
        )
        return
    for result in (result for batch in batches for result in batch.entries()):
        if isinstance(result, ParsedRecord):
            record = result.unredacted.record
            yield ListEntry(result.source_location, _describe_record(record), record)
        elif isinstance(result, Rejected):
            yield ListEntry(result.source_location, result.excerpt, problem=result.cause)


def _collect_rows[Row](rows: Iterator[Row]) -> list[Row]:
    if len(collected := list(islice(rows, MAX_LIST_ROWS + 1))) > MAX_LIST_ROWS:
        raise InputError(t"it has more than {MAX_LIST_ROWS:,} rows")
    return collected


def read_list_file(
    path: PathLike, *, columns: dict[str, str] | None = None, encoding: str | None = None
) -> list[ListEntry]:
    """Return the entries of the file at `path`. `columns` and `encoding` are those of `import_files`."""
    validate_read_options(options := ReadOptions(columns=columns, encoding=encoding))
    with attribute_errors_to(path):
        members = _read_members(path)
        return _collect_rows(entry for member in members for entry in _read_entries(*member, options))


def parse_list_text(text: str) -> list[ListEntry]:
    """Return the entries of pasted `text`: a citation or ISBN on each line, or an importable format."""
    with attribute_errors_to(tr(t"The list")):
        return _collect_rows(_read_entries("list.txt", text.encode(errors="replace"), ReadOptions()))


def _select_barcodes(lines: Iterator[tuple[str, str]]) -> Iterator[str]:
    """Yield the cells under a barcode heading, or else those of the first column."""
    column_index, separator = 0, ""
    for location, line in lines:
        separator = separator or next((character for character in _SEPARATORS if character in line), "")
        (row,) = csv.reader([line[:_MAX_LINE_LENGTH]], delimiter=separator or "\t")
        cells = [cell.strip("' ") for cell in row]
        if headings := [index for index, cell in enumerate(cells) if _BARCODE_HEADING.fullmatch(cell)]:
            column_index = headings[0]
        elif len(barcode := "".join(cells[column_index : column_index + 1])) > _MAX_BARCODE_LENGTH:
            raise InputError(t"{location} is too long to be a barcode")
        elif _ROUNDED_NUMBER.fullmatch(barcode):
            raise InputError(
                t"{location} has a barcode that a spreadsheet rounded; format the column as text"
            )
        elif barcode:
            yield barcode


def read_barcodes(path: PathLike) -> list[str]:
    """Return the barcodes of the text file or spreadsheet at `path`, which has one on each line, in order."""
    with attribute_errors_to(path):
        members = _read_members(path)
        return _collect_rows(code for member in members for code in _select_barcodes(_read_lines(*member)))


def parse_barcodes(text: str) -> list[str]:
    """Return the barcodes of pasted `text`, as `read_barcodes` does."""
    with attribute_errors_to(tr(t"The list")):
        return _collect_rows(_select_barcodes(_read_lines("list", text.encode(errors="replace"))))
