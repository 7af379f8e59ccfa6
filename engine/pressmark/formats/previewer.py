"""Shows how the start of a file would be imported."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from pressmark.errors import InputError
from pressmark.formats.io.archives import unpack_file
from pressmark.formats.io.batches import UnknownFormatError
from pressmark.formats.io.encoding import UTF8
from pressmark.formats.io.input_file import InputFile, open_input_file
from pressmark.formats.io.options import PathLike, ReadOptions
from pressmark.formats.reader import attribute_errors_to, read_batches, validate_read_options
from pressmark.formats.registry import detect_format
from pressmark.formats.tabular import delimited, workbook
from pressmark.i18n import tr, tr_noop
from pressmark.records.parse_results import (
    Notice,
    ParsedRecord,
    ParseResult,
    PartialExport,
    Rejected,
    ResponsePage,
)
from pressmark.records.record import Record

_DEFAULT_LIMIT = 10
_ENCODING_SEARCH_BLOCKS = 64
_BLOCK_LENGTH = 1 << 20


@dataclass(frozen=True, slots=True)
class Preview:
    format: str
    """Its name for people, such as "MARC" or "CSV or TSV"."""
    columns: dict[str, str] = field(default_factory=dict)
    """For a spreadsheet, each heading's key in `COLUMN_FIELDS`. Change it and pass it back as `columns=`."""
    rows: list[list[str]] = field(default_factory=list)
    """A spreadsheet's first rows, a cell for each of `columns`."""
    records: list[Record] = field(default_factory=list)
    """The first records, as the staff view would show them."""
    problems: list[str] = field(default_factory=list)
    encoding: str = ""
    """That of a text file, such as "utf-8" or "cp1252", and empty for any other. `encoding=` sets it."""


def _find_encoding(file: InputFile) -> str:
    """Return the encoding of `file`, reading on while its text is plain ASCII."""
    for _ in range(_ENCODING_SEARCH_BLOCKS):
        if not file.text.read(_BLOCK_LENGTH) or file.decoder.encoding:
            break
    return file.decoder.encoding or UTF8


def _preview_layout(file: InputFile, options: ReadOptions, limit: int) -> Preview | None:
    """Return the format, columns, rows and encoding of `file`, or None if it holds no records."""
    try:
        file_format = detect_format(file, file.in_archive)
        readers = (reader for reader in (delimited, workbook) if reader is file_format.reader)
        tables = [table for reader in readers for table in reader.read_tables(file, options)]
    except UnknownFormatError:
        return None
    preview = Preview(file_format.name)
    if table := max(tables, key=lambda table: table.is_recognised, default=None):
        if file.in_archive and not table.is_recognised:
            return None
        headings, width = table.columns.headings, len(table.columns.headings)
        rows = [(row.cells + [""] * width)[:width] for row in islice(table.rows, limit)]
        preview = replace(preview, columns=dict(zip(headings, table.columns.fields, strict=True)), rows=rows)
    is_text = file_format.reader is not workbook and b"\x1e" not in file.head[:_BLOCK_LENGTH]
    return replace(preview, encoding=_find_encoding(file)) if is_text else preview


def _preview_first_file(path: Path, options: ReadOptions, limit: int) -> Preview:
    if path.is_dir():
        return Preview(tr_noop(t"Folder"))
    with (
        attribute_errors_to(path),
        (outer := open_input_file(path, options.encoding, options.legacy_encoding)).stream,
    ):
        previews = (_preview_layout(file, options, limit) for file in unpack_file(outer))
        return next(filter(None, previews), Preview(tr_noop(t"Document")))


def preview_file(path: PathLike, *, limit: int = _DEFAULT_LIMIT, **options: Any) -> Preview:
    """Return how the first `limit` records of `path` would be read with the `options` of `import_files`.

    A spreadsheet with unknown headings gives its columns and rows, and no records.
    """
    read_options = ReadOptions(**options)
    validate_read_options(read_options)
    return create_preview(Path(path), read_options, iter_entries(path, read_options), limit)


def iter_entries(path: PathLike, options: ReadOptions) -> Iterator[ParseResult]:
    """Yield the entries of `path`, parsing only as far as they are consumed."""
    for batch in read_batches([path], options):
        yield from batch.entries()


def create_preview(
    path: Path, options: ReadOptions, entries: Iterable[ParseResult], limit: int = _DEFAULT_LIMIT
) -> Preview:
    """Return the preview of `path`, with the first `limit` of its `entries`."""
    preview = _preview_first_file(path, options, limit)
    records, problems = [], []
    try:
        for entry in islice((e for e in entries if not isinstance(e, ResponsePage | PartialExport)), limit):
            if isinstance(entry, ParsedRecord):
                records.append(entry.unredacted.record)
                problems += [f"{entry.source_location}: {warning}" for warning in entry.warnings]
            elif isinstance(entry, Rejected | Notice):
                problems.append(": ".join(filter(None, (entry.source_location, entry.cause))))
    except InputError as error:
        if not preview.columns:
            raise
        problems.append(str(error))
    prefix = tr(t"encoding") + ": "
    if preview.encoding not in ("", UTF8) and not any(problem.startswith(prefix) for problem in problems):
        problems.append(prefix + tr(t"the file was read in the encoding {preview.encoding}"))
    return replace(preview, records=records, problems=problems)
