"""Writes records to a file. To add a format, write a `Writer` and list it in `_WRITERS`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

from pressmark.errors import InputError
from pressmark.formats.bibliography import bibtex, csl_json, ris
from pressmark.formats.citations.formatter import (
    CITATION_STYLES,
    find_style_path,
    format_citations,
    load_style,
)
from pressmark.formats.citations.markup import Markup
from pressmark.formats.io.options import PathLike
from pressmark.formats.jsonl import writer as json_writer
from pressmark.formats.marc import marcxml
from pressmark.formats.marc.iso2709 import decode_record
from pressmark.formats.marc.writer import format_marc
from pressmark.formats.tabular.writer import ExportDates, write_csv, write_workbook
from pressmark.i18n import tr, tr_noop, translate_text
from pressmark.records.parse_results import StoredRecord
from pressmark.util.files import open_output_file
from pressmark.util.process_pool import MIN_PARALLEL_RECORDS, batch_records, open_task_runner

type Writer = Callable[[Iterable[StoredRecord], IO[bytes]], None]
type _BatchEncoder = Callable[[list[StoredRecord], int], bytes]
"""Takes a batch of records, and the number of records before it."""

_BATCH_SIZE = 1_000
_HTML_SUFFIXES = (".html", ".htm")
_HTML_HEADER = b'<!DOCTYPE html>\n<meta charset="utf-8">\n<title>References</title>\n'


@dataclass(frozen=True, slots=True)
class ExportFormat:
    name: str
    label: str
    suffix: str
    """With its full stop."""


def _write_batches(
    encode_batch: _BatchEncoder,
    header: bytes,
    footer: bytes,
    records: Iterable[StoredRecord],
    file: IO[bytes],
) -> None:
    """Write `records` in order between `header` and `footer`. A large export is encoded on every core."""

    def create_tasks() -> Iterator[Callable[[], bytes]]:
        offset = 0
        for batch in batch_records(records, _BATCH_SIZE, lambda stored: stored.record):
            yield partial(encode_batch, batch, offset)
            offset += len(batch)

    file.write(header)
    tasks, min_parallel_batches = create_tasks(), MIN_PARALLEL_RECORDS // _BATCH_SIZE
    first_tasks = list(islice(tasks, min_parallel_batches))
    with open_task_runner(len(first_tasks) == min_parallel_batches, __name__) as run_tasks:
        file.writelines(run_tasks(chain(first_tasks, tasks)))
    file.write(footer)


def _join_records(
    encode_record: Callable[[StoredRecord], bytes], separator: bytes, batch: list[StoredRecord], offset: int
) -> bytes:
    return (separator if offset else b"") + separator.join(map(encode_record, batch))


def _create_writer(
    encode_record: Callable[[StoredRecord], bytes],
    header: bytes = b"",
    footer: bytes = b"",
    separator: bytes = b"",
) -> Writer:
    return partial(_write_batches, partial(_join_records, encode_record, separator), header, footer)


def _encode_marc(batch: list[StoredRecord], _offset: int) -> bytes:
    return b"".join(format_marc(batch))


def _encode_marcxml(batch: list[StoredRecord], _offset: int) -> bytes:
    return b"".join([marcxml.format_marcxml(decode_record(data)[0]) for data in format_marc(batch)])


def _write_json_lines(records: Iterable[StoredRecord], file: IO[bytes]) -> None:
    file.writelines(map(json_writer.format_line, records))


def _encode_citations(style: PathLike, markup: Markup, batch: list[StoredRecord], offset: int) -> bytes:
    citations = format_citations((stored.record for stored in batch), style, markup=markup, start=offset + 1)
    return "".join(f"<p>{text}</p>\n" if markup == "html" else f"{text}\n" for text in citations).encode()


def _create_citation_writer(style: PathLike, markup: Markup = "text") -> Writer:
    header = _HTML_HEADER if markup == "html" else b""
    return partial(_write_batches, partial(_encode_citations, style, markup), header, b"")


_COPY_WRITERS = {
    "copies-csv": partial(write_csv, per_copy=True),
    "copies-xlsx": partial(write_workbook, per_copy=True),
}
# Where several formats share a suffix, the first is the default.
_WRITERS: dict[ExportFormat, Writer] = {
    ExportFormat("csv", "CSV", ".csv"): write_csv,
    ExportFormat("xlsx", tr_noop(t"Excel workbook"), ".xlsx"): write_workbook,
    ExportFormat("copies-csv", tr_noop(t"CSV, a row for each copy"), ".csv"): _COPY_WRITERS["copies-csv"],
    ExportFormat("copies-xlsx", tr_noop(t"Excel workbook, a row for each copy"), ".xlsx"): _COPY_WRITERS[
        "copies-xlsx"
    ],
    ExportFormat("marc", "MARC 21", ".mrc"): partial(_write_batches, _encode_marc, b"", b""),
    ExportFormat("marcxml", "MARCXML", ".xml"): partial(
        _write_batches, _encode_marcxml, marcxml.COLLECTION_START, marcxml.COLLECTION_END
    ),
    ExportFormat("ris", "RIS", ".ris"): _create_writer(ris.encode_record),
    ExportFormat("bibtex", "BibTeX", ".bib"): _create_writer(bibtex.encode_record),
    ExportFormat("csl-json", "CSL-JSON", ".json"): _create_writer(
        csl_json.encode_record, b"[\n", b"\n]\n", b",\n"
    ),
    ExportFormat("jsonl", "JSON Lines", ".jsonl"): _write_json_lines,
    **{
        ExportFormat(style.lower(), style, ".txt"): _create_citation_writer(style)
        for style in CITATION_STYLES
    },
}


def export_formats() -> dict[str, ExportFormat]:
    """Return the export formats by name. Any other citation style can be named as a format too."""
    return {item.name: replace(item, label=_format_label(item)) for item in _WRITERS}


def _format_label(export_format: ExportFormat) -> str:
    label = export_format.label
    return tr(t"Citations, {label}") if label in CITATION_STYLES else translate_text(label)


def _find_writer(format_name: str | None, suffix: str, export_dates: ExportDates | None) -> Writer:
    """Citations are HTML in a file with that suffix, and otherwise plain text."""
    is_html = suffix in _HTML_SUFFIXES
    requested = format_name or (CITATION_STYLES[0] if is_html else suffix)
    for export_format, writer in _WRITERS.items():
        is_html_citations = is_html and export_format.suffix == ".txt"
        if requested.lower() in (export_format.name, export_format.suffix) and not is_html_citations:
            copy_writer = _COPY_WRITERS.get(export_format.name)
            return partial(copy_writer, export_dates=export_dates) if copy_writer else writer
    if style_path := find_style_path(requested):
        load_style(style_path)
        return _create_citation_writer(style_path, "html" if is_html else "text")
    raise InputError(
        t"There is no export format {requested!r}. The formats are {', '.join(export_formats())}, "
        t"and any CSL style or .csl file."
    )


def export(
    records: Iterable[StoredRecord],
    path: PathLike,
    format: str | None = None,
    *,
    export_dates: ExportDates | None = None,
) -> int:
    """Write `records` to `path`, and return their number. A failure changes no file.

    `format` is a name in `export_formats()`, the name of a CSL style or the path of a .csl file. Without
    it, the suffix of `path` decides. Raises InputError for an unknown format or an unwritable path.
    `export_dates`, as `Catalogue.export_dates` gives them, date the statuses in a list of copies.
    """
    write = _find_writer(format, Path(path).suffix.lower(), export_dates)
    record_count = 0

    def count_records() -> Iterator[StoredRecord]:
        nonlocal record_count
        for stored in records:
            record_count += 1
            yield stored

    with open_output_file(path) as file:
        write(count_records(), file)
    return record_count
