"""The table that every tool's result becomes, and its output as a workbook, CSV, PDF or HTML."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import batched
from pathlib import Path
from typing import NamedTuple

lazy from natsort import natsort_keygen, ns

from pressmark.catalogue.user_files import RecordKey
from pressmark.errors import InputError
from pressmark.formats.io.options import PathLike
from pressmark.i18n import tr
from pressmark.util.files import open_output_file
from pressmark.util.progress import ProgressCallback, track_stage
lazy from pressmark.collection.output import pdf
lazy from pressmark.formats.tabular.writer import write_csv_rows, write_xlsx_rows
lazy from pressmark.records.call_numbers import make_shelf_key

type Cell = str | int | float

TABLE_SUFFIXES = (".xlsx", ".csv", ".pdf", ".html")
MAX_PDF_ROWS = 50_000
_SORT_RUN_LENGTH = 2_000
_PROGRESS_INTERVAL = 2_000


class BarChart(NamedTuple):
    """A title, and the label and value of each bar."""

    title: str
    bars: Sequence[tuple[str, int | float]]


@dataclass(frozen=True, slots=True)
class Table:
    """Rows of plain text and numbers, with one cell for each of `headings`. All text is translated."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    keys: Sequence[Sequence[RecordKey]] = ()
    """For each row, the records that it is about. Empty if the rows are not about records."""
    chart: BarChart | None = None
    """Drawn above the rows in a PDF."""

    def to_html(self) -> str:
        """Return a complete HTML document, in the subset that Qt's rich text also renders."""
        return format_html_document(self.title, self.caption, [format_html_table(self.headings, self.rows)])


def sort_table_rows(table: Table, column: int) -> list[int]:
    """Return the row indexes in ascending order of `column`: numbers by value, then text, then blanks."""
    is_call_number = table.headings[column] == tr(t"Call number")
    make_text_key = make_shelf_key if is_call_number else natsort_keygen(alg=ns.IGNORECASE)

    def make_key(index: int) -> tuple[int, object]:
        cell = table.rows[index][column]
        return (1 + (not cell), make_text_key(cell)) if isinstance(cell, str) else (0, cell)

    # One long sort would hold the GIL and stall the window, so short runs are sorted and then merged.
    indexes = range(len(table.rows))
    get_key = [*map(make_key, indexes)].__getitem__
    runs = [sorted(run, key=get_key) for run in batched(indexes, _SORT_RUN_LENGTH, strict=False)]
    return list(heapq.merge(*runs, key=get_key))


def escape_text(text: str) -> str:
    """Return plain `text` as HTML, with its line breaks."""
    return "<br>".join(map(escape, text.splitlines()))


def format_cell(cell: Cell) -> str:
    """Return `cell` as text, with thousands separators in a number."""
    return cell if isinstance(cell, str) else f"{cell:,}"


def _format_html_cell(cell: Cell) -> str:
    return f"<td>{escape_text(cell)}</td>" if isinstance(cell, str) else f'<td align="right">{cell:,}</td>'


def format_html_table(headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    """Return the table element of `headings` and `rows`."""
    header = "".join(f'<th align="left">{escape_text(heading)}</th>' for heading in headings)
    body = "".join(f"<tr>{''.join(map(_format_html_cell, row))}</tr>\n" for row in rows)
    return (
        '<table width="99%" border="1" cellpadding="4" style="border-collapse:collapse; border-color:gray">\n'
        f"<thead><tr>{header}</tr></thead>\n{body}</table>"
    )


def format_html_document(title: str, caption: str, elements: Iterable[str]) -> str:
    """Return a document with the plain text `title` and `caption`, followed by the HTML `elements`."""
    head = f'<head><meta charset="utf-8"><title>{escape(title)}</title></head>'
    body = [f"<h2>{escape_text(title)}</h2>", f"<p>{escape_text(caption)}</p>" if caption else "", *elements]
    return "\n".join(("<!DOCTYPE html>", f"<html>{head}<body>", *filter(None, body), "</body></html>\n"))


def get_output_suffix(path: PathLike, suffixes: Sequence[str]) -> str:
    """Return the lower-case suffix of `path`. Raise InputError unless it is one of `suffixes`."""
    if (suffix := Path(path).suffix.lower()) not in suffixes:
        raise InputError(t"{path} cannot be written: its name must end in one of {', '.join(suffixes)}.")
    return suffix


def omit_empty_columns(headings: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Table:
    """Return an untitled table of the columns that have a value, or of all if there are no `rows`."""
    used = [index for index in range(len(headings)) if not rows or any(row[index] != "" for row in rows)]
    return Table("", [headings[index] for index in used], [[row[index] for index in used] for row in rows])


def iter_pdf_grids(table: Table) -> Iterator[pdf.Grid]:
    """Yield the rows of `table` as blocks of a PDF, without its empty columns."""
    table = omit_empty_columns(table.headings, table.rows)
    indexes = range(len(table.headings))
    is_numeric = [any(not isinstance(row[index], str) for row in table.rows) for index in indexes]
    return pdf.iter_grids(table.headings, [[*map(format_cell, row)] for row in table.rows], is_numeric)


def _iter_pdf_blocks(table: Table) -> Iterator[pdf.Block]:
    if table.caption:
        yield pdf.create_paragraph([pdf.Run(table.caption)])
    if table.chart and table.chart.bars:
        if table.chart.title != table.title:
            yield pdf.create_heading(table.chart.title, 2)
        yield pdf.create_chart([(label, value, format_cell(value)) for label, value in table.chart.bars])
    yield from iter_pdf_grids(table)


def require_pdf_size(row_count: int) -> None:
    """Raise InputError if `row_count` exceeds `MAX_PDF_ROWS`."""
    if row_count > MAX_PDF_ROWS:
        raise InputError(
            t"A PDF has at most {MAX_PDF_ROWS:,} rows, and this has {row_count:,}. Save it in another format."
        )


def write_table(table: Table, path: PathLike, *, progress: ProgressCallback | None = None) -> None:
    """Write `table` to `path` atomically, in the format of its suffix, one of `TABLE_SUFFIXES`."""
    suffix, report_fraction = get_output_suffix(path, TABLE_SUFFIXES), track_stage(progress, "Writing")

    def iter_rows() -> Iterator[Sequence[Cell]]:
        for index, row in enumerate(table.rows):
            if index % _PROGRESS_INTERVAL == 0:
                report_fraction(index / len(table.rows))
            yield row

    with open_output_file(path) as file:
        if suffix == ".pdf":
            require_pdf_size(len(table.rows))
            pdf.write_pdf(file, table.title, _iter_pdf_blocks(table), progress)
        elif suffix == ".html":
            element = format_html_table(table.headings, iter_rows())
            file.write(format_html_document(table.title, table.caption, [element]).encode())
        elif suffix == ".csv":
            write_csv_rows(table.headings, iter_rows(), file)
        else:
            write_xlsx_rows(table.headings, iter_rows(), file, sheet_name=tr(t"Table"))
